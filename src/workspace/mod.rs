//! The editor's documents, kept in step with the session and the disk.

pub mod document;
pub mod keeper;
mod preset_text;
pub mod recovery;
mod saving;

use crate::{
    build::project::Project,
    paths::{self, is_built_in},
    session::Session,
};
use document::Document;
use keeper::Keeper;
use recovery::{Adjustments, Unsaved, VERSION};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Workspace {
    /// The kernel file, its headers, and the preset.
    pub documents: Vec<Document>,
    pub active: usize,
    texts: Keeper<Unsaved>,
    adjustments: Keeper<Adjustments>,
    /// What `adjustments` was last given. `None` while none are kept, as in a benchmark.
    adjusted: Option<Adjustments>,
    /// The documents of which another window has left other unsaved text.
    rivalled: HashSet<PathBuf>,
    /// For each document, the version that the session knows, and whether it was dirty.
    told: HashMap<PathBuf, (u64, bool)>,
    /// The session's revision and count of disk changes, when last looked at.
    seen: (u64, u64),
}

/// Whether a file belongs to the header library, which cannot be edited.
pub fn is_library(path: &Path) -> bool {
    path.starts_with(paths::built_in("kernels/include"))
}

impl Workspace {
    /// Brings back the values and overrides that the session's project was left with, and keeps them from now on.
    pub fn keep_adjustments(&mut self, session: &mut Session) {
        let target = session.project().target.clone();
        let none = || Adjustments { target: target.clone(), ..Adjustments::default() };
        let mut kept = self.adjustments.take(&target).unwrap_or_else(none);
        let of_other_windows = self.adjustments.left_over(&target);
        if !of_other_windows.is_empty() {
            of_other_windows.into_iter().for_each(|older| kept.lay_over(older));
            self.adjustments.keep(&target, Some(kept.clone()));
            if self.adjustments.unwritten().is_empty() {
                self.adjustments.discard_left_over(&target);
            }
        }
        session.restore(kept.clone());
        self.adjusted = Some(kept);
    }

    /// Opens another project. Unsaved work stays kept, and comes back with its own.
    pub fn open(&mut self, session: &mut Session, project: Project) {
        self.release(session);
        (self.documents, self.active, self.told, self.rivalled) = Default::default();
        session.open(project);
        self.seen = (session.revision(), session.disk_changes);
        if self.adjusted.is_some() {
            self.keep_adjustments(session);
        }
    }

    /// Leaves the unsaved work to whichever window opens it next.
    pub fn release(&mut self, session: &mut Session) {
        self.sync(session);
        self.texts.release();
        self.adjustments.release();
    }

    /// What would be lost if the process ended now, and why. `None` if all is on disk.
    pub fn at_risk(&mut self, session: &mut Session) -> Option<String> {
        self.sync(session);
        let (texts, adjustments) = (self.texts.unwritten(), self.adjustments.unwritten());
        let (_, why) = texts.first().or(adjustments.first())?;
        let texts = texts.iter().map(|(path, _)| format!("the unsaved text of {}", paths::name(path)));
        let values = adjustments.iter().map(|(path, _)| format!("the values and overrides of {}", paths::name(path)));
        Some(format!("{} cannot be kept for next time: {why}", texts.chain(values).collect::<Vec<_>>().join(" and ")))
    }

    /// Whether another window has left other unsaved text of the active document.
    pub fn has_rival_text(&self) -> bool {
        self.documents.get(self.active).is_some_and(|document| self.rivalled.contains(&document.path))
    }

    /// Shows that text. What was unsaved here is kept in its place.
    pub fn switch_to_rival_text(&mut self, session: &mut Session) {
        self.sync(session);
        let Some(document) = self.documents.get_mut(self.active) else { return };
        if let Some(unsaved) = self.texts.exchange(&document.path) {
            document.restore(&unsaved.text, &unsaved.base);
            self.told.insert(document.path.clone(), (0, true));
        }
        if self.texts.left_over(&document.path).is_empty() {
            self.rivalled.remove(&document.path);
        }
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
            self.documents.iter_mut().for_each(|document| _ = document.follow_disk());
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
                    version: VERSION,
                    path: path.clone(),
                    target: session.project().target.clone(),
                    text: document.text().into(),
                    base: base.into(),
                };
                self.texts.keep(path, dirty.then(unsaved));
            }
        }
        self.sync_adjustments(session);
        if let Some(why) = self.texts.take_failure().or_else(|| self.adjustments.take_failure()) {
            session.notice = Some(format!("Unsaved work will not outlive this window, so save it: {why}"));
        }
    }

    fn sync_adjustments(&mut self, session: &Session) {
        let Some(before) = &mut self.adjusted else { return };
        let now = session.adjustments();
        if now == *before {
            return;
        }
        // They have moved from a built-in preset to its copy.
        if now.target != before.target {
            self.adjustments.keep(&before.target, None);
        }
        self.adjustments.keep(&now.target, Some(now.clone()).filter(|now| !now.is_empty()));
        *before = now;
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
        paths.extend(session.diagnostics().into_iter().filter_map(|finding| Some(finding.span?.file)));
        let active = self.documents.get(self.active).map(|document| document.path.clone());
        // Where the kernel's folder was deleted, the editor has the only text of its headers.
        let folder = paths.first().filter(|kernel| !is_built_in(kernel)).and_then(|kernel| kernel.parent());
        if folder.is_none_or(Path::exists) {
            self.documents.retain(|document| document.is_dirty() || paths.contains(&document.path));
        }
        for path in &paths {
            if self.position(path).is_some() {
                continue;
            }
            let unsaved = (!is_built_in(path)).then(|| self.texts.take(path)).flatten();
            let gone = || unsaved.as_ref().map(|_| Document::new(String::new(), path.clone()));
            let Some(mut document) = Document::open(path.clone()).ok().or_else(gone) else { continue };
            self.told.remove(path);
            if let Some(unsaved) = unsaved {
                document.restore(&unsaved.text, &unsaved.base);
                match document.is_dirty() {
                    true => session.tell(&format!(
                        "The unsaved text of {} is back. Undo shows the file as it is on disk.",
                        paths::name(path)
                    )),
                    false => self.texts.keep(path, None),
                }
                if !self.texts.left_over(path).is_empty() {
                    self.rivalled.insert(path.clone());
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
}
