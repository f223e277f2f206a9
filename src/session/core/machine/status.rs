//! What the machine tells the window.

use super::{Machine, Need};
use crate::{
    finding::Finding,
    session::core::{
        message::Now,
        programs::Stage,
        runner::{Offer, WorkerState},
        snapshot::{SlowFrame, Snapshot, Status},
    },
};

impl Machine {
    pub fn snapshot(&self, now: Now) -> Snapshot {
        let Self { programs, runner, observations, .. } = self;
        let hindrances = runner.stoppage().into_iter().chain(&self.obstacle);
        let is_read = !programs.has_unread_edits();
        let slow_flight = runner.flight().filter(|flight| flight.slow_at() <= now.time);
        let is_working = matches!(runner.state, WorkerState::Running(_) | WorkerState::AwaitingSurfaces(_));
        let is_due = self.schedule.need != Need::Nothing || self.is_animated();
        Snapshot {
            project: programs.project.clone(),
            project_number: programs.project_number,
            revision: programs.read_revision,
            disk_changes: self.disk_changes,
            loaded: programs.loaded.clone(),
            device: self.device.clone(),
            is_local: runner.is_local,
            status: self.status(),
            building_since: programs.building_since().filter(|_| self.device.is_some()),
            is_settled: programs.stage == Stage::Settled,
            findings: hindrances.clone().chain(&*programs.findings).cloned().collect(),
            stoppage: runner.stoppage().cloned(),
            is_hindered: hindrances.count() > 0,
            log: programs.log.clone(),
            program: programs.current().cloned(),
            has_newest_program: is_read
                && programs.newest.as_ref().is_some_and(|newest| newest.revision == programs.revision),
            running: programs.last_good.as_ref().map(|revised| revised.program.clone()),
            values: self.values.clone(),
            focus: programs.focus,
            is_playing: self.player.is_playing(),
            clock: self.player.clock(),
            canvas: observations.canvas,
            scale: observations.scale,
            fixed_scale: self.scale.fixed,
            is_still: !is_working && !is_due && matches!(runner.offer, Offer::None),
            slow_frame: slow_flight
                .map(|flight| SlowFrame { activity: flight.activity(now.op), started: flight.started }),
            frame_time: runner.took,
            dispatched: observations.dispatched,
            answers: observations.answers.clone(),
            profile: observations.profile.clone(),
            calls: observations.calls.clone(),
        }
    }

    fn status(&self) -> Status {
        let programs = &self.programs;
        let newest = self.origin(programs.revision);
        let shown = self.runner.shown.as_ref().filter(|frame| frame.origin.revision == newest.revision);
        let shows_draft = shown.is_some_and(|frame| frame.is_draft) && !programs.has_unread_edits();
        if self.device.is_none() {
            return Status::NoBuild;
        }
        // Edits only stay unread while a reading is under way.
        if programs.building_since().is_some() {
            return if shows_draft && self.runner.stoppage().is_none() { Status::Draft } else { Status::Building };
        }
        if self.runner.stoppage().is_some() {
            return Status::Stopped;
        }
        if programs.newest.is_none() || self.obstacle.is_some() {
            return if programs.last_good.is_some() { Status::LastGood } else { Status::NoBuild };
        }
        match shown.filter(|frame| frame.origin == newest) {
            None if shows_draft => Status::Draft,
            None => Status::Updating,
            Some(_) if programs.findings.iter().any(Finding::is_error) => Status::WithErrors,
            Some(frame) if frame.is_continued => Status::Continued,
            Some(_) => Status::Final,
        }
    }
}
