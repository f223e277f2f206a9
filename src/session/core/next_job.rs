//! What the next job must do, which is often nothing. It is a pure function of what is wanted and what the engine holds.

use super::{
    command::Viewport,
    inspection::{Asked, Questions},
    message::Origin,
    player::{Mode, Moment, Player},
};
use crate::{
    build::program::Program,
    finding::Finding,
    hash::key,
    plan::{
        Plan,
        job::{Op, Shape, Show},
        reflection::Device,
        schedule::{self, Executable, Scheduler},
        scope::{Scope, Values},
    },
};
use std::time::{Duration, Instant};

/// While frames run, a memory is summarised only this often.
const MEASURE_EVERY: Duration = Duration::from_millis(400);
/// The profiler drops the bounds checks once nothing has changed or strayed for this long.
const PROBATION: Duration = Duration::from_millis(500);
/// A digest reads all memory back, so it waits until a slider has rested for this many frames.
const FRAMES_BEFORE_DIGEST: u8 = 4;

/// The picture that the window wants.
pub struct Wish<'a> {
    pub program: &'a Program,
    pub device: &'a Device,
    pub values: &'a Values,
    pub viewport: &'a Viewport,
    /// The window's room at the render scale.
    pub room: [usize; 2],
    pub scale: f32,
    pub origin: Origin,
    pub now: Instant,
}

/// What a worker's engine holds, once all jobs so far have run.
#[derive(Clone, Default)]
pub struct EngineState {
    scheduler: Scheduler,
    /// The shape of its surfaces.
    attached: Option<Shape>,
    /// `None` where no frame has run since the last reset.
    last_run: Option<LastRun>,
    /// It has a copy of the memory from before that frame.
    has_checkpoint: bool,
    last_look: Option<Look>,
    measured_at: Option<Instant>,
}

#[derive(Clone, Copy)]
struct LastRun {
    recipe: Recipe,
    canvas: [usize; 2],
    /// The key of the binary, and of the clock, the controls and the buttons as far as the plan takes them.
    inputs: u64,
    /// Memory may hold something of frames with another recipe.
    is_continued: bool,
    /// No final build has run since the last reset.
    only_drafts: bool,
    /// When the first frame with this recipe began.
    since: Instant,
    rest: Rest,
}

/// The search for proof that feedback has come to rest: a frame that leaves memory as it has found it.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    /// This many frames have run with the same recipe and inputs.
    Waiting(u8),
    /// The last frame has left memory with this digest.
    Comparing(u64),
    Proved,
    Moving,
}

/// All that must be the same for two frames to be what one `render` would give.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    key: u64,
    is_draft: bool,
}

/// What the window was last given, beside the memory's contents.
#[derive(Clone, PartialEq)]
struct Look {
    show: Option<Show>,
    questions: Questions,
    origin: Origin,
    scale: f32,
}

pub enum Next {
    /// Nothing can be done before the surfaces have this shape.
    Surfaces(Shape),
    Turn(Box<Turn>),
}

/// The states after a frame's turn, and the job that leads there.
pub struct Turn {
    pub engine: EngineState,
    pub player: Player,
    pub canvas: [usize; 2],
    /// Another frame must follow, if only to take a button or a movement back.
    pub is_fleeting: bool,
    /// `None` where the window has this picture already.
    pub work: Option<Work>,
}

pub struct Work {
    pub ops: Vec<Op>,
    pub show: Option<Show>,
    pub asked: Asked,
    pub dispatch: Dispatch,
    pub is_continued: bool,
}

/// Which kernels a job runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Dispatch {
    /// It only looks at memory.
    Nothing,
    /// A `@once` too, so its time says little.
    WithOnce,
    Ordinary {
        has_bounds_checks: bool,
    },
}

impl EngineState {
    /// Makes the next frame start from fresh memory.
    pub fn reset(&mut self) {
        self.scheduler.reset();
        self.last_run = None;
    }

    pub fn attach(&mut self, shape: Shape) {
        self.attached = Some(shape);
        self.forget_picture();
    }

    /// Whether the next frame may differ from the last, though it is given the same.
    pub fn may_move(&self, plan: &Plan) -> bool {
        plan.flow.feeds_back && self.last_run.is_none_or(|last| last.rest != Rest::Proved)
    }

    /// Whether a change goes on from the memory that is there. Otherwise it starts from refilled memory.
    fn keeps_memory(&self, plan: &Plan) -> bool {
        plan.flow.carries_over || self.scheduler.holds_frozen_simulation(plan)
    }

