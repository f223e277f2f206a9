//! Writes the documents, a copy of the kernel, or a preset.

use super::{Workspace, document::Document, is_library};
use crate::{
    build::project::Project,
    folders,
    paths::{self, is_built_in},
    plan::preset::{Preset, Settings},
    session::Session,
    source::{Source, annotation::Word, file::SourceFile},
    storage::{
        self, Changes, encoding,
        files::{self, Files, MAX_TEXT_BYTES},
    },
};
use anyhow::{Context, bail, ensure};
use std::path::{Path, PathBuf};

fn needs_saving(document: &Document) -> bool {
    !is_built_in(&document.path) && (document.is_dirty() || !document.path.exists())
}

fn save(document: &mut Document) -> anyhow::Result<()> {
    document.save().with_context(|| format!("{} was not saved", paths::name(&document.path)))
}

impl Workspace {
    /// Saves every changed document. One that cannot be saved does not hold the others back.
    pub fn save(&mut self) -> anyhow::Result<()> {
        let outcomes: Vec<_> = self.documents.iter_mut().filter(|document| needs_saving(document)).map(save).collect();
        outcomes.into_iter().collect()
    }

    /// Changes that spare every file of the project.
    pub fn changes(&self, session: &Session) -> Changes {
        Changes::sparing(self.project_files(session))
    }

    fn project_files(&self, session: &Session) -> Vec<PathBuf> {
        let documents = self.documents.iter().map(|document| document.path.clone());
        documents.chain(session.program().into_iter().flat_map(|program| program.inputs())).collect()
    }

    /// Makes sure that the project is the user's own, by copying a built-in one to the data folder.
    pub fn own(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let old = session.project().clone();
        if !is_built_in(&old.target) {
            return Ok(());
        }
        let (name, preset) = (paths::stem(&old.target), Project::at(old.target.clone()).preset()?);
        let mut numbered = (1..).map(|number| {
            folders::data().join("presets").join(if number == 1 { name.clone() } else { format!("{name}-{number}") })
        });
        let folder = files::absolute(&numbered.find(|folder| !folder.exists()).unwrap_or_default());
        // The copy has the folders of the built-in files, so that their relative paths stay right.
        let copy_of = |path: &Path| folder.join(path.strip_prefix(paths::built_in("")).unwrap_or(path));
        let is_copied = |path: &Path| is_built_in(path) && !is_library(path);
        let mut originals = [self.project_files(session), vec![preset.kernel, old.target.clone()]].concat();
        originals.sort();
        originals.dedup();
        let mut changes = Changes::default();
        for original in originals.iter().filter(|path| is_copied(path)) {
            storage::make_folder_for(&copy_of(original))?;
            changes.add(&copy_of(original), &files::read(original, u64::MAX)?)?;
        }
        changes.commit()?;
        for document in self.documents.iter_mut().filter(|document| is_copied(&document.path)) {
            document.path = copy_of(&document.path);
        }
        session.retarget(Project { target: copy_of(&old.target), ..old });
        session.notice = Some(format!("You are editing your own copy, in {}.", folder.display()));
        Ok(())
    }

    /// Writes the present values and overrides as a preset. It only fits the text that they were made with,
    /// so that text is saved too.
    pub fn save_preset(&mut self, session: &mut Session, path: &Path) -> anyhow::Result<()> {
        let path = files::absolute(path);
        ensure!(paths::extension(&path) == "toml", "a preset's name must end in .toml, or it opens as a kernel");
        let is_source = |document: &Document| paths::extension(&document.path) != "toml";
        let is_due = |document: &Document| is_source(document) && needs_saving(document);
        ensure!(
            session.has_newest_program() || !self.documents.iter().any(is_due),
            "no preset was written, because it needs the unsaved text, and that has not built. Mend or revert it first"
        );
        session.notice = None;
        self.own(session)?;
        let is_open = same_file::is_same_file(&path, &session.project().target).unwrap_or(false);
        let (mut preset, changes) = (session.as_preset()?, self.changes(session));
        if !is_open {
            changes.check(&path)?;
        }
        let mut saved = Vec::new();
        for document in self.documents.iter_mut().filter(|document| is_due(document)) {
            save(document)?;
            saved.push(paths::name(&document.path));
        }
        if let Some(index) = self.position(&session.project().target).filter(|_| is_open) {
            let document = &mut self.documents[index];
            document.set_text(&preset.written_over(&document.path, document.text()));
            save(document)?;
            session.forget_adjustments();
        } else {
            let old_bytes = files::read(&path, MAX_TEXT_BYTES).unwrap_or_default();
            let old_text = encoding::decode(&old_bytes);
            match Preset::parse(&SourceFile::new(path.clone(), old_text.as_str().into()), &Files::default()) {
                Ok(old) => (preset.title, preset.description) = (old.title, old.description),
                Err(_) => preset.title = paths::stem(&path),
            }
            changes.write(&path, &encoding::encode_like(&old_bytes, &preset.written_over(&path, &old_text)))?;
            self.adjustments.discard_left_over(&path);
        }
        let also = if saved.is_empty() { String::new() } else { format!(", and saved {} for it", saved.join(", ")) };
        session.tell(&format!("Wrote {}{also}.", path.display()));
        Ok(())
    }

