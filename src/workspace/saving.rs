//! Writes the documents, a copy of a built-in preset, or the values as a preset.

use super::{Workspace, document::Document, is_library};
use crate::{
    build::project::Project,
    finding::Finding,
    folders,
    paths::{self, is_built_in},
    plan::preset::Preset,
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
    source::file::SourceFile,
    storage::{
        self, Changes, encoding,
        files::{self, Files, MAX_TEXT_BYTES},
    },
};
use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};

fn needs_saving(document: &Document) -> bool {
    !is_built_in(&document.path) && (document.is_dirty() || !document.path.exists())
}

pub(super) fn save(document: &mut Document) -> anyhow::Result<()> {
    document.save().with_context(|| format!("{} was not saved", paths::name(&document.path)))
}

impl Workspace {
    /// Saves every changed document. One that cannot be saved does not hold the others back.
    pub fn save(&mut self) -> anyhow::Result<()> {
        let outcomes: Vec<_> = self.documents.iter_mut().filter(|document| needs_saving(document)).map(save).collect();
        outcomes.into_iter().collect()
    }

    /// Changes that spare every file of the project.
    pub fn changes(&self, snapshot: &Snapshot) -> Changes {
        Changes::sparing(self.project_files(snapshot))
    }

    fn project_files(&self, snapshot: &Snapshot) -> Vec<PathBuf> {
        let documents = self.documents.iter().map(|document| document.path.clone());
        documents.chain(snapshot.program.iter().flat_map(|program| program.inputs())).collect()
    }

    /// Makes sure that the project is the user's own, by copying a built-in one to the data folder.
    pub fn own(&mut self, session: &Session) -> anyhow::Result<()> {
        let snapshot = session.snapshot();
        let old = Project::clone(&snapshot.project);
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
        let mut originals = [self.project_files(&snapshot), vec![preset.kernel, old.target.clone()]].concat();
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
        session.send(Command::Retarget(Box::new(Project { target: copy_of(&old.target), ..old })));
        session.tell(format!("You are editing your own copy, in {}.", folder.display()));
        Ok(())
    }

    /// Writes the present values and overrides as a preset. It only fits the text that they were made with,
    /// so that text is saved too.
    pub fn save_preset(&mut self, session: &Session, path: &Path) -> anyhow::Result<()> {
        let path = files::absolute(path);
        ensure!(paths::extension(&path) == "toml", "a preset's name must end in .toml, or it opens as a kernel");
        let is_source = |document: &Document| paths::extension(&document.path) != "toml";
        let is_due = |document: &Document| is_source(document) && needs_saving(document);
        ensure!(
            session.snapshot().has_newest_program || !self.documents.iter().any(is_due),
            "no preset was written, because it needs the unsaved text, and that has not built. Mend or revert it first"
        );
        self.own(session)?;
        let snapshot = &*session.snapshot();
        let is_open = same_file::is_same_file(&path, &snapshot.project.target).unwrap_or(false);
        let (mut preset, changes) = (as_preset(snapshot)?, self.changes(snapshot));
        if !is_open {
            changes.check(&path)?;
        }
        let mut saved = Vec::new();
        for document in self.documents.iter_mut().filter(|document| is_due(document)) {
            save(document)?;
            saved.push(paths::name(&document.path));
        }
        if let Some(index) = self.position(&snapshot.project.target).filter(|_| is_open) {
            let document = &mut self.documents[index];
            document.set_text(&preset.written_over(&document.path, document.text()));
            save(document)?;
            session.send(Command::PresetSaved);
        } else {
            let old_bytes = files::read(&path, MAX_TEXT_BYTES).unwrap_or_default();
            let old_text = encoding::decode(&old_bytes);
            match Preset::parse(&SourceFile::new(path.clone(), old_text.as_str().into()), &Files::default()) {
                Ok(old) => (preset.title, preset.description) = (old.title, old.description),
                Err(_) => preset.title = paths::stem(&path),
            }
            changes.write(&path, &encoding::encode_like(&old_bytes, &preset.written_over(&path, &old_text)))?;
            self.adjustments.keeper.discard_left_over(&path);
        }
        let also = if saved.is_empty() { String::new() } else { format!(", and saved {} for it", saved.join(", ")) };
        session.tell(format!("Wrote {}{also}.", path.display()));
        Ok(())
    }
}

/// The project with its moved values as one preset, without the settings that the kernels have no use for any more.
pub(super) fn as_preset(snapshot: &Snapshot) -> Result<Preset, Finding> {
    let mut preset = snapshot.project_with_values().preset()?;
    if let Some(plan) = snapshot.program.as_ref().map(|program| &program.plan) {
        let is_moved = |name: &str| snapshot.is_moved(name) && plan.parameter(name).is_some();
        preset.settings.values.retain(|name, _| !plan.unfit_values.contains(name) || is_moved(name));
        preset.settings.annotate.retain(|entry| !plan.unfit_overrides.contains(&entry.target));
    }
    Ok(preset)
}
