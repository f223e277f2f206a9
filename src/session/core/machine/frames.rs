//! When a frame starts, and what its end changes.

use super::{Machine, Need};
use crate::{
    diagnostics::fault::Activity,
    engine::report::Report,
    finding::{Code, Finding},
    plan::{MAX_SIDE, Plan, job::Job},
    session::core::{
        message::{Effect, Frame, Now, WorkerId},
        next_job::{Dispatch, Next, Turn, Wish, next_job},
        programs::Revised,
        runner::{Flight, Halt, Offer, WorkerState},
    },
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// A still picture at a lowered scale is drawn in full after this long.
const REFINE_AFTER: Duration = Duration::from_millis(400);
/// How often a slow frame is looked at, to say what it is doing.
const WATCH_EVERY: Duration = Duration::from_millis(250);

impl Machine {
    /// When the next [tick](crate::session::core::message::Input::Tick) is due, given the time of the last step.
    pub fn deadline(&self, last_step: Instant) -> Option<Instant> {
        let Some(flight) = self.runner.flight() else { return self.next_turn() };
        let next_look = if last_step < flight.slow_at() { flight.slow_at() } else { last_step + WATCH_EVERY };
        Some(self.overdue_at().map_or(next_look, |overdue| overdue.min(next_look)))
    }

    pub(super) fn is_animated(&self) -> bool {
        self.player.is_playing() && self.schedule.is_moving
    }

    fn is_moving(&self, plan: &Plan) -> bool {
        let is_observed = self.viewport.times_passes || self.viewport.records_calls;
        plan.flow.is_timed || self.runner.engine.may_move(plan) || is_observed
    }

    /// Whether a frame that can wait may start.
    fn has_free_turn(&self) -> bool {
        self.runner.is_idle() && matches!(self.runner.offer, Offer::None) && !self.programs.needs_all_cores()
    }

    /// When time alone makes a frame due: the next of an animation, or a still picture at its full scale.
    fn next_turn(&self) -> Option<Instant> {
        let started = self.runner.started.filter(|_| self.has_free_turn())?;
        if self.is_animated() {
            return Some(started + self.schedule.min_interval);
        }
        self.scale.can_refine().then(|| started + self.runner.took + REFINE_AFTER)
    }

    pub(super) fn tend_frames(&mut self, now: Now) {
        self.watch_flight(now);
        let has_time_come = self.next_turn().is_some_and(|turn| turn <= now.time);
        let is_due = match self.schedule.need {
            Need::AtOnce => self.runner.is_idle() && self.clear_offer(),
            _ if self.is_animated() && self.runner.started.is_some() => has_time_come,
            Need::InTurn => self.has_free_turn(),
            Need::Nothing => {
                self.scale.is_refined |= has_time_come;
                has_time_come
            }
        };
        if is_due {
            self.start_frame(now.time);
        }
    }

    /// Returns whether no frame is on offer. One that is out of date gives its slot back, but never two in a
    /// row, or a slow kernel would show nothing while a slider is dragged.
    fn clear_offer(&mut self) -> bool {
        match &self.runner.offer {
            Offer::None => return true,
            Offer::Open(frame) if !self.runner.has_withdrawn_last_frame => {
                self.runner.offer = Offer::Withdrawing(frame.clone());
                self.effects.push(Effect::WithdrawFrame);
            }
            Offer::Open(_) | Offer::Withdrawing(_) => {}
        }
        false
    }

    /// Starts the job of the newest program that can have one.
    fn start_frame(&mut self, now: Instant) {
        self.schedule.need = Need::Nothing;
        self.schedule.is_moving = false;
        if let Some(newest) = self.programs.newest.clone() {
            self.obstacle = self.start_frame_of(newest, now).err();
            if self.obstacle.is_none() {
                return;
            }
        }
        if let Some(last_good) = self.programs.last_good.clone() {
            _ = self.start_frame_of(last_good, now);
        }
    }

    fn start_frame_of(&mut self, revised: Revised, now: Instant) -> Result<(), Finding> {
        let (Some(worker), Some(device), Some(room)) = (self.runner.id, &self.device, self.viewport.room) else {
            return Ok(());
        };
        let program = &*revised.program;
        let scale = self.scale.for_plan(&program.plan, self.viewport.demands_full_scale);
        let wish = Wish {
            program,
            device,
            values: &self.values.moved,
            viewport: &self.viewport,
            room: room.map(|side| ((side as f32 * scale) as usize).min(MAX_SIDE)),
            scale,
            origin: self.origin(revised.revision),
            now,
        };
        match next_job(&wish, &self.runner.engine, &self.player)? {
            Next::Surfaces(shape) => {
                self.runner.state = WorkerState::AwaitingSurfaces(shape);
                self.effects.push(Effect::RequestSurfaces(worker, shape));
            }
            Next::Turn(turn) => self.take_turn(*turn, revised, scale, worker, now),
        }
        Ok(())
    }

    fn take_turn(&mut self, turn: Turn, program: Revised, scale: f32, worker: WorkerId, now: Instant) {
        let Turn { engine, player, canvas, is_fleeting, work } = turn;
        self.runner.engine = engine;
        self.player = player;
        self.observations.canvas = canvas;
        self.observations.scale = scale;
        self.schedule.is_moving = self.is_moving(&program.program.plan);
        // An animation goes by its own pace even where a turn has found nothing to do.
        self.runner.started = Some(now);
        let Some(work) = work else { return };
        if is_fleeting {
            self.schedule.need = Need::InTurn;
        }
        if work.dispatch != Dispatch::Nothing {
            self.observations.dispatched += 1;
        }
        let frame = Frame {
            worker,
            slot: self.runner.slot_for(work.show.is_some()),
            show: work.show,
            number: self.player.clock().frame,
            origin: self.origin(program.revision),
            is_draft: program.program.code.draft,
            is_continued: work.is_continued,
            scale,
        };
        let activities = work.ops.iter().map(Activity::from).collect();
        let job = Job {
            ops: work.ops,
            slot: frame.slot,
            profile: self.viewport.times_passes,
            trace: self.viewport.records_calls,
        };
        let flight = Flight {
            program,
            frame,
            activities,
            asked: work.asked,
            dispatch: work.dispatch,
            canvas,
            started: now,
            patient_since: now,
        };
        self.runner.state = WorkerState::Running(Box::new(flight));
        self.effects.push(Effect::Run(job));
    }

    pub(super) fn note_surfaces_attached(&mut self) {
        if let WorkerState::AwaitingSurfaces(shape) = self.runner.state {
            self.runner.engine.attach(shape);
            self.runner.state = WorkerState::Idle;
            self.schedule.need = Need::AtOnce;
        }
    }

    pub(super) fn note_surfaces_refused(&mut self, why: &str) {
        let finding = Finding::error(Code::Output, format!("the canvas cannot be made: {why}"));
        self.runner.state = WorkerState::Halted(Halt { finding, faulted_revision: None });
        // A change that has come meanwhile may need another canvas.
        if self.schedule.need == Need::AtOnce {
            self.runner.resume();
        }
    }

    pub(super) fn land(&mut self, report: Report, now: Now) {
        let Some(flight) = self.runner.take_flight() else { return };
        self.has_lost_idle_worker = false;
        if !self.is_of_open_project(&flight) {
            return self.runner.engine.forget_picture();
        }
        if flight.dispatch != Dispatch::Nothing {
            self.runner.took = now.time - flight.started;
            self.observations.calls = report.calls.as_slice().into();
        }
        if let Some(digest) = report.digest {
            self.runner.engine.note_digest(digest);
            self.schedule.is_moving = self.is_moving(&flight.program.program.plan);
        }
        self.learn_timings(&flight, &report);
        let Flight { program, frame, asked, .. } = *flight;
        Arc::make_mut(&mut self.observations.answers).update(asked, report.readings, &program.program.plan.memories);
        self.programs.last_good = Some(program);
        self.runner.offer = Offer::Open(frame.clone());
        self.effects.push(Effect::OfferFrame(frame));
    }

    /// A job cannot be called back, so one can outlast its project.
    pub(super) fn is_of_open_project(&self, flight: &Flight) -> bool {
        flight.frame.origin.project == self.programs.project_number
    }

    fn learn_timings(&mut self, flight: &Flight, report: &Report) {
        let Dispatch::Ordinary { has_bounds_checks } = flight.dispatch else { return };
        let program = &flight.program.program;
        // A GPU's drafts are many times slower than its finals.
        let is_gpu = self.device.as_ref().is_some_and(|device| device.gpu);
        if program.plan.is_scalable() && !(program.code.draft && is_gpu) {
            self.scale.observe(flight.frame.scale, report.busy);
        }
        if let Some(profile) = &mut self.observations.profile
            && !(program.code.draft || has_bounds_checks || report.timings.is_empty())
        {
            Arc::make_mut(profile).add(program.code.binary.key, flight.canvas, &report.timings);
        }
    }
}
