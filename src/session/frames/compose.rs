//! Decides what the next job must do, which is often nothing.

use super::{Delivery, InFlight};
use crate::{
    build::program::Program,
    diagnostics::fault::Activity,
    finding::Finding,
    hash::key,
    plan::{
        job::{Job, Op, Show},
        scope::Scope,
    },
    session::Session,
    worker::Command,
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// While frames run, a memory is summarised only this often.
const MEASURE_EVERY: Duration = Duration::from_millis(400);

/// The profiler drops the bounds checks once nothing has changed or strayed for this long.
const PROBATION: Duration = Duration::from_millis(500);

/// What the last job did.
#[derive(Default)]
pub(super) struct Last {
    /// The hashes of its steps that run in every frame, and of those that run once.
    steps: [u64; 2],
    show: Option<Show>,
    revision: u64,
    /// The engine holds the state from before that frame.
    checkpoint: bool,
    /// The hash of all that `@restart` watches.
    identity: u64,
    measured: Option<Instant>,
    /// When the first frame since a change began, and its canvas.
    steady: Option<(Instant, [usize; 2])>,
}

impl Session {
    /// Sends the job of the newest program that can have one.
    pub(super) fn compose(&mut self) {
        let Some(room) = self.room else { return };
        let obstacle = self.newest.clone().and_then(|newest| self.try_compose(&newest, room).err());
        if self.newest.is_none() || obstacle.is_some() {
            let fell_back = self.good.clone().is_some_and(|good| self.try_compose(&good, room).is_ok());
            if !fell_back {
                (self.frames.changed, self.frames.stirred, self.frames.moving) = (false, false, false);
            }
        }
        self.news |= obstacle != self.obstacle;
        self.obstacle = obstacle;
    }

    fn try_compose(&mut self, program: &Arc<Program>, room: [usize; 2]) -> Result<(), Finding> {
        let (plan, frames) = (&program.plan, &mut self.frames);
        let Some(device) = &self.device else { return Ok(()) };
        let scale = if plan.is_scalable() {
            self.scale.get()
        } else {
            self.scale.fixed.filter(|_| plan.canvas.is_none()).unwrap_or(1.0)
        };
        let room = room.map(|side| ((side as f32 * scale) as usize).min(crate::plan::MAX_SIDE));
        let scope = Scope::new(plan, device, &self.values, room).fitted();
        let mut scheduler = frames.scheduler.clone();
        let identity = if plan.restart { restart_identity(&scope, program)? } else { 0 };
        if plan.restart && identity != frames.last.identity {
            self.player.last = None;
            scheduler.reset();
        }

        let (advances, moment) = (self.player.advances(), self.player.next());
        let mut values = self.values.clone();
        values.extend(moment.pressed.iter().map(|name| (name.clone(), vec![1.into()])));
        let scope = Scope::new(plan, device, &values, scope.canvas).during(moment.clock, moment.controls);
        let state = plan.state();
        let stateful = !state.is_empty();
        // While paused, a change repeats the last frame from the state before it.
        let rewinds = !advances && stateful && frames.last.checkpoint;
        if rewinds {
            scheduler.rewind();
        }
        let steady = frames.last.steady.filter(|&(_, canvas)| !frames.changed && canvas == scope.canvas);
        let timed = self.profile.is_some() && self.player.playing && !program.code.draft;
        let trusted = timed && steady.is_some_and(|(since, _)| since.elapsed() > PROBATION);
        let code = if trusted { &program.code.unchecked() } else { &program.code };
        let frame = scheduler.frame(&scope, code)?;
        frames.last.steady = steady;
        let show = self.questions.show(&scope)?;
        if let Some(shape) = show.as_ref().map(Show::shape).filter(|&shape| frames.attached != Some(shape)) {
            self.news |= frames.wanted.replace(shape) != Some(shape);
            return Ok(());
        }

        let steps_of = |once: bool| {
            frame.steps.iter().filter(move |(pass, _)| plan.passes[*pass].once == once).map(|(_, step)| step)
        };
        let steps = [false, true].map(|once| key(steps_of(once).collect::<Vec<_>>()));
        let has_once = steps_of(true).next().is_some();
        let observed = self.player.playing && (self.profile.is_some() || self.calls.is_some());
        let looks = frames.curious || show != frames.last.show || program.revision != frames.last.revision;
        let runs = !frame.setup.is_empty()
            || steps[0] != frames.last.steps[0]
            || if rewinds { steps[1] != frames.last.steps[1] } else { has_once }
            || advances && (stateful || observed || self.player.stepping)
            || looks && self.questions.after.is_some();
        // A button or a movement lasts one frame, so another must follow.
        let fleeting = advances && (!moment.pressed.is_empty() || moment.controls.mouse_delta != [0.0; 2]);
        (frames.changed, frames.stirred, frames.curious, frames.wanted) = (false, fleeting, false, None);
        (frames.moving, frames.canvas, frames.scale) = (stateful || plan.is_timed(), scope.canvas, scale);
        let clock = moment.clock;
        if !runs && !looks {
            self.player.commit(moment);
            // The picture stands, and it is this program's and this scale's as much as the last one's.
            *frames.ready.as_mut().map_or(&mut frames.shown_scale, |ready| &mut ready.scale) = scale;
            self.good = Some(program.clone());
            return Ok(());
        }

        let continuous = self.player.playing && frames.moving;
        let measure = !continuous || frames.last.measured.is_none_or(|at| at.elapsed() > MEASURE_EVERY);
        let (questions, asked) = self.questions.ask(&scope, show.as_ref().map_or(scope.canvas, Show::size), measure);
        let mut looking = Some(show.clone().map(Op::Show).into_iter().chain(questions));
        let mut ops = Vec::new();
        let typical = runs && !has_once;
        if runs {
            let checkpoint = stateful && !self.player.playing;
            ops.extend(rewinds.then_some(Op::Rewind));
            ops.extend(frame.setup);
            if checkpoint || frames.last.checkpoint {
                let changing = plan.memories.iter().filter(|memory| {
                    checkpoint && (memory.usage.changes() || state.iter().any(|kept| kept.name == memory.name))
                });
                ops.push(Op::Checkpoint(changing.map(|memory| memory.name.clone()).collect()));
            }
            for (pass, step) in frame.steps {
                ops.extend(looking.take_if(|_| pass > self.questions.last_pass(&scope)).into_iter().flatten());
                ops.push(Op::Run(step));
            }
            (frames.scheduler, frames.last.steps, frames.last.checkpoint, frames.last.identity) =
                (scheduler, steps, checkpoint, identity);
            frames.last.steady.get_or_insert((Instant::now(), scope.canvas));
            frames.dispatched += 1;
        }
        ops.extend(looking.into_iter().flatten());

        // A frame that the window has not taken yet is out of date, and gives its slot back.
        frames.ready = None;
        let slot = if show.is_some() { 1 - frames.front } else { frames.front };
        (frames.last.show, frames.last.revision) = (show.clone(), program.revision);
        frames.last.measured = if measure { Some(Instant::now()) } else { frames.last.measured };
        frames.flight = Some(InFlight {
            program: program.clone(),
            frame: clock.frame,
            activities: ops.iter().map(Activity::from).collect(),
            delivery: Delivery { slot, show, revision: program.revision, draft: program.code.draft, scale },
            asked,
            typical,
            bare: code.checked.is_none(),
            ran: runs,
        });
        frames.started = Instant::now();
        let job = Job { ops, slot, profile: self.profile.is_some(), trace: self.calls.is_some() };
        frames.runner.iter().zip([job]).for_each(|(runner, job)| runner.send(Command::Run(job)));
        self.player.commit(moment);
        Ok(())
    }
}

/// Changes whenever an accumulated picture would be a mix of two.
fn restart_identity(scope: &Scope, program: &Program) -> Result<u64, Finding> {
    let plan = scope.plan;
    let values = (0..plan.parameters.len()).map(|index| scope.parameter(index)).collect::<Result<Vec<_>, _>>()?;
    let values: Vec<_> = values.into_iter().flatten().map(|number| number.real().to_bits()).collect();
    let memories: Vec<_> =
        (0..plan.memories.len()).map(|index| (scope.spec(index).ok(), plan.memories[index].contents.key())).collect();
    let code: Vec<_> = plan.passes.iter().map(|pass| pass.code).collect();
    Ok(key((code, &program.loaded.source.options, program.code.draft, values, memories, scope.canvas)))
}
