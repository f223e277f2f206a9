//! Signatures, annotations and a preset become passes, memory and parameters, as plain data.
//!
//! A [`Plan`] holds expressions, so one plan serves every canvas size and value. A [`scope::Scope`]
//! evaluates them for one frame, and a [`schedule::Scheduler`] turns that into a [`job::Job`].

pub mod binder;
mod built_ins;
pub mod contents;
pub mod display;
pub mod expr;
pub mod flow;
pub mod job;
pub mod memory;
pub mod number;
pub mod parameter;
pub mod pass;
pub mod pixels;
pub mod preset;
pub mod probe;
mod records;
pub mod reflection;
pub mod schedule;
pub mod scope;
mod seeding;
pub mod showing;
pub mod statistics;
pub mod step;
pub mod types;

use crate::finding::Span;
use display::Display;
use flow::Flow;
use memory::Memory;
use parameter::Parameter;
use pass::Pass;
use std::collections::BTreeSet;

/// The canvas of `render`, when nothing says otherwise.
pub const DEFAULT_CANVAS: [usize; 2] = [1280, 720];
/// The longest side of a canvas or a loaded picture.
pub const MAX_SIDE: usize = 16384;

/// What a kernel file asks to be run.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub parameters: Vec<Parameter>,
    pub memories: Vec<Memory>,
    /// In the order in which they run.
    pub passes: Vec<Pass>,
    pub display: Option<Display>,
    /// `None` lets the canvas follow the window.
    pub canvas: Option<[usize; 2]>,
    /// How one frame can affect the next.
    pub flow: Flow,
    /// Changes whenever any of the code does.
    pub code: u64,
    /// `@restart`.
    pub restart: bool,
    /// The names of the values, and the targets of the overrides, that were given and do not fit.
    pub unfit_values: BTreeSet<String>,
    pub unfit_overrides: BTreeSet<String>,
}

impl Plan {
    pub fn memory(&self, name: &str) -> Option<usize> {
        self.memories.iter().position(|memory| memory.name == name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// Where the kernel with this name is defined.
    pub fn place_of(&self, kernel: &str) -> Option<Span> {
        self.passes.iter().find(|pass| pass.name == kernel).map(|pass| pass.place.clone())
    }

    /// The names of the memories whose contents may depend on the frames that have run.
    pub fn changed_by_frames(&self) -> Vec<String> {
        let all = self.memories.iter().zip(&self.flow.changed_by_frames);
        all.filter(|(_, is_changed)| **is_changed).map(|(memory, _)| memory.name.clone()).collect()
    }

    /// Whether the canvas can change its size with nothing lost.
    pub fn is_scalable(&self) -> bool {
        let drawn = self.display.as_ref().is_some_and(|display| matches!(display.style, display::Style::Geometry(_)));
        self.canvas.is_none() && !drawn && !self.flow.feeds_back
    }
}
