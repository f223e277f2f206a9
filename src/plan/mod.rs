//! Signatures, annotations and a preset become passes, memory and parameters, as plain data.
//!
//! A [`Plan`] holds expressions, so one plan serves every canvas size and value. A [`Scope`]
//! evaluates them for one frame, and a [`schedule::Scheduler`] turns that into a [`job::Job`].

mod binder;
pub mod contents;
pub mod display;
pub mod expr;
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
mod scope;
pub mod statistics;
pub mod types;
mod value;

pub use scope::{Clock, Controls, Extent, Scope, Values};

use crate::{
    diagnostics::Diagnostic,
    source::{Place, Source},
};
use contents::Inputs;
use display::Display;
use expr::Variable;
use memory::Memory;
use parameter::Parameter;
use pass::Pass;
use preset::Settings;
use reflection::Reflection;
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
    /// `@restart`.
    pub restart: bool,
    /// The names of the values, and the targets of the overrides, that were given and do not fit.
    pub unfit_values: BTreeSet<String>,
    pub unfit_overrides: BTreeSet<String>,
}

/// A plan, and all that is wrong with it.
#[derive(Debug, Default)]
pub struct Planned {
    pub plan: Plan,
    /// Findings in annotations. With an error among them, the plan must not run.
    pub findings: Vec<Diagnostic>,
    /// Errors in a preset's or `--set`'s names and values. The plan leaves those out.
    pub ignored: Vec<Diagnostic>,
    /// Arguments that nothing can be passed to. The plan must not run.
    pub unbound: Vec<Diagnostic>,
}

impl Planned {
    pub fn of(source: &Source, reflection: &Reflection, settings: &Settings, inputs: &mut dyn Inputs) -> Self {
        binder::Binder::new(source, reflection, settings).plan(inputs)
    }

    pub fn can_run(&self) -> bool {
        self.unbound.is_empty() && !self.findings.iter().any(Diagnostic::is_error)
    }
}

impl Plan {
    pub fn memory(&self, name: &str) -> Option<usize> {
        self.memories.iter().position(|memory| memory.name == name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// Where the kernel with this name is defined.
    pub fn place_of(&self, kernel: &str) -> Option<Place> {
        self.passes.iter().find(|pass| pass.name == kernel).map(|pass| pass.place.clone())
    }

    fn mentions(&self, wanted: impl Fn(Variable) -> bool) -> bool {
        self.passes.iter().any(|pass| !pass.once && pass.mentions(&wanted))
    }

    /// Whether the clock reaches a kernel.
    pub fn is_timed(&self) -> bool {
        self.mentions(|variable| matches!(variable, Variable::Time | Variable::Dt | Variable::Frame))
    }

    /// Whether the mouse reaches a kernel.
    pub fn takes_mouse(&self) -> bool {
        self.mentions(|variable| matches!(variable, Variable::Mouse(_) | Variable::MouseDelta(_)))
    }

    pub fn takes_keys(&self) -> bool {
        self.passes.iter().flat_map(|pass| &pass.arguments).any(|binding| matches!(binding, pass::Binding::Keys))
    }

    /// Whether the canvas can change its size with nothing lost.
    pub fn is_scalable(&self) -> bool {
        let drawn = self.display.as_ref().is_some_and(|display| matches!(display.style, display::Style::Geometry(_)));
        self.canvas.is_none() && !drawn && self.state().is_empty()
    }

    /// The memory through which one frame affects the next.
    pub fn state(&self) -> Vec<&Memory> {
        let every_frame = || self.passes.iter().filter(|pass| !pass.once);
        let carries = |&(index, _): &(usize, &Memory)| {
            let swapped = every_frame().flat_map(|pass| &pass.swaps).any(|pair| pair.contains(&index));
            let mut uses = every_frame().flat_map(|pass| pass.memories()).filter(|&(memory, _)| memory == index);
            let changed = uses.clone().any(|(_, usage)| usage.changes());
            let first = uses.find(|(_, usage)| usage.read || usage.changes());
            swapped || changed && first.is_some_and(|(_, usage)| usage.read)
        };
        self.memories.iter().enumerate().filter(carries).map(|(_, memory)| memory).collect()
    }
}
