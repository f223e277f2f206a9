//! All that the window draws from. It never changes, so nobody needs a lock to look at it.

use super::{
    inspection::Answers,
    profile::Profile,
    values::{MovedValues, ParameterValues},
};
use crate::{
    build::{
        order::Focus,
        program::Program,
        project::{Loaded, Project},
    },
    diagnostics::fault::Activity,
    finding::Finding,
    plan::{
        preset::Given,
        reflection::Device,
        scope::{Clock, Scope},
    },
    trace::Call,
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// What the picture is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// Nothing has run.
    NoBuild,
    Building,
    Draft,
    /// The final is built, and its frame for the present values is still to come.
    Updating,
    /// What `render` gives for the same text, values and frame.
    Final,
    /// The final, on memory that frames with other text or values may have left their mark on.
    Continued,
    /// The final, without some settings that are in error.
    WithErrors,
    /// The newest text cannot run, so an older one does.
    LastGood,
    Stopped,
}

/// A frame that is taking long.
#[derive(Clone, Debug, PartialEq)]
pub struct SlowFrame {
    pub activity: Activity,
    pub started: Instant,
}

#[derive(Clone)]
pub struct Snapshot {
    pub project: Arc<Project>,
    /// Counts the projects that have been opened.
    pub project_number: u64,
    /// The last revision whose files have been read.
    pub revision: u64,
    /// Counts the changes of watched files.
    pub disk_changes: u64,
    pub loaded: Option<Arc<Loaded>>,
    pub device: Option<Arc<Device>>,
    /// The engine runs in the window's process.
    pub is_local: bool,

    pub status: Status,
    /// Since when the newest text's final build has been awaited.
    pub building_since: Option<Instant>,
    /// All edits have been read and built, and no compiler is at work.
    pub is_settled: bool,
    /// Everything that is wrong, errors first.
    pub findings: Vec<Finding>,
    /// That of them which has stopped the frames.
    pub stoppage: Option<Finding>,
    /// A fault or the present values keep the newest program from its next frame.
    pub is_hindered: bool,
    /// The driver's whole log, of the newest final build.
    pub log: Arc<str>,

    /// The program whose parameters and passes the panels show.
    pub program: Option<Arc<Program>>,
    /// That is a program of the newest text.
    pub has_newest_program: bool,
    /// The last program that has finished a frame.
    pub running: Option<Arc<Program>>,
    pub values: Arc<ParameterValues>,
    pub focus: Option<Focus>,

    pub is_playing: bool,
    /// That of the last frame, as are the canvas and the render scale.
    pub clock: Clock,
    pub canvas: [usize; 2],
    pub scale: f32,
    /// The render scale that the user has chosen.
    pub fixed_scale: Option<f32>,
    /// No frame is due, running or waiting to be taken.
    pub is_still: bool,
    pub slow_frame: Option<SlowFrame>,
    /// How long the last frame took, from the session to the engine and back.
    pub frame_time: Duration,
    /// How many jobs have dispatched kernels.
    pub dispatched: u64,

    pub answers: Arc<Answers>,
    /// `Some` while the passes are timed.
    pub profile: Option<Arc<Profile>>,
    /// Those of the last frame, while they are recorded.
    pub calls: Arc<[Call]>,
}

impl SlowFrame {
    /// Such as "`blur` has run for 1.5 s".
    pub fn describe(&self, verb: &str, now: Instant) -> String {
        let subject = match &self.activity {
            Activity::Running(kernel) => format!("`{kernel}`"),
            Activity::Making(memory) => format!("The filling of `{memory}`"),
            _ => "The engine".into(),
        };
        format!("{subject} {verb} run for {:.1} s", (now - self.started).as_secs_f32())
    }
}

impl Snapshot {
    /// Whether the final build of the newest text is done.
    pub fn is_built(&self) -> bool {
        self.device.is_some() && self.building_since.is_none()
    }

    /// `program` with the present values, on the canvas and at the time of the last frame.
    pub fn scope<'a>(&'a self, program: &'a Program) -> Option<Scope<'a>> {
        let canvas = program.plan.canvas.unwrap_or(self.canvas);
        let scope = Scope::new(&program.plan, self.device.as_ref()?, &self.values.moved, canvas);
        Some(scope.during(self.clock, Default::default()))
    }

    pub fn is_moved(&self, name: &str) -> bool {
        self.values.moved.contains_key(name)
    }

    pub fn values_to_keep(&self) -> MovedValues {
        self.values.to_keep(self.program.as_deref())
    }

    /// The project with the moved values among its settings, to save, export or record.
    pub fn project_with_values(&self) -> Project {
        let mut project = Project::clone(&self.project);
        let Some(scope) = self.program.as_ref().and_then(|program| self.scope(program)) else { return project };
        for (index, parameter) in scope.plan.parameters.iter().enumerate() {
            let name = &parameter.name;
            let is_set = self.project.settings.values.contains_key(name) && !scope.plan.unfit_values.contains(name);
            if (is_set || self.is_moved(name))
                && let Ok(numbers) = scope.parameter(index)
            {
                project.settings.values.insert(name.clone(), Given::of(parameter, &numbers));
            }
        }
        project
    }

    /// The same, with the canvas's present size too.
    pub fn project_as_shown(&self) -> Project {
        let mut project = self.project_with_values();
        let scope = self.program.as_ref().and_then(|program| self.scope(program));
        project.settings.size = scope.map(|scope| scope.canvas);
        project
    }
}
