//! What changed files and the build thread's answers change.

use super::Machine;
use crate::{
    build::{
        prepare::{Prepared, Progress},
        program::Program,
        service::BuildNews,
    },
    plan::{
        job::Binary,
        scope::{Scope, Values},
    },
    session::core::{message::Effect, programs::Stage, runner::WorkerState},
};
use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

impl Machine {
    pub(super) fn note_changed_files(&mut self, files: &BTreeSet<PathBuf>) {
        self.disk_changes += 1;
        self.programs.note_changed_files();
        let project = &self.programs.project;
        if project.is_preset() && files.contains(&project.target) {
            Arc::make_mut(&mut self.values).note_preset_written();
        }
    }

    pub(super) fn take_build_news(&mut self, news: BuildNews) {
        match news {
            BuildNews::Progress(Progress::Found(found)) => {
                self.programs.take_loaded(self.programs.loaded.clone().unwrap_or(found))
            }
            BuildNews::Progress(Progress::Loaded(loaded)) => self.programs.take_loaded(loaded),
            BuildNews::Progress(Progress::Early(prepared)) => {
                self.adopt(prepared);
                self.programs.note_compiling(false);
            }
            BuildNews::Compiling { needs_all_cores } => self.programs.note_compiling(needs_all_cores),
            BuildNews::Final(prepared) => {
                self.adopt(prepared);
                self.programs.stage = Stage::Built;
            }
            BuildNews::NumberDraft(binary) => self.unpack(binary),
            BuildNews::Idle => self.programs.stage = Stage::Settled,
        }
    }

    fn adopt(&mut self, prepared: Prepared) {
        let revision = self.programs.revision;
        let goes_on = match &prepared.program {
            Some(program) => {
                self.bring_values_to(program);
                !matches!(&self.runner.state, WorkerState::Halted(halt) if halt.faulted_revision == Some(revision))
            }
            None => {
                self.obstacle = None;
                self.has_halted_on_unproven_program()
            }
        };
        self.programs.take_prepared(prepared);
        if goes_on {
            self.note_change();
        }
    }

    /// Then the last good program may run again, once the newest has been replaced by errors.
    fn has_halted_on_unproven_program(&self) -> bool {
        let (Some(newest), Some(last_good)) = (&self.programs.newest, &self.programs.last_good) else { return false };
        self.runner.stoppage().is_some() && newest.program.code.binary.key != last_good.program.code.binary.key
    }

    fn bring_values_to(&mut self, new: &Program) {
        let values = Arc::make_mut(&mut self.values);
        if let Some((old, device)) = self.programs.current().zip(self.device.as_ref()) {
            let unmoved = Values::new();
            let scope = Scope::new(&new.plan, device, &unmoved, new.plan.canvas.unwrap_or(self.observations.canvas));
            return values.follow(old, new, self.programs.revision, &scope);
        }
        let restored = values.restore(new, &self.programs.project.settings.values);
        if !restored.is_empty() {
            self.notify(format!("The values that you moved are back: `{}`.", restored.join("`, `")));
        }
    }

    /// PoCL writes a binary out to the worker's own folder when it loads it. That is done before a number edit needs it.
    fn unpack(&mut self, binary: Arc<Binary>) {
        let is_pocl = self.device.as_ref().is_some_and(|device| device.is_pocl());
        if is_pocl && self.runner.id.is_some() && self.runner.unpacked != Some(binary.key) {
            self.runner.unpacked = Some(binary.key);
            self.effects.push(Effect::Unpack(binary));
        }
    }
}
