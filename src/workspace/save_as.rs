//! "Save kernel as": a copy of the kernel, with all that it needs in its new place.

use super::{
    Workspace, is_library,
    saving::{as_preset, save},
};
use crate::{
    build::project::Project,
    paths,
    plan::preset::Settings,
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
    source::{Source, annotation::Word},
    storage::{self, Changes, files},
};
use anyhow::{Context, bail, ensure};
use std::path::{Path, PathBuf};

impl Workspace {
    /// Writes the kernel file's text to `path`, and goes on from there. In another folder, it gets copies of
    /// the headers and inputs that lie below its own. If a preset gives it settings, it gets a preset too.
    pub fn save_as(&mut self, session: &Session, path: &Path) -> anyhow::Result<()> {
        let path = files::absolute(path);
        ensure!(paths::extension(&path) != "toml", "a kernel's name must not end in .toml, or it opens as a preset");
        let old_path = self.documents.first().context("no kernel is open")?.path.clone();
        if path == old_path {
            return save(&mut self.documents[0]);
        }
        let moving = Move { from: &old_path, to: &path };
        let snapshot = &*session.snapshot();
        let mut preset = as_preset(snapshot)?;
        let mut changes = self.changes(snapshot);
        changes.check(&path)?;
        self.check_reach(snapshot, &preset.settings, &moving)?;
        let mut companions = self.companions(snapshot, &moving);
        let mut project = Project { settings: preset.settings.clone(), ..Project::at(path.clone()) };
        let mut moved = snapshot.values.moved.clone();
        let bare = Project { settings: Settings::default(), ..Project::clone(&snapshot.project) };
        if bare.preset()?.settings != Settings::default() {
            (project, preset.kernel) = (Project::at(path.with_extension("toml")), path.clone());
            for folder in &mut preset.settings.include_folders {
                *folder = moving.copy_of(folder).unwrap_or(folder.clone());
            }
            companions.push((project.target.clone(), preset.to_toml(&project.target).into()));
            moved.clear();
        }
        let added = add_missing(&mut changes, &companions)?;
        storage::make_folder_for(&path)?;
        changes.write(&path, &self.documents[0].bytes())?;

        self.documents[0].revert();
        self.adjustments.keeper.discard_left_over(&project.target);
        self.open(session, project);
        for (name, numbers) in moved {
            session.send(Command::SetValue { name, numbers: Some(numbers) });
        }
        if !added.is_empty() {
            session.tell(format!("Wrote {}, and {} for it.", path.display(), added.join(", ")));
        }
        Ok(())
    }

    /// The headers and inputs that move with the kernel: each one's new path, and its bytes.
    fn companions(&self, snapshot: &Snapshot, moving: &Move) -> Vec<(PathBuf, Vec<u8>)> {
        let headers = self.documents[1..].iter().filter(|document| document.path != snapshot.project.target);
        let headers = headers.filter_map(|header| Some((moving.copy_of(&header.path)?, header.bytes())));
        let mut inputs = snapshot.loaded.as_ref().map(|loaded| loaded_files(&loaded.source)).unwrap_or_default();
        inputs.sort();
        inputs.dedup();
        let read = |input: &PathBuf| Some((moving.copy_of(input)?, files::read(input, u64::MAX).ok()?.into_owned()));
        headers.chain(inputs.iter().filter_map(read)).collect()
    }

    /// Refuses a place from which a relative path would lead to another file. Where the kernel's folder is
    /// gone, any place is better than none.
    fn check_reach(&self, snapshot: &Snapshot, settings: &Settings, moving: &Move) -> anyhow::Result<()> {
        let Some(loaded) = snapshot.loaded.as_ref().filter(|_| moving.from.parent().is_some_and(Path::exists)) else {
            return Ok(());
        };
        let mut buffers = snapshot.project.files.clone();
        for file in &loaded.source.files {
            buffers.set_buffer(moving.copy_of(&file.path).unwrap_or(file.path.clone()), Some(file.text.clone()));
        }
        buffers.set_buffer(moving.to.into(), Some(loaded.source.files[0].text.clone()));
        let environment = settings.environment()?;
        let load = |path: &Path| Source::load(path, &buffers, &environment);
        let (Ok(staying), Ok(moved)) = (load(moving.from), load(moving.to)) else { return Ok(()) };
        let needs = |source: &Source| -> Vec<PathBuf> {
            source.files[1..].iter().map(|header| header.path.clone()).chain(loaded_files(source)).collect()
        };
        let found = needs(&moved);
        let is_found =
            |old: &PathBuf| found.contains(old) || moving.copy_of(old).is_some_and(|new| found.contains(&new));
        match needs(&staying).iter().find(|old| !is_found(old)) {
            Some(lost) => bail!(
                "this kernel names {} by a relative path, which would not lead there from that folder",
                paths::display(lost)
            ),
            None => Ok(()),
        }
    }
}

/// A kernel file's old path and its new one.
struct Move<'a> {
    from: &'a Path,
    to: &'a Path,
}

impl Move<'_> {
    /// Where a file that lies below the kernel's folder goes, if the folder changes.
    fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        let (from, to) = self.from.parent().zip(self.to.parent()).filter(|(from, to)| from != to)?;
        Some(to.join(path.strip_prefix(from).ok().filter(|_| !is_library(path))?))
    }
}

/// The files that the source's own `@load`s name.
fn loaded_files(source: &Source) -> Vec<PathBuf> {
    let annotations = source.comments.iter().flat_map(|comment| &comment.note.annotations);
    annotations
        .filter(|annotation| annotation.word == Word::Load)
        .map(|load| files::resolve(&load.path(&load.arguments[0])))
        .collect()
}

/// Adds those of `files` that are not there yet, and returns their names. Another file in the place of one is an error.
fn add_missing(changes: &mut Changes, files: &[(PathBuf, Vec<u8>)]) -> anyhow::Result<Vec<String>> {
    let mut missing = Vec::new();
    for (path, bytes) in files {
        match std::fs::read(path) {
            Ok(present) if present == *bytes => {}
            Ok(_) => bail!("this kernel needs its own {}, and that folder has another", paths::name(path)),
            Err(_) => missing.push((path, bytes)),
        }
    }
    for (path, bytes) in &missing {
        storage::make_folder_for(path)?;
        changes.add(path, bytes)?;
    }
    Ok(missing.iter().map(|(path, _)| paths::name(path)).collect())
}