    /// Then frame 0 must come again, since many kernels seed their state in it.
    fn loses_simulation_to_resize(&self, last: &LastRun, scope: &Scope) -> Result<bool, Finding> {
        Ok(last.canvas != scope.canvas && scope.plan.flow.feeds_back && !self.scheduler.keeps_any_state(scope)?)
    }

    /// Takes the digest of what the last frame has left.
    pub fn note_digest(&mut self, digest: u64) {
        let Some(last) = &mut self.last_run else { return };
        last.rest = match last.rest {
            Rest::Comparing(before) if before == digest => Rest::Proved,
            Rest::Comparing(_) => Rest::Moving,
            _ => Rest::Comparing(digest),
        };
    }

    /// Makes the next job show its picture, even if it is the same.
    pub fn forget_picture(&mut self) {
        self.last_look = None;
    }
}

pub fn next_job(wish: &Wish, engine: &EngineState, player: &Player) -> Result<Next, Finding> {
    let Wish { program, viewport, .. } = *wish;
    let (plan, questions) = (&program.plan, &viewport.questions);
    let scope = Scope::new(plan, wish.device, wish.values, wish.room).fitted();
    let recipe = Recipe { key: schedule::recipe(&scope)?, is_draft: program.code.draft };

    let (mut engine, mut player) = (engine.clone(), player.clone());
    if let Some(last) = engine.last_run
        && (starts_over(plan, &last, recipe, &player) || engine.loses_simulation_to_resize(&last, &scope)?)
    {
        engine.reset();
        player.reset();
    }
    let (advances, is_step) = (player.advances(), player.mode == Mode::Stepping);
    let moment = player.take_moment(wish.now);
    let scope = scope.during(moment.clock, moment.controls).pressing(&moment.pressed);
    let show = questions.show(&scope)?;
    let look = Look { show: show.clone(), questions: questions.clone(), origin: wish.origin, scale: wish.scale };

    let inputs = inputs_key(program, &moment);
    let is_new_look = engine.last_look.as_ref() != Some(&look);
    let is_observed = player.is_playing() && (viewport.times_passes || viewport.records_calls);
    let runs = engine.last_run.is_none_or(|last| (last.recipe, last.inputs) != (recipe, inputs))
        || advances && (engine.may_move(plan) || is_observed || is_step)
        || is_new_look && questions.after.is_some();
    let run = Run { wish, scope: &scope, recipe, inputs, advances, is_playing: player.is_playing() };
    let frame = runs.then(|| run.schedule(&mut engine)).transpose()?;
    if let Some(shape) = show.as_ref().map(Show::shape).filter(|&shape| engine.attached != Some(shape)) {
        return Ok(Next::Surfaces(shape));
    }

    let work = (runs || is_new_look).then(|| run.work(frame, show, &mut engine));
    engine.last_look = Some(look);
    let is_fleeting = advances && moment.is_fleeting();
    Ok(Next::Turn(Box::new(Turn { engine, player, canvas: scope.canvas, is_fleeting, work })))
}

/// Whether the next frame must be frame 0 of fresh memory.
fn starts_over(plan: &Plan, last: &LastRun, recipe: Recipe, player: &Player) -> bool {
    let is_changed = last.recipe != recipe;
    // What a project's first drafts have simulated is only a preview.
    let ends_preview = last.only_drafts && !recipe.is_draft && plan.flow.carries_over && player.is_playing();
    let cannot_go_back = plan.flow.has_program_variables && (is_changed || !player.advances());
    plan.restart && is_changed || ends_preview || cannot_go_back
}

fn inputs_key(program: &Program, moment: &Moment) -> u64 {
    let (flow, Moment { clock, controls, pressed }) = (&program.plan.flow, moment);
    let clock = flow.is_timed.then(|| (clock.time.to_bits(), clock.dt.to_bits(), clock.frame));
    let mouse = flow.takes_mouse.then(|| (controls.mouse.map(f32::to_bits), controls.mouse_delta.map(f32::to_bits)));
    key((program.code.binary.key, clock, mouse, flow.takes_keys.then_some(controls.keys), pressed))
}

/// One frame that is about to be run or looked at.
struct Run<'a> {
    wish: &'a Wish<'a>,
    scope: &'a Scope<'a>,
    recipe: Recipe,
    inputs: u64,
    /// Otherwise it repeats the last.
    advances: bool,
    is_playing: bool,
}

