//! Which text is the newest, and what has been built of it.

use crate::{
    build::{
        order::Focus,
        prepare::Prepared,
        program::Program,
        project::{Loaded, Project},
        service::BuildRequest,
    },
    finding::Finding,
    plan::reflection::Device,
};
use std::{sync::Arc, time::Instant};

/// How far the build thread has come with the last request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    /// No newer request is made meanwhile, so that a dragged number gets its pictures.
    Reading {
        since: Instant,
    },
    Compiling {
        since: Instant,
        needs_all_cores: bool,
    },
    /// The final answer is there, and spare work goes on.
    Built,
    #[default]
    Settled,
}

/// A program, and the revision that it was made of.
#[derive(Clone, Debug)]
pub struct Revised {
    pub program: Arc<Program>,
    pub revision: u64,
}

#[derive(Debug, Default)]
pub struct Programs {
    pub project: Arc<Project>,
    /// Counts the projects that have been opened.
    pub project_number: u64,
    /// Counts the readings of changed files.
    pub revision: u64,
    /// The last revision whose files have been read, or have failed to be.
    pub read_revision: u64,
    pub focus: Option<Focus>,
    pub stage: Stage,
    pub loaded: Option<Arc<Loaded>>,
    /// That of the last answer. `None` if that has errors.
    pub newest: Option<Revised>,
    /// The last that has finished a frame.
    pub last_good: Option<Revised>,
    pub findings: Arc<[Finding]>,
    pub log: Arc<str>,
    has_unread_edits: bool,
    request_number: u64,
    requested_focus: Option<Focus>,
    /// The keys of the binaries that the driver has refused, and how many of them the build thread has been told.
    refused: Vec<u64>,
    refusals_told: usize,
}

impl Programs {
    /// Only the counts go on, so that nothing of the old project can be taken for the new one's.
    pub fn open(&mut self, project: Project) {
        *self = Self {
            project: Arc::new(project),
            project_number: self.project_number + 1,
            revision: self.revision,
            read_revision: self.read_revision,
            request_number: self.request_number,
            has_unread_edits: true,
            ..Self::default()
        };
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Project)) {
        change(Arc::make_mut(&mut self.project));
        self.note_changed_files();
    }

    pub fn note_changed_files(&mut self) {
        self.has_unread_edits = self.project_number > 0;
    }

    /// Has a binary that the driver has refused built anew. Returns false if that has been tried.
    pub fn replace_refused(&mut self, key: u64) -> bool {
        if self.refused.contains(&key) {
            return false;
        }
        self.refused.push(key);
        self.build_anew();
        true
    }

    /// Drops all that was built, as for another device.
    pub fn build_anew(&mut self) {
        self.newest = None;
        self.last_good = None;
        self.stage = Stage::Settled;
        self.note_changed_files();
    }

    pub fn has_unread_edits(&self) -> bool {
        self.has_unread_edits
    }

    /// Whether `number` is that of the last request.
    pub fn awaits(&self, number: u64) -> bool {
        number == self.request_number
    }

    /// The request that is due, which then counts as made.
    pub fn next_request(&mut self, device: Option<&Arc<Device>>, now: Instant) -> Option<BuildRequest> {
        let is_due = self.has_unread_edits || self.focus != self.requested_focus;
        if !is_due || matches!(self.stage, Stage::Reading { .. }) {
            return None;
        }
        if std::mem::take(&mut self.has_unread_edits) {
            self.revision += 1;
        }
        self.request_number += 1;
        self.requested_focus = self.focus;
        self.stage = Stage::Reading { since: now };
        let told = std::mem::replace(&mut self.refusals_told, self.refused.len());
        Some(BuildRequest {
            number: self.request_number,
            project: self.project.clone(),
            device: device.cloned(),
            focus: self.focus,
            refused: self.refused[told..].into(),
        })
    }

    pub fn take_loaded(&mut self, loaded: Arc<Loaded>) {
        self.loaded = Some(loaded);
        self.read_revision = self.revision;
    }

    pub fn note_compiling(&mut self, needs_all_cores: bool) {
        if let Some(since) = self.building_since() {
            self.stage = Stage::Compiling { since, needs_all_cores };
        }
    }

    pub fn take_prepared(&mut self, prepared: Prepared) {
        self.read_revision = self.revision;
        self.newest = prepared.program.map(|program| Revised { program, revision: self.revision });
        self.findings = [prepared.unbound, prepared.findings].concat().into();
        if let Some(log) = prepared.log {
            self.log = log;
        }
    }

    /// The program whose parameters and passes the panels show.
    pub fn current(&self) -> Option<&Arc<Program>> {
        self.newest.as_ref().or(self.last_good.as_ref()).map(|revised| &revised.program)
    }

    /// Since when the final answer has been awaited.
    pub fn building_since(&self) -> Option<Instant> {
        match self.stage {
            Stage::Reading { since } | Stage::Compiling { since, .. } => Some(since),
            Stage::Built | Stage::Settled => None,
        }
    }

    /// Whether frames that can wait should leave the cores to a draft.
    pub fn needs_all_cores(&self) -> bool {
        matches!(self.stage, Stage::Compiling { needs_all_cores: true, .. })
    }
}
