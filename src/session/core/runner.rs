//! The worker that runs the frames: what it is doing, and who has its two surfaces.

use super::{
    inspection::Asked,
    message::{Frame, WorkerId},
    next_job::{Dispatch, EngineState},
    programs::Revised,
};
use crate::{diagnostics::fault::Activity, finding::Finding, plan::job::Shape};
use std::time::{Duration, Instant};

/// A change ends a frame that is older than this, and than [`OVERDUE_FACTOR`] times the last.
const OVERDUE: Duration = Duration::from_secs(2);
const OVERDUE_FACTOR: u32 = 5;
/// A frame is called slow from this age on.
const SLOW: Duration = Duration::from_secs(1);

/// What a worker holds. A new worker has a new one.
#[derive(Default)]
pub struct Runner {
    /// `None` where there is no worker.
    pub id: Option<WorkerId>,
    /// It shares the window's process, so it cannot be ended.
    pub is_local: bool,
    pub state: WorkerState,
    pub engine: EngineState,
    /// The frame that the window has taken. Its slot is the window's until it takes another.
    pub shown: Option<Frame>,
    pub offer: Offer,
    /// The last frame that was offered did not reach the window, so the next one must.
    pub has_withdrawn_last_frame: bool,
    /// When the last job began, and how long the last one with kernels took.
    pub started: Option<Instant>,
    pub took: Duration,
    /// The key of the draft that it has been given to unpack.
    pub unpacked: Option<u64>,
}

#[derive(Default)]
pub enum WorkerState {
    #[default]
    Idle,
    AwaitingSurfaces(Shape),
    Running(Box<Flight>),
    /// A frame has failed. They go on at the next change.
    Halted(Halt),
    /// No worker can be started. Only choosing a device helps.
    Lost(Finding),
}

pub struct Halt {
    pub finding: Finding,
    /// The revision whose further builds would only fail again.
    pub faulted_revision: Option<u64>,
}

/// A finished frame on its way to the window.
#[derive(Default)]
pub enum Offer {
    #[default]
    None,
    Open(Frame),
    /// Either the window or the withdrawal gets it.
    Withdrawing(Frame),
}

/// A job that is running.
pub struct Flight {
    pub program: Revised,
    /// What it will be.
    pub frame: Frame,
    /// One for each op.
    pub activities: Vec<Activity>,
    pub asked: Asked,
    pub dispatch: Dispatch,
    pub canvas: [usize; 2],
    pub started: Instant,
    /// When it began, or was last seen filling memory, which is slow for a large input but never hangs.
    pub patient_since: Instant,
}

impl Flight {
    pub fn activity(&self, op: usize) -> Activity {
        self.activities.get(op).cloned().unwrap_or_default()
    }

    pub fn slow_at(&self) -> Instant {
        self.started + SLOW
    }

    /// When a change may end it, given how long the last frame took.
    pub fn overdue_at(&self, last_took: Duration) -> Instant {
        self.patient_since + OVERDUE.max(last_took * OVERDUE_FACTOR)
    }
}

impl Runner {
    pub fn flight(&self) -> Option<&Flight> {
        if let WorkerState::Running(flight) = &self.state { Some(flight) } else { None }
    }

    /// Leaves the worker idle, if a job was running.
    pub fn take_flight(&mut self) -> Option<Box<Flight>> {
        match std::mem::take(&mut self.state) {
            WorkerState::Running(flight) => Some(flight),
            other => {
                self.state = other;
                None
            }
        }
    }

    /// What has stopped the frames.
    pub fn stoppage(&self) -> Option<&Finding> {
        match &self.state {
            WorkerState::Halted(Halt { finding, .. }) | WorkerState::Lost(finding) => Some(finding),
            _ => None,
        }
    }

    pub fn resume(&mut self) {
        if matches!(self.state, WorkerState::Halted(_)) {
            self.state = WorkerState::Idle;
        }
    }

    /// Whether it could start a job.
    pub fn is_idle(&self) -> bool {
        self.id.is_some() && matches!(self.state, WorkerState::Idle)
    }

    /// The slot for a frame. One without a picture uses none, and leaves the window's as it is.
    pub fn slot_for(&self, has_picture: bool) -> usize {
        let front = self.shown.as_ref().map_or(0, |frame| frame.slot);
        if has_picture { 1 - front } else { front }
    }

    pub fn note_frame_taken(&mut self) {
        if let Offer::Open(frame) | Offer::Withdrawing(frame) = std::mem::take(&mut self.offer) {
            self.shown = Some(frame);
            self.has_withdrawn_last_frame = false;
        }
    }

    pub fn note_frame_withdrawn(&mut self) {
        self.offer = Offer::None;
        self.has_withdrawn_last_frame = true;
        self.engine.forget_picture();
    }
}
