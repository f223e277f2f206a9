//! The editor's documents, kept in step with the session and the disk.

use super::{
    Project, Session,
    document::Document,
    recovery::{Recovery, Unsaved},
};
use crate::{
    folders,
    plan::preset::Preset,
    source::files::{self, is_built_in},
};
use anyhow::Context;
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Workspace {
    /// The kernel file, its headers, and the preset.
    pub documents: Vec<Document>,
    pub active: usize,
    pub recovery: Recovery,
    /// For each document, the version that the session knows, and whether it was dirty.
    told: HashMap<PathBuf, (u64, bool)>,
    /// The session's revision and count of disk changes, when last looked at.
    seen: (u64, u64),
}

/// Whether a file belongs to the header library, which cannot be edited.
pub fn is_library(path: &Path) -> bool {
    path.starts_with(files::built_in("kernels/include"))
}

impl Workspace {
    /// Opens another project. Unsaved text stays in its recovery file, and comes back with its own.
    pub fn open(&mut self, session: &mut Session, project: Project) {
        self.sync(session);
        (self.documents, self.active, self.told) = Default::default();
        session.open(project);
        self.seen = (session.revision(), session.disk_changes);
    }

    /// Passes edits to the session, and changes on disk to the documents.
    pub fn sync(&mut self, session: &mut Session) {
        if self.documents.iter().any(|document| is_built_in(&document.path) && document.is_dirty())
            && let Err(error) = self.own(session)
        {
            self.documents.iter_mut().for_each(Document::revert);
            session.notice = Some(format!("A built-in preset is edited in a copy, and that cannot be made: {error:#}"));
        }
        let (revision, disk_changes) = std::mem::replace(&mut self.seen, (session.revision(), session.disk_changes));
        if disk_changes != session.disk_changes {
            self.documents.iter_mut().for_each(Document::follow_disk);
        }
        if revision != session.revision() {
            self.gather(session);
        }
        for document in &self.documents {
            let (version, was_dirty) = self.told.get(&document.path).copied().unwrap_or_default();
            if version == document.version {
                continue;
            }
            let (path, dirty) = (&document.path, document.is_dirty());
            self.told.insert(path.clone(), (document.version, dirty));
            if dirty || was_dirty {
                session.set_buffer(path.clone(), dirty.then(|| document.text().into()));
                // While the user has not chosen, the conflict must come back too.
                let base = if document.conflict { "" } else { document.saved() };
                let unsaved = || Unsaved {
                    version: 1,
                    path: path.clone(),
                    target: session.project().target.clone(),
                    text: document.text().into(),
                    base: base.into(),
                };
                self.recovery.keep(path, dirty.then(unsaved));
            }
        }
        session.notice = self.recovery.take_failure().or(session.notice.take());
    }

    /// Opens the files that the project now has, and closes the clean ones that it has no more.
    fn gather(&mut self, session: &mut Session) {
        let project = session.project();
        let mut paths: Vec<_> =
            session.loaded().iter().flat_map(|loaded| &loaded.source.files).map(|file| file.path.clone()).collect();
        if paths.is_empty() {
            paths.extend(project.preset().map(|preset| preset.kernel));
        }
        paths.sort_by_key(|path| is_library(path));
        paths.extend(project.is_preset().then(|| project.target.clone()));
        paths.extend(session.diagnostics().into_iter().filter_map(|finding| Some(finding.place?.file)));
        let active = self.documents.get(self.active).map(|document| document.path.clone());
        self.documents.retain(|document| document.is_dirty() || paths.contains(&document.path));
        for path in &paths {
            if self.position(path).is_some() {
                continue;
            }
            let unsaved = (!is_built_in(path)).then(|| self.recovery.find(path)).flatten();
            let gone = || unsaved.as_ref().map(|_| Document::new(String::new(), path.clone()));
            let Some(mut document) = Document::open(path.clone()).ok().or_else(gone) else { continue };
            self.told.remove(path);
            if let Some(unsaved) = unsaved {
                document.restore(&unsaved.text, &unsaved.base);
                match document.is_dirty() {
                    true => {
                        session.notice = Some(format!(
                            "The unsaved text of {} is back. Undo shows the file as it is on disk.",
                            files::name(path)
                        ))
                    }
                    false => self.recovery.keep(path, None),
                }
            }
            self.documents.push(document);
        }
        self.documents
            .sort_by_key(|document| paths.iter().position(|path| *path == document.path).unwrap_or(usize::MAX));
        self.active = active.and_then(|path| self.position(&path)).unwrap_or(0);
    }

