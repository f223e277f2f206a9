//! What passes between the state machine and the world.

use super::command::Command;
use crate::{
    build::service::{BuildNews, BuildRequest},
    diagnostics::fault::Fault,
    engine::report::Report,
    plan::{
        job::{Binary, Job, Shape, Show},
        reflection::Device,
    },
};
use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Instant};

/// What is true at the moment of a step.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub time: Instant,
    /// The index of the op that the worker's job has reached.
    pub op: usize,
}

/// No two workers of a session have the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkerId(pub u64);

#[derive(Debug)]
pub enum Input {
    Command(Command),
    /// A deadline has come.
    Tick,
    FilesChanged(BTreeSet<PathBuf>),
    /// An answer to the request with this number.
    Build(u64, BuildNews),
    /// Frames run on this worker from now on. It is local if it shares the window's process.
    Connected {
        worker: WorkerId,
        device: Arc<Device>,
        is_local: bool,
    },
    Disconnected,
    /// The answer to [`Effect::RestartWorker`].
    Restarted(Result<WorkerId, Fault>),
    Worker(WorkerId, WorkerNews),
}

/// What has become of a worker's job, its surfaces or its frame.
#[derive(Debug)]
pub enum WorkerNews {
    Finished(Report),
    Failed(Fault),
    SurfacesAttached,
    /// With the reason.
    SurfacesRefused(String),
    /// The window shows the offered frame, and is done with the one before.
    FrameTaken,
    FrameWithdrawn,
}

#[derive(Debug)]
pub enum Effect {
    Build(BuildRequest),
    /// A draft has failed to run, so the final should not wait.
    SkipDrafts,
    /// Ends the worker, and starts a new process on the device.
    RestartWorker(Arc<Device>),
    EndWorker,
    Run(Job),
    Unpack(Arc<Binary>),
    /// The window is to make two surfaces, and attach them to the worker.
    RequestSurfaces(WorkerId, Shape),
    OfferFrame(Frame),
    /// Takes the offered frame back, unless the window has been quicker.
    WithdrawFrame,
    /// Forgets what kernels have printed.
    ClearConsole,
    /// Something has happened by itself, which the user should know.
    Notice(String),
}

/// A finished frame.
#[derive(Clone, Debug)]
pub struct Frame {
    pub worker: WorkerId,
    /// Which of the worker's two surfaces holds it.
    pub slot: usize,
    /// `None` where the canvas shows a table, or nothing.
    pub show: Option<Show>,
    /// Its `frame`, counted from the last reset.
    pub number: u64,
    pub origin: Origin,
    pub is_draft: bool,
    /// It may show something of frames that ran with other text or values.
    pub is_continued: bool,
    /// The render scale.
    pub scale: f32,
}

/// What a frame is a picture of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin {
    /// Counts the projects that have been opened.
    pub project: u64,
    /// Counts the readings of changed files.
    pub revision: u64,
    /// Counts the new programs, new values and resets.
    pub change: u64,
}