    /// Writes the kernel file's text to `path`, and goes on from there. In another folder, it gets copies of
    /// the headers and inputs that lie below its own. If a preset gives it settings, it gets a preset too.
    pub fn save_as(&mut self, session: &mut Session, path: &Path) -> anyhow::Result<()> {
        let path = files::absolute(path);
        ensure!(paths::extension(&path) != "toml", "a kernel's name must not end in .toml, or it opens as a preset");
        let old_path = self.documents.first().context("no kernel is open")?.path.clone();
        if path == old_path {
            return save(&mut self.documents[0]);
        }
        let moving = Move { from: &old_path, to: &path };
        let mut preset = session.as_preset()?;
        let mut changes = self.changes(session);
        changes.check(&path)?;
        self.check_reach(session, &preset.settings, &moving)?;
        let mut companions = self.companions(session, &moving);
        let mut project = Project { settings: preset.settings.clone(), ..Project::at(path.clone()) };
        let mut moved = session.adjustments().values;
        let bare = Project { settings: Settings::default(), ..session.project().clone() };
        if bare.preset()?.settings != Settings::default() {
            (project, preset.kernel) = (Project::at(path.with_extension("toml")), path.clone());
            for folder in &mut preset.settings.include_folders {
                *folder = moving.copy_of(folder).unwrap_or(folder.clone());
            }
            companions.push((project.target.clone(), preset.to_toml(&project.target).into()));
            moved.clear();
        }
        let mut added = Vec::new();
        for (copy, bytes) in &companions {
            match std::fs::read(copy) {
                Ok(present) if present == *bytes => {}
                Ok(_) => bail!("this kernel needs its own {}, and that folder has another", paths::name(copy)),
                Err(_) => added.push((copy, bytes)),
            }
        }
        for (copy, bytes) in &added {
            storage::make_folder_for(copy)?;
            changes.add(copy, bytes)?;
        }
        storage::make_folder_for(&path)?;
        changes.write(&path, &self.documents[0].bytes())?;

        self.documents[0].revert();
        self.adjustments.discard_left_over(&project.target);
        self.open(session, project);
        moved.into_iter().for_each(|(name, value)| session.set_value(&name, value.numbers()));
        if !added.is_empty() {
            let names: Vec<_> = added.iter().map(|(copy, _)| paths::name(copy)).collect();
            session.tell(&format!("Wrote {}, and {} for it.", path.display(), names.join(", ")));
        }
        Ok(())
    }

    /// The headers and inputs that move with the kernel: each one's new path, and its bytes.
    fn companions(&self, session: &Session, moving: &Move) -> Vec<(PathBuf, Vec<u8>)> {
        let headers = self.documents[1..].iter().filter(|document| document.path != session.project().target);
        let headers = headers.filter_map(|header| Some((moving.copy_of(&header.path)?, header.bytes())));
        let mut inputs = session.loaded().map(|loaded| loaded_files(&loaded.source)).unwrap_or_default();
        inputs.sort();
        inputs.dedup();
        let read = |input: &PathBuf| Some((moving.copy_of(input)?, files::read(input, u64::MAX).ok()?.into_owned()));
        headers.chain(inputs.iter().filter_map(read)).collect()
    }

    /// Refuses a place from which a relative path would lead to another file. Where the kernel's folder is
    /// gone, any place is better than none.
    fn check_reach(&self, session: &Session, settings: &Settings, moving: &Move) -> anyhow::Result<()> {
        let Some(loaded) = session.loaded().filter(|_| moving.from.parent().is_some_and(Path::exists)) else {
            return Ok(());
        };
        let mut buffers = session.project().files.clone();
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
