//! A source, its build and its plan: all that a frame needs.

use super::{compiler::Build, project::Loaded};
use crate::{
    diagnostics::{
        self,
        fault::{Activity, Fault},
    },
    finding::Finding,
    plan::{Plan, binder::Planned, contents::Inputs, schedule::Executable},
    source::rewrite::Lifted,
};
use std::{path::PathBuf, sync::Arc};

#[derive(Debug)]
pub struct Program {
    pub loaded: Arc<Loaded>,
    pub plan: Plan,
    pub code: Executable,
    /// Counts the readings of the project's files.
    pub revision: u64,
}

/// What came of putting a program together.
pub struct Assembly {
    /// `None` where a finding forbids running it.
    pub program: Option<Program>,
    pub findings: Vec<Finding>,
    /// Arguments that nothing can be passed to.
    pub unbound: Vec<Finding>,
}

impl Program {
    /// `lifted` is given for a draft's build.
    pub fn assemble(
        loaded: &Arc<Loaded>,
        build: &Build,
        lifted: Option<&Lifted>,
        revision: u64,
        inputs: &mut dyn Inputs,
    ) -> Assembly {
        let source = &loaded.source;
        let log = if lifted.is_none() && build.describes(source) { &build.log } else { "" };
        let mut findings = diagnostics::of_build(source, &build.reflection.layouts.live, log, build.failure.as_ref());
        if findings.iter().any(Finding::is_error) {
            return Assembly { program: None, findings: diagnostics::most_pressing(findings), unbound: Vec::new() };
        }
        let planned = Planned::of(source, &build.reflection, &loaded.preset.settings, inputs);
        let can_run = planned.can_run();
        findings.extend(planned.findings.into_iter().chain(planned.ignored));
        let findings = diagnostics::most_pressing(findings);
        let code = Executable {
            binary: build.binary.clone(),
            checked: build.checked.clone(),
            literals: lifted.map(|lifted| lifted.literals.clone()),
            draft: lifted.is_some(),
            borrowed: None,
        };
        let program = can_run.then(|| Self { loaded: loaded.clone(), plan: planned.plan, code, revision });
        Assembly { program, findings, unbound: planned.unbound }
    }

    /// Every file that it was made from.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let loaded = self.plan.memories.iter().filter_map(|memory| memory.file.clone());
        let sources = self.loaded.source.files.iter().map(|file| file.path.clone());
        sources.chain([self.loaded.target.clone()]).chain(loaded).collect()
    }

    /// The finding for a fault that came during `activity` in `frame`.
    pub fn explain(&self, fault: &Fault, activity: &Activity, frame: u64) -> Finding {
        let (finding, source) = (fault.in_frame(activity, frame, &self.plan), &self.loaded.source);
        // A draft borrows kernels from the build of another text.
        let token = if let Fault::Stray(stray) = fault { stray.token.filter(|_| !self.code.draft) } else { None };
        match token.and_then(|token| source.tokens.get(token)) {
            Some(token) => finding.at(source.place(token.start)),
            None => finding,
        }
    }
}
