//! The state machine: one [`Machine::step`] for each input.

mod builds;
mod commands;
mod faults;
mod frames;
mod status;

use super::{
    command::Viewport,
    inspection::Answers,
    message::{Effect, Input, Now, Origin, WorkerId, WorkerNews},
    player::Player,
    profile::Profile,
    programs::Programs,
    runner::{Runner, WorkerState},
    scale::RenderScale,
    values::ParameterValues,
};
use crate::{
    finding::Finding,
    plan::{DEFAULT_CANVAS, reflection::Device},
    trace::Call,
};
use std::{sync::Arc, time::Duration};

/// Where the display sets no pace, frames still come no faster than this.
const MIN_INTERVAL: Duration = Duration::from_micros(6500);

pub struct Machine {
    programs: Programs,
    values: Arc<ParameterValues>,
    player: Player,
    device: Option<Arc<Device>>,
    runner: Runner,
    /// A worker has died while idle, and none has finished a job since.
    has_lost_idle_worker: bool,
    viewport: Viewport,
    scale: RenderScale,
    schedule: FrameSchedule,
    observations: Observations,
    /// Why the newest program cannot run with the present values and canvas.
    obstacle: Option<Finding>,
    /// Counts the new programs, new values and resets.
    changes: u64,
    disk_changes: u64,
    /// Those of the step under way.
    effects: Vec<Effect>,
}

/// When the next frame is to run.
struct FrameSchedule {
    need: Need,
    /// While playing, each frame differs from the one before, or is observed.
    is_moving: bool,
    min_interval: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    /// Something may need a frame, when it is its turn.
    InTurn,
    /// An edit or a new value waits. It goes before a finished frame, and may end a hanging one.
    AtOnce,
}

/// What the frames have told.
struct Observations {
    canvas: [usize; 2],
    scale: f32,
    dispatched: u64,
    answers: Arc<Answers>,
    profile: Option<Arc<Profile>>,
    calls: Arc<[Call]>,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            programs: Programs::default(),
            values: Arc::default(),
            player: Player::default(),
            device: None,
            runner: Runner::default(),
            has_lost_idle_worker: false,
            viewport: Viewport::default(),
            scale: RenderScale::default(),
            schedule: FrameSchedule { need: Need::Nothing, is_moving: false, min_interval: MIN_INTERVAL },
            observations: Observations {
                canvas: DEFAULT_CANVAS,
                scale: 1.0,
                dispatched: 0,
                answers: Arc::default(),
                profile: None,
                calls: Arc::default(),
            },
            obstacle: None,
            changes: 0,
            disk_changes: 0,
            effects: Vec::new(),
        }
    }
}

impl Machine {
    /// Takes one input, and returns what is to be done. All that was due by `now` has then been started.
    pub fn step(&mut self, input: Input, now: Now) -> Vec<Effect> {
        if !self.is_stale(&input) {
            self.take(input, now);
        }
        if let Some(request) = self.programs.next_request(self.device.as_ref(), now.time) {
            self.effects.push(Effect::Build(request));
        }
        self.tend_frames(now);
        std::mem::take(&mut self.effects)
    }

    /// Whether `input` answers a request or comes from a worker that has been replaced.
    fn is_stale(&self, input: &Input) -> bool {
        match input {
            Input::Build(request, _) => !self.programs.awaits(*request),
            Input::Worker(worker, _) => self.runner.id != Some(*worker),
            _ => false,
        }
    }

    fn take(&mut self, input: Input, now: Now) {
        match input {
            Input::Command(command) => self.obey(command, now),
            Input::Tick => {}
            Input::FilesChanged(files) => self.note_changed_files(&files),
            Input::Build(_, news) => self.take_build_news(news),
            Input::Connected { worker, device, is_local } => self.connect(worker, device, is_local),
            Input::Disconnected => self.runner = Runner::default(),
            Input::Restarted(Ok(worker)) => self.runner.id = Some(worker),
            Input::Restarted(Err(fault)) => self.give_up_on_workers(&fault),
            Input::Worker(_, WorkerNews::Finished(report)) => self.land(report, now),
            Input::Worker(_, WorkerNews::Failed(fault)) => self.fail(&fault, now),
            Input::Worker(_, WorkerNews::SurfacesAttached) => self.note_surfaces_attached(),
            Input::Worker(_, WorkerNews::SurfacesRefused(why)) => self.note_surfaces_refused(&why),
            Input::Worker(_, WorkerNews::FrameTaken) => self.runner.note_frame_taken(),
            Input::Worker(_, WorkerNews::FrameWithdrawn) => self.runner.note_frame_withdrawn(),
        }
    }

    /// A new worker has no memory, so this is a reset.
    fn connect(&mut self, worker: WorkerId, device: Arc<Device>, is_local: bool) {
        if self.device.as_ref() != Some(&device) {
            self.device = Some(device);
            self.programs.build_anew();
            self.scale.forget();
            self.obstacle = None;
        }
        self.runner = Runner { id: Some(worker), is_local, state: WorkerState::Idle, ..Runner::default() };
        self.has_lost_idle_worker = false;
        self.player.reset();
        self.note_change();
    }

    /// Notes a new program, a new value or a reset. Halted frames go on.
    fn note_change(&mut self) {
        self.changes += 1;
        self.runner.resume();
        self.need_frame(Need::AtOnce);
    }

    fn need_frame(&mut self, need: Need) {
        self.schedule.need = self.schedule.need.max(need);
        self.scale.is_refined = false;
    }

    /// That of a frame of `revision` which begins now.
    fn origin(&self, revision: u64) -> Origin {
        Origin { project: self.programs.project_number, revision, change: self.changes }
    }

    fn notify(&mut self, notice: impl Into<String>) {
        self.effects.push(Effect::Notice(notice.into()));
    }
}