impl Run<'_> {
    /// The frame's ops, with those that first take memory back to where it must begin.
    fn schedule(&self, engine: &mut EngineState) -> Result<(schedule::Frame, Dispatch), Finding> {
        let (plan, last) = (self.scope.plan, engine.last_run);
        let unchanged = last.filter(|last| last.recipe == self.recipe);
        let is_first = self.scope.clock.frame == 0;
        let keeps_memory = !is_first && engine.keeps_memory(plan);
        let rewinds = keeps_memory && !self.advances && engine.has_checkpoint;
        let is_continued = if !keeps_memory {
            if is_first || unchanged.is_none_or(|last| last.is_continued) {
                engine.scheduler.undo_all_frames();
            }
            false
        } else {
            if rewinds {
                engine.scheduler.undo_last_frame();
            }
            unchanged.is_none_or(|last| last.is_continued) || !self.advances && !rewinds
        };

        let since = unchanged.map_or(self.wish.now, |last| last.since);
        let code = self.executable(since);
        let mut frame = engine.scheduler.frame(self.scope, &code)?;
        if rewinds {
            frame.setup.insert(0, Op::Rewind);
        }
        // While paused, a change repeats the frame from the memory before it.
        let takes_checkpoint = keeps_memory && !self.is_playing;
        if takes_checkpoint || engine.has_checkpoint {
            frame.setup.push(Op::Checkpoint(if takes_checkpoint { plan.changed_by_frames() } else { Vec::new() }));
        }
        engine.has_checkpoint = takes_checkpoint;
        let rest = match unchanged.filter(|last| last.inputs == self.inputs && self.is_playing).map(|last| last.rest) {
            Some(Rest::Waiting(frames)) => Rest::Waiting(frames.saturating_add(1)),
            Some(rest) => rest,
            None => Rest::Waiting(0),
        };
        let only_drafts = self.recipe.is_draft && last.is_none_or(|last| last.only_drafts);
        let (recipe, canvas, inputs) = (self.recipe, self.scope.canvas, self.inputs);
        engine.last_run = Some(LastRun { recipe, canvas, inputs, is_continued, only_drafts, since, rest });

        let has_once = frame.steps.iter().any(|(pass, _)| plan.passes[*pass].once);
        let dispatch = if has_once {
            Dispatch::WithOnce
        } else {
            Dispatch::Ordinary { has_bounds_checks: code.checked.is_some() }
        };
        Ok((frame, dispatch))
    }

    /// The profiler times a final without its bounds checks, once it has run with them since `since`.
    fn executable(&self, since: Instant) -> Executable {
        let Wish { program, viewport, now, .. } = *self.wish;
        let is_timed = viewport.times_passes && self.is_playing && !program.code.draft;
        if is_timed && now - since > PROBATION { program.code.unchecked() } else { program.code.clone() }
    }

    /// Puts the showing and the inspector's readings among the frame's steps.
    fn work(&self, frame: Option<(schedule::Frame, Dispatch)>, show: Option<Show>, engine: &mut EngineState) -> Work {
        let (Wish { viewport, now, .. }, scope) = (self.wish, self.scope);
        let flow = &scope.plan.flow;
        let is_moving = self.is_playing && (engine.may_move(scope.plan) || flow.is_timed);
        let measures = !is_moving || engine.measured_at.is_none_or(|at| *now - at > MEASURE_EVERY);
        if measures {
            engine.measured_at = Some(*now);
        }
        let size = show.as_ref().map_or(scope.canvas, Show::size);
        let (readings, asked) = viewport.questions.ask(scope, size, measures);

        let (frame, dispatch) = frame.unwrap_or((schedule::Frame::default(), Dispatch::Nothing));
        let last_pass = viewport.questions.last_pass(scope);
        let (before, after): (Vec<_>, Vec<_>) = frame.steps.into_iter().partition(|(pass, _)| *pass <= last_pass);
        let mut ops = frame.setup;
        ops.extend(before.into_iter().map(|(_, step)| Op::Run(step)));
        ops.extend(show.clone().map(Op::Show));
        ops.extend(readings);
        ops.extend(after.into_iter().map(|(_, step)| Op::Run(step)));
        let is_digest_due =
            |last: LastRun| matches!(last.rest, Rest::Waiting(FRAMES_BEFORE_DIGEST..) | Rest::Comparing(_));
        let can_be_proved = flow.feeds_back && !flow.has_program_variables && dispatch != Dispatch::Nothing;
        if can_be_proved && engine.last_run.is_some_and(is_digest_due) {
            ops.push(Op::Digest(scope.plan.changed_by_frames()));
        }
        let is_continued = engine.last_run.is_some_and(|last| last.is_continued);
        Work { ops, show, asked, dispatch, is_continued }
    }
}
