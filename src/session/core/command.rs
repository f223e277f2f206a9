//! What the window can ask of a session.

use super::{inspection::Questions, values::MovedValues};
use crate::{
    build::{order::Focus, project::Project},
    plan::{number::Number, preset::Override, scope::Controls},
};
use std::{path::PathBuf, sync::Arc};

#[derive(Clone, Debug)]
pub enum Command {
    /// Leaves the present project, and starts another from its first frame. The command line wins over `moved_values`.
    Open {
        project: Box<Project>,
        moved_values: MovedValues,
    },
    /// Goes on with the same kernels from other files.
    Retarget(Box<Project>),
    /// Overrides a file with an editor's text, or with `None` goes back to the disk's.
    SetBuffer {
        path: PathBuf,
        text: Option<Arc<str>>,
    },
    AddOverride(Override),
    /// Takes back the added overrides, and those of `--annotate`.
    ClearOverrides,
    /// The open preset now holds all settings and moved values, so they can go.
    PresetSaved,
    /// Moves a parameter, or with `None` puts it back.
    SetValue {
        name: String,
        numbers: Option<Vec<Number>>,
    },
    /// Makes a `@button` 1 for the next frame.
    Press(String),
    SetPlaying(bool),
    Step,
    /// Zeroes `time` and `frame`, refills memory and reruns `@once`.
    Reset,
    /// Ends the frame in flight, unless it runs in the window's own process.
    Stop,
    /// Lets only one work-item print, or with `None` all.
    SetFocus(Option<Focus>),
    /// `None` lowers the render scale by itself for slow kernels.
    SetRenderScale(Option<f32>),
    SetViewport(Box<Viewport>),
    /// Lets frames come as fast as they are taken.
    Uncap,
}

/// What one frame of the window has found out by being laid out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Viewport {
    /// The pixels that the window has for the canvas. No frame runs before that is known.
    pub room: Option<[usize; 2]>,
    pub controls: Controls,
    pub questions: Questions,
    pub times_passes: bool,
    pub records_calls: bool,
    /// Frames are drawn at the full scale however slow that is, as for a screenshot.
    pub demands_full_scale: bool,
}
