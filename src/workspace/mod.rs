//! The editor's documents, kept in step with the session and the disk.

mod adjustments;
pub mod document;
pub mod keeper;
mod preset_text;
pub mod recovery;
mod save_as;
mod saving;

use crate::{
    build::project::{Loaded, Project},
    paths::{self, is_built_in},
    plan::preset::Override,
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
};
use adjustments::AdjustmentKeeper;
use document::Document;
use keeper::Keeper;
use recovery::{Adjustments, Unsaved, VERSION};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Default)]
pub struct Workspace {
    /// The kernel file, its headers, and the preset.
    pub documents: Vec<Document>,
    pub active: usize,
    texts: Keeper<Unsaved>,
    adjustments: AdjustmentKeeper,
    /// Moved values and overrides are neither brought back nor kept.
    forgets_adjustments: bool,
    /// The documents of which another window has left other unsaved text.
    with_rival_text: HashSet<PathBuf>,
    /// What the session has been told of each document.
    sent: HashMap<PathBuf, SentText>,
    /// Those of the last snapshot that was looked at.
    seen_revision: u64,
    seen_disk_changes: u64,
    seen_files: Option<Arc<Loaded>>,
}

#[derive(Clone, Copy, Default)]
struct SentText {
    version: u64,
    is_dirty: bool,
}

/// Whether a file belongs to the header library, which cannot be edited.
pub fn is_library(path: &Path) -> bool {
    path.starts_with(paths::built_in("kernels/include"))
}

impl Workspace {
    /// One for a benchmark, which must not depend on what the user has moved.
    pub fn forgetting_adjustments() -> Self {
        Self { forgets_adjustments: true, ..Self::default() }
    }

    /// Opens a project, with the values and overrides that it was left with. Unsaved work stays kept.
    pub fn open(&mut self, session: &Session, mut project: Project) {
        self.release(session);
        self.documents.clear();
        self.active = 0;
        self.sent.clear();
        self.with_rival_text.clear();
        let kept =
            if self.forgets_adjustments { Adjustments::default() } else { self.adjustments.open(&project.target) };
        if !kept.overrides.is_empty() {
            session.tell("Your overrides are back; \"Undo these overrides\" removes them.");
        }
        // The command line's come later, and so win.
        project.settings.annotate.splice(0..0, kept.overrides.into_iter().map(Override::from));
        let moved_values = kept.values.into_iter().filter_map(|(name, value)| Some((name, value.parse()?))).collect();
        session.send(Command::Open { project: project.into(), moved_values });
    }

    /// Leaves the unsaved work to whichever window opens it next.
    pub fn release(&mut self, session: &Session) {
        self.sync(session);
        self.texts.release();
        self.adjustments.keeper.release();
    }

    /// What would be lost if the process ended now, and why. `None` if all is on disk.
    pub fn at_risk(&mut self, session: &Session) -> Option<String> {
        self.sync(session);
        let (texts, adjustments) = (self.texts.unwritten(), self.adjustments.keeper.unwritten());
        let (_, why) = texts.first().or(adjustments.first())?;
        let texts = texts.iter().map(|(path, _)| format!("the unsaved text of {}", paths::name(path)));
        let values = adjustments.iter().map(|(path, _)| format!("the values and overrides of {}", paths::name(path)));
        Some(format!("{} cannot be kept for next time: {why}", texts.chain(values).collect::<Vec<_>>().join(" and ")))
    }

    /// Whether another window has left other unsaved text of the active document.
    pub fn has_rival_text(&self) -> bool {
        self.documents.get(self.active).is_some_and(|document| self.with_rival_text.contains(&document.path))
    }

    /// Shows that text. What was unsaved here is kept in its place.
    pub fn switch_to_rival_text(&mut self, session: &Session) {
        self.sync(session);
        let Some(document) = self.documents.get_mut(self.active) else { return };
        if let Some(unsaved) = self.texts.exchange(&document.path) {
            document.restore(&unsaved.text, &unsaved.base);
            self.sent.insert(document.path.clone(), SentText { version: 0, is_dirty: true });
        }
        if self.texts.left_over(&document.path).is_empty() {
            self.with_rival_text.remove(&document.path);
        }
    }

    /// Passes edits to the session, and changes on disk to the documents.
    pub fn sync(&mut self, session: &Session) {
        let has_edited_built_in =
            self.documents.iter().any(|document| is_built_in(&document.path) && document.is_dirty());
        if has_edited_built_in && let Err(error) = self.own(session) {
            self.documents.iter_mut().for_each(Document::revert);
            session.tell(format!("A built-in preset is edited in a copy, and that cannot be made: {error:#}"));
        }
        let snapshot = session.snapshot();
        self.follow(session, &snapshot);
        self.send_edits(session, &snapshot.project.target);
        self.adjustments.follow(&snapshot);
        if let Some(why) = self.texts.take_failure().or_else(|| self.adjustments.keeper.take_failure()) {
            session.tell(format!("Unsaved work will not outlive this window, so save it: {why}"));
        }
    }

