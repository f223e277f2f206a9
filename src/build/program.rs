//! A source, its build and its plan: all that a frame needs.

use super::project::Loaded;
use crate::{
    diagnostics::fault::{Activity, Fault},
    finding::Finding,
    plan::{Plan, schedule::Executable},
};
use std::{path::PathBuf, sync::Arc};

#[derive(Clone, Debug)]
pub struct Program {
    pub loaded: Arc<Loaded>,
    pub plan: Plan,
    pub code: Executable,
}

impl Program {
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
