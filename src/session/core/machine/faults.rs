//! What happens when a frame fails or hangs, or a worker dies.

use super::{Machine, Need};
use crate::{
    diagnostics::fault::{Activity, Fault},
    finding::{Code, Finding},
    session::core::{
        message::{Effect, Now},
        runner::{Flight, Halt, Runner, WorkerState},
        snapshot::SlowFrame,
    },
};
use std::time::Instant;

impl Machine {
    /// When the running frame is to be ended for the sake of a change.
    pub(super) fn overdue_at(&self) -> Option<Instant> {
        let can_be_ended = self.schedule.need == Need::AtOnce && !self.runner.is_local;
        self.runner.flight().filter(|_| can_be_ended).map(|flight| flight.overdue_at(self.runner.took))
    }

    pub(super) fn watch_flight(&mut self, now: Now) {
        let WorkerState::Running(flight) = &mut self.runner.state else { return };
        let slow = SlowFrame { activity: flight.activity(now.op), started: flight.started };
        if matches!(slow.activity, Activity::Making(_)) {
            flight.patient_since = now.time;
        }
        if self.overdue_at().is_some_and(|overdue| overdue <= now.time) {
            self.restart_worker();
            let ran = slow.describe("had", now.time);
            self.notify(format!("{ran}, so it was ended. That is a reset: time and memory start again."));
        }
    }

    pub(super) fn stop(&mut self, now: Now) {
        if let Some(flight) = self.runner.flight().filter(|_| !self.runner.is_local) {
            self.fail(&Fault::Stopped(now.time - flight.started), now);
        }
    }

    pub(super) fn fail(&mut self, fault: &Fault, now: Now) {
        let Some(flight) = self.runner.take_flight() else { return self.replace_idle_worker(fault) };
        let was_local = self.runner.is_local;
        if matches!(fault, Fault::Stray(_)) {
            // The engine is sound, but the work-items that were ended have left its memory half done.
            self.runner.engine.reset();
            self.player.reset();
        } else {
            self.restart_worker();
        }
        if *fault == Fault::CacheDeleted {
            self.notify_of_restart(fault);
            self.note_change();
        } else if self.is_of_open_project(&flight) && !self.replaces_refused_binary(&flight, fault, now) {
            self.blame(&flight, fault, now);
        }
        if was_local && !self.runner.is_local {
            self.notify("The engine has moved to a worker process, over the copy link.");
        }
    }

    /// A driver may refuse a binary that an earlier version of it has made, or crash on it.
    fn replaces_refused_binary(&mut self, flight: &Flight, fault: &Fault, now: Now) -> bool {
        let is_refusal = flight.activity(now.op) == Activity::Loading && !matches!(fault, Fault::Stopped(_));
        let is_replaced = is_refusal && self.programs.replace_refused(flight.program.program.code.binary.key);
        if is_replaced {
            self.notify("The driver has refused a binary from the cache, so that is built anew. That is a reset.");
        }
        is_replaced
    }

    /// Halts the frames, unless a change has come that may have mended the fault.
    fn blame(&mut self, flight: &Flight, fault: &Fault, now: Now) {
        let (program, revision) = (&flight.program.program, flight.program.revision);
        let finding = program.explain(fault, &flight.activity(now.op), flight.frame.number);
        log::info!("{finding}");
        if program.code.draft {
            self.effects.push(Effect::SkipDrafts);
        }
        // A draft may fail where its final would not. But a GPU's fault is costly, and is the code's own.
        let has_faulted_gpu = fault.is_in_kernel() && self.device.as_ref().is_some_and(|device| device.gpu);
        let is_changed = self.schedule.need == Need::AtOnce && !(has_faulted_gpu && revision == self.programs.revision);
        if is_changed && !matches!(fault, Fault::Stopped(_)) {
            return self.notify(format!("{}. That is a reset.", finding.message));
        }
        let faulted_revision = (has_faulted_gpu || !program.code.draft).then_some(revision);
        self.runner.state = WorkerState::Halted(Halt { finding, faulted_revision });
    }

    fn replace_idle_worker(&mut self, fault: &Fault) {
        if std::mem::replace(&mut self.has_lost_idle_worker, true) {
            return self.give_up_on_workers(fault);
        }
        let state = std::mem::take(&mut self.runner.state);
        self.restart_worker();
        self.notify_of_restart(fault);
        // What has halted the frames is still so.
        if matches!(state, WorkerState::Halted(_)) {
            self.runner.state = state;
        }
    }

    fn notify_of_restart(&mut self, fault: &Fault) {
        self.notify(format!("The engine was started again, since {fault}. That is a reset."));
    }

    /// A new worker has no memory, so this is a reset.
    fn restart_worker(&mut self) {
        self.runner = Runner::default();
        self.player.reset();
        self.need_frame(Need::InTurn);
        self.effects.extend(self.device.clone().map(Effect::RestartWorker));
    }

    pub(super) fn give_up_on_workers(&mut self, fault: &Fault) {
        let message = format!("the engine cannot be started: {fault}. Choose a device to try again");
        self.runner = Runner { state: WorkerState::Lost(Finding::error(Code::Driver, message)), ..Runner::default() };
        self.effects.push(Effect::EndWorker);
    }
}