    fn follow(&mut self, session: &Session, snapshot: &Snapshot) {
        if self.seen_disk_changes != snapshot.disk_changes {
            self.seen_disk_changes = snapshot.disk_changes;
            for document in &mut self.documents {
                // The session reads the file too, and says what is wrong with it.
                _ = document.follow_disk();
            }
        }
        let has_same_files = self.seen_files.as_ref().map(Arc::as_ptr) == snapshot.loaded.as_ref().map(Arc::as_ptr);
        if self.seen_revision != snapshot.revision || !has_same_files && snapshot.loaded.is_some() {
            self.seen_revision = snapshot.revision;
            self.seen_files = snapshot.loaded.clone();
            self.gather(session, &wanted_documents(snapshot));
        }
    }

    fn send_edits(&mut self, session: &Session, target: &Path) {
        for document in &self.documents {
            let sent = self.sent.get(&document.path).copied().unwrap_or_default();
            if sent.version == document.version {
                continue;
            }
            let (path, is_dirty) = (&document.path, document.is_dirty());
            self.sent.insert(path.clone(), SentText { version: document.version, is_dirty });
            if !is_dirty && !sent.is_dirty {
                continue;
            }
            session.send(Command::SetBuffer { path: path.clone(), text: is_dirty.then(|| document.text().into()) });
            // While the user has not chosen, the conflict must come back too.
            let base = if document.conflict { "" } else { document.saved() };
            let unsaved = || Unsaved {
                version: VERSION,
                path: path.clone(),
                target: target.into(),
                text: document.text().into(),
                base: base.into(),
            };
            self.texts.keep(path, is_dirty.then(unsaved));
        }
    }

    /// Opens `paths`, in this order, and closes the clean documents that are not among them.
    fn gather(&mut self, session: &Session, paths: &[PathBuf]) {
        let active = self.documents.get(self.active).map(|document| document.path.clone());
        // Where the kernel's folder was deleted, the editor has the only text of its headers.
        let folder = paths.first().filter(|kernel| !is_built_in(kernel)).and_then(|kernel| kernel.parent());
        if folder.is_none_or(Path::exists) {
            self.documents.retain(|document| document.is_dirty() || paths.contains(&document.path));
        }
        for path in paths {
            if self.position(path).is_none() {
                self.open_document(session, path);
            }
        }
        self.documents
            .sort_by_key(|document| paths.iter().position(|path| *path == document.path).unwrap_or(usize::MAX));
        self.active = active.and_then(|path| self.position(&path)).unwrap_or(0);
    }

    /// With its unsaved text, if there is any. Without that, a file that cannot be read is left out.
    fn open_document(&mut self, session: &Session, path: &Path) {
        let unsaved = if is_built_in(path) { None } else { self.texts.take(path) };
        let mut document = match Document::open(path.into()) {
            Ok(document) => document,
            Err(_) if unsaved.is_some() => Document::new(String::new(), path.into()),
            Err(_) => return,
        };
        self.sent.remove(path);
        if let Some(unsaved) = unsaved {
            document.restore(&unsaved.text, &unsaved.base);
            if document.is_dirty() {
                session.tell(format!(
                    "The unsaved text of {} is back. Undo shows the file as it is on disk.",
                    paths::name(path)
                ));
            } else {
                self.texts.keep(path, None);
            }
            if !self.texts.left_over(path).is_empty() {
                self.with_rival_text.insert(path.into());
            }
        }
        self.documents.push(document);
    }

    pub fn position(&self, path: &Path) -> Option<usize> {
        self.documents.iter().position(|document| document.path == path)
    }
}

/// The kernel file, its headers, the preset, and any other file that a finding points into.
fn wanted_documents(snapshot: &Snapshot) -> Vec<PathBuf> {
    let project = &snapshot.project;
    let mut paths: Vec<_> = match snapshot.loaded.as_ref().filter(|loaded| loaded.target == project.target) {
        Some(loaded) => loaded.source.files.iter().map(|file| file.path.clone()).collect(),
        None => Vec::from_iter(project.preset().map(|preset| preset.kernel)),
    };
    paths.sort_by_key(|path| is_library(path));
    paths.extend(project.is_preset().then(|| project.target.clone()));
    paths.extend(snapshot.findings.iter().filter_map(|finding| Some(finding.span.as_ref()?.file.clone())));
    paths
}