    pub fn position(&self, path: &Path) -> Option<usize> {
        self.documents.iter().position(|document| document.path == path)
    }

    /// Saves every changed document.
    pub fn save(&mut self) -> anyhow::Result<()> {
        let mut due = self
            .documents
            .iter_mut()
            .filter(|document| !is_built_in(&document.path) && (document.is_dirty() || !document.path.exists()));
        due.try_for_each(|document| {
            document.save().with_context(|| format!("{} was not saved", files::name(&document.path)))
        })
    }

    /// Makes sure that the project is the user's own, by copying a built-in one to the data folder.
    pub fn own(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let old = session.project().clone();
        if !is_built_in(&old.target) {
            return Ok(());
        }
        let (name, preset) = (files::stem(&old.target), Project::at(old.target.clone()).preset()?);
        let numbered = (1..).map(|number| {
            folders::data().join("presets").join(if number == 1 { name.clone() } else { format!("{name}-{number}") })
        });
        let folder = files::absolute(&{ numbered }.find(|folder| !folder.exists()).unwrap_or_default());
        // The copy has the folders of the built-in files, so that their relative paths stay right.
        let copy_of = |path: &Path| folder.join(path.strip_prefix(files::built_in("")).unwrap_or(path));
        let inputs = session
            .program()
            .into_iter()
            .flat_map(|program| &program.plan.memories)
            .filter_map(|memory| memory.file.clone());
        let originals = self
            .documents
            .iter()
            .map(|document| document.path.clone())
            .chain(inputs)
            .chain([preset.kernel, old.target.clone()]);
        for original in originals.filter(|path| is_built_in(path) && !is_library(path)) {
            let copy = copy_of(&original);
            std::fs::create_dir_all(copy.parent().unwrap_or(&folder))?;
            files::write(&copy, &files::read(&original, u64::MAX)?)?;
        }
        for document in
            self.documents.iter_mut().filter(|document| is_built_in(&document.path) && !is_library(&document.path))
        {
            document.path = copy_of(&document.path);
        }
        session.retarget(Project { target: copy_of(&old.target), ..old });
        session.notice = Some(format!("You are editing your own copy, in {}.", folder.display()));
        Ok(())
    }

    /// Writes the present values and overrides as a preset.
    pub fn save_preset(&mut self, session: &mut Session, path: &Path) -> anyhow::Result<()> {
        self.own(session)?;
        let (path, mut preset): (_, Preset) = (files::absolute(path), session.snapshot().preset()?);
        if path != session.project().target {
            preset.title = files::stem(&path);
        }
        files::write(&path, preset.to_toml(&path)?.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes the kernel file's text to `path`, and goes on from there.
    pub fn save_as(&mut self, session: &mut Session, path: &Path) -> anyhow::Result<()> {
        let path = files::absolute(path);
        let (settings, program) = (session.snapshot().preset()?.settings, session.program().cloned());
        let document = self.documents.first_mut().context("no kernel is open")?;
        // Its headers and inputs stay where they are, so their paths must still lead there.
        let has_inputs =
            program.is_some_and(|program| program.plan.memories.iter().any(|memory| memory.file.is_some()));
        if document.path.parent() != path.parent() && (has_inputs || document.text().contains("#include \"")) {
            anyhow::bail!(
                "this kernel names other files by relative paths, so save it in their folder, {}",
                files::display(&document.path.with_file_name(""))
            );
        }
        let original = files::read(&document.path, files::MAX_TEXT_BYTES).unwrap_or_default();
        files::write(&path, &crate::source::text::encode_like(&original, document.text()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        document.revert();
        self.open(session, Project { settings, ..Project::at(path) });
        Ok(())
    }
}
