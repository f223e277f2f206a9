//! The live state of the window: revisions, the last good build, values and the clock.
//!
//! A thread of its own moves a session on, so that an edit reaches the engine without waiting for
//! the window to paint. The window locks it briefly to look and to steer.

mod adjustments;
mod arbiter;
mod controls;
mod frames;
pub mod inspection;
mod player;
pub mod profile;
mod pump;
mod reload;
mod scale;

pub use frames::{Delivery, Flight};
pub use pump::Live;

use crate::{
    build::{
        compiler::Focus,
        pool::Builder,
        program::Program,
        project::{Loaded, Project},
    },
    finding::Finding,
    plan::{
        job::Show,
        preset::{Given, Preset},
        reflection::Device,
        scope::{Scope, Values},
    },
    trace::Call,
    worker::{Launch, Output},
    workspace::recovery::MovedValue,
};
use arbiter::Arbiter;
use inspection::{Answers, Questions};
use player::Player;
use profile::Profile;
use scale::RenderScale;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

pub struct Session {
    project: Project,
    messages: mpsc::Sender<pump::Message>,
    launch: Launch,
    device: Option<Device>,
    /// Counts the readings of the project's files.
    revision: u64,
    /// Counts the changes to `project`, and says how many of them `loaded` has.
    edits: [u64; 2],
    loaded: Option<Arc<Loaded>>,
    builder: Builder,
    arbiter: Arbiter,
    /// Since when the newest text has waited to hear which of its `@options` count.
    undecided_since: Option<Instant>,
    /// The builder has yet to hear of the newest source, focus or device.
    unrequested: bool,
    /// Since when the session's thread has been preparing builds or reading one, unlocked.
    aside_since: Option<Instant>,
    input_paths: Vec<PathBuf>,
    /// The newest program that may run, and the newest that has finished a frame.
    newest: Option<Arc<Program>>,
    good: Option<Arc<Program>>,
    /// Of the newest revision's files, build and plan.
    findings: Vec<Finding>,
    /// Why the newest program cannot run with the present values and canvas.
    obstacle: Option<Finding>,
    /// What stopped the frames. They go on at the next change.
    halted: Option<Finding>,
    /// The revision that has faulted, and whose later builds must not start the frames again.
    condemned: Option<u64>,
    values: Values,
    /// Those from an earlier window that are not in force: there is no program yet, or the command line has won.
    waiting_values: BTreeMap<String, MovedValue>,
    /// The open preset has been written with the moved values, so they end with its next program.
    values_are_saved: bool,
    /// The preset's values that an edited `@default` has overruled.
    overruled: BTreeSet<String>,
    player: Player,
    frames: frames::Frames,
    /// The pixels that the window has for the canvas.
    room: Option<[usize; 2]>,
    scale: RenderScale,
    questions: Questions,
    focus: Option<Focus>,
    /// Something that the window shows has changed.
    news: bool,
    /// The driver's whole log, of the newest final build.
    pub log: String,
    /// Counts the changes of watched files.
    pub disk_changes: u64,
    /// Something that happened by itself, which the user should know.
    pub notice: Option<String>,
    /// A kernel hangs in this very process, so only a new one helps.
    pub stuck: bool,
    pub output: Output,
    /// What the frame that the window has taken shows.
    pub shown: Option<Show>,
    pub answers: Answers,
    /// `Some` while the passes are timed.
    pub profile: Option<Profile>,
    /// `Some` while the calls of each frame are recorded.
    pub calls: Option<Vec<Call>>,
}

impl Session {
    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn loaded(&self) -> Option<&Arc<Loaded>> {
        self.loaded.as_ref()
    }

    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref()
    }

    /// The program whose parameters and passes the panels show.
    pub fn program(&self) -> Option<&Arc<Program>> {
        self.newest.as_ref().or(self.good.as_ref())
    }

    /// The program of the picture.
    pub fn running(&self) -> Option<&Arc<Program>> {
        self.good.as_ref()
    }

    /// `program` with the present values, on the canvas and at the time of the last frame.
    pub fn scope<'a>(&'a self, program: &'a Program) -> Option<Scope<'a>> {
        let canvas = program.plan.canvas.unwrap_or(self.frames.canvas);
        Some(
            Scope::new(&program.plan, self.device.as_ref()?, &self.values, canvas)
                .during(self.clock(), Default::default()),
        )
    }

    /// Everything that is wrong, errors first.
    pub fn diagnostics(&self) -> Vec<Finding> {
        self.halted.iter().chain(&self.obstacle).chain(&self.findings).cloned().collect()
    }

    pub fn halted(&self) -> Option<&Finding> {
        self.halted.as_ref()
    }

    /// For how long the newest text's final build has been awaited.
    pub fn building(&self) -> Option<Duration> {
        let aside = self.aside_since.or(self.undecided_since).map(|since| since.elapsed());
        self.builder.building().or(aside).or(self.unrequested.then_some(Duration::ZERO))
    }

    /// Whether the picture comes from an older text than the newest.
    pub fn is_behind(&self) -> bool {
        self.edits[0] != self.edits[1] || self.good.as_ref().is_none_or(|good| good.revision != self.revision)
    }

    /// Whether the newest text has given a program that may run.
    pub fn has_newest_program(&self) -> bool {
        self.edits[0] == self.edits[1] && self.newest.as_ref().is_some_and(|newest| newest.revision == self.revision)
    }

    /// Adds to the notice.
    pub fn tell(&mut self, sentence: &str) {
        self.notice = Some(self.notice.iter().map(String::as_str).chain([sentence]).collect::<Vec<_>>().join(" "));
    }

    /// Whether the final build of the newest text is done.
    pub fn is_built(&self) -> bool {
        self.edits[0] == self.edits[1] && self.building().is_none()
    }

    /// Whether all edits have been read and built, and no compiler is at work.
    pub fn is_settled(&self) -> bool {
        self.is_built() && self.builder.is_idle()
    }

    /// Counts the readings of the project's files.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The project with the moved values among its settings, to save, export or record.
    pub fn snapshot(&self) -> Project {
        let mut project = self.project.clone();
        let Some((program, scope)) = self.program().and_then(|program| Some((program, self.scope(program)?))) else {
            return project;
        };
        for (index, parameter) in program.plan.parameters.iter().enumerate() {
            let name = &parameter.name;
            let is_set = self.project.settings.values.contains_key(name) && !program.plan.unfit_values.contains(name);
            if (is_set || self.is_moved(name) || self.overruled.contains(name))
                && let Ok(numbers) = scope.parameter(index)
            {
                project.settings.values.insert(name.clone(), Given::of(parameter, &numbers));
            }
        }
        project
    }

    /// The same as one preset, without the settings that the kernels have no use for any more.
    pub fn as_preset(&self) -> Result<Preset, Finding> {
        let mut preset = self.snapshot().preset()?;
        if let Some(plan) = self.program().map(|program| &program.plan) {
            let is_moved = |name: &str| self.is_moved(name) && plan.parameter(name).is_some();
            preset.settings.values.retain(|name, _| !plan.unfit_values.contains(name) || is_moved(name));
            preset.settings.annotate.retain(|entry| !plan.unfit_overrides.contains(&entry.target));
        }
        Ok(preset)
    }
}
