//! Where the session's thread leaves things for the window. Each lock is held only to put in or take out.

use super::core::{
    message::{Frame, WorkerId},
    snapshot::Snapshot,
};
use crate::{plan::job::Shape, worker::Worker};
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;

pub struct Exchange {
    published: Mutex<Published>,
    has_published: Condvar,
    /// Whoever takes it out has it, so the window and a withdrawal can never both get a frame.
    pub handover: Mutex<Option<Handover>>,
    pub notices: Mutex<Vec<String>>,
}

struct Published {
    snapshot: Arc<Snapshot>,
    /// How many commands it has taken in.
    commands: u64,
}

pub enum Handover {
    /// With the worker whose surface holds it.
    Frame(Box<Frame>, Arc<Worker>),
    /// No job runs until the window has answered.
    SurfaceRequest { id: WorkerId, worker: Arc<Worker>, shape: Shape },
}

impl Exchange {
    pub fn new(snapshot: Snapshot) -> Self {
        Self {
            published: Mutex::new(Published { snapshot: Arc::new(snapshot), commands: 0 }),
            has_published: Condvar::new(),
            handover: Mutex::default(),
            notices: Mutex::default(),
        }
    }

    /// Returns the snapshot before.
    pub fn publish(&self, snapshot: Arc<Snapshot>, commands: u64) -> Arc<Snapshot> {
        let before = std::mem::replace(&mut *self.published.lock(), Published { snapshot, commands });
        self.has_published.notify_all();
        before.snapshot
    }

    /// The newest snapshot, once it has taken in this many commands.
    pub fn snapshot_after(&self, commands: u64) -> Arc<Snapshot> {
        let mut published = self.published.lock();
        self.has_published.wait_while(&mut published, |published| published.commands < commands);
        published.snapshot.clone()
    }

    pub fn post_notice(&self, notice: String) {
        log::info!("{notice}");
        self.notices.lock().push(notice);
    }

    pub fn has_frame(&self) -> bool {
        matches!(*self.handover.lock(), Some(Handover::Frame(..)))
    }

    pub fn take_frame(&self) -> Option<(Frame, Arc<Worker>)> {
        match self.handover.lock().take_if(|handover| matches!(handover, Handover::Frame(..))) {
            Some(Handover::Frame(frame, worker)) => Some((*frame, worker)),
            _ => None,
        }
    }
}
