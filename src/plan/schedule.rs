//! Turns a plan into each frame's ops, remembering what the engine already holds.

use super::{
    Plan,
    job::{Argument, Binary, Op, Spec, Step},
    scope::{Scope, bytes},
    seeding::{Renewal, Seeding},
    step::step,
};
use crate::{
    finding::{Code, Finding},
    hash::key,
};
use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
};

/// How many programs the engine keeps loaded.
const LOADED_PROGRAMS: usize = 8;

/// The program that a frame runs.
#[derive(Clone, Debug)]
pub struct Executable {
    pub binary: Arc<Binary>,
    /// The same with bounds checks, which then runs in its place.
    pub checked: Option<Arc<Binary>>,
    /// A draft's float literals, which its kernels take as a last argument.
    pub literals: Option<Vec<u8>>,
    /// It may round otherwise than the final build.
    pub draft: bool,
    /// An earlier final, and the kernels that a draft takes from it.
    pub borrowed: Option<(Arc<Binary>, Vec<String>)>,
}

impl Executable {
    /// As any other host would run it, to be timed.
    pub fn unchecked(&self) -> Self {
        Self { checked: None, ..self.clone() }
    }

    fn running(&self) -> &Arc<Binary> {
        self.checked.as_ref().unwrap_or(&self.binary)
    }

    /// Gives `step` its program, and a draft's literals.
    fn bind(&self, mut step: Step) -> Step {
        match self.borrowed.as_ref().filter(|(_, kernels)| kernels.contains(&step.symbol)) {
            Some((earlier_final, _)) => step.program = earlier_final.key,
            None => {
                step.program = self.running().key;
                step.arguments.extend(self.literals.clone().map(|literals| vec![Argument::Pointer(literals)]));
            }
        }
        step
    }
}

#[derive(Clone, Default)]
pub struct Scheduler {
    /// The most recently used last.
    programs: VecDeque<u64>,
    memories: BTreeMap<String, HeldMemory>,
    /// The key of each `@once` whose results the memories hold, and whether a draft has run it.
    ran_once: HashMap<u64, bool>,
    /// No frame has run since the last reset.
    is_reset: bool,
}

#[derive(Clone, Default)]
struct HeldMemory {
    /// What it was filled and seeded with. `None` makes the next frame do that again.
    seed: Option<u64>,
    is_changed_by_frames: bool,
    /// Frames with feedback have changed it, so it cannot be computed again in one frame.
    is_simulated: bool,
    was_filled_in_last_frame: bool,
}

/// The ops of one frame.
#[derive(Debug, Default)]
pub struct Frame {
    /// Programs and memory to make first.
    pub setup: Vec<Op>,
    /// Each step, with the index of its pass.
    pub steps: Vec<(usize, Step)>,
}

impl Frame {
    pub fn into_ops(self) -> Vec<Op> {
        self.setup.into_iter().chain(self.steps.into_iter().map(|(_, step)| Op::Run(step))).collect()
    }
}

impl Scheduler {
    /// Makes the next frame refill all memory and rerun every `@once`.
    pub fn reset(&mut self) {
        self.refill(|_| true);
        self.ran_once.clear();
        self.is_reset = true;
    }

    /// Makes the next frame find memory as a first frame does. What frames have not changed is kept.
    pub fn undo_all_frames(&mut self) {
        self.refill(|held| held.is_changed_by_frames);
    }

    /// Makes the next frame seed what the last one has seeded. The engine's checkpoint brings back the rest.
    pub fn undo_last_frame(&mut self) {
        self.refill(|held| held.is_changed_by_frames && held.was_filled_in_last_frame);
    }

    /// Whether `plan` leaves alone a memory that an earlier plan has simulated, as it does while a pass is skipped.
    pub fn holds_frozen_simulation(&self, plan: &Plan) -> bool {
        let untouched = plan.memories.iter().zip(&plan.flow.changed_by_frames).filter(|(_, is_changed)| !**is_changed);
        let mut held = untouched.filter_map(|(memory, _)| self.memories.get(&memory.name));
        held.any(|held| held.is_simulated && held.seed.is_some())
    }

    /// Whether the next frame would keep any memory that frames change.
    pub fn keeps_any_state(&self, scope: &Scope) -> Result<bool, Finding> {
        let seeds = Seeding::of(scope, &specs(scope)?)?.seeds;
        let held = scope.plan.memories.iter().map(|memory| self.memories.get(&memory.name));
        let is_kept = |(held, seed): (&HeldMemory, u64)| held.is_changed_by_frames && held.seed == Some(seed);
        Ok(held.zip(seeds).filter_map(|(held, seed)| Some((held?, seed))).any(is_kept))
    }

    fn refill(&mut self, wanted: impl Fn(&HeldMemory) -> bool) {
        for held in self.memories.values_mut().filter(|held| wanted(held)) {
            held.seed = None;
        }
    }

    /// The next frame, which the engine must then run. An error changes nothing.
    pub fn frame(&mut self, scope: &Scope, code: &Executable) -> Result<Frame, Finding> {
        let plan = scope.plan;
        let specs = specs(scope)?;
        let steps = (0..plan.passes.len()).map(|pass| step(scope, pass)).collect::<Result<Vec<_>, _>>()?;
        let seeding = Seeding::of(scope, &specs)?;
        let renewal = self.outdated(plan, &seeding, code.draft).completed(plan);

        let mut setup = self.load_programs(plan, code);
        let unused = self.memories.extract_if(.., |name, _| plan.memory(name).is_none());
        setup.extend(unused.map(|(name, _)| Op::Free(name)));
        for (index, (memory, spec)) in plan.memories.iter().zip(specs).enumerate() {
            let held = self.memories.entry(memory.name.clone()).or_default();
            if renewal.memories[index] {
                *held = HeldMemory { seed: Some(seeding.seeds[index]), ..HeldMemory::default() };
                setup.push(Op::Create { name: memory.name.clone(), spec, contents: memory.contents.clone() });
            }
            held.was_filled_in_last_frame = renewal.memories[index];
            held.is_changed_by_frames |= plan.flow.changed_by_frames[index];
            held.is_simulated |= plan.flow.changed_by_frames[index] && plan.flow.feeds_back;
        }
        self.ran_once.retain(|ran, _| seeding.once.contains(&Some(*ran)));
        let mut due_steps = Vec::new();
        for (index, step) in steps.into_iter().enumerate() {
            match seeding.once[index] {
                Some(once) if renewal.passes[index] => _ = self.ran_once.insert(once, code.draft),
                Some(_) => continue,
                None => {}
            }
            if step.repeats > 0 {
                due_steps.push((index, code.bind(step)));
            }
        }
        Ok(Frame { setup, steps: due_steps })
    }

    /// What the engine does not hold as `seeding` has it. A draft may round otherwise, so a final redoes its work.
    fn outdated(&self, plan: &Plan, seeding: &Seeding, is_draft: bool) -> Renewal {
        let held_seeds = plan.memories.iter().map(|memory| self.memories.get(&memory.name).and_then(|held| held.seed));
        let has_run = |once: &u64| self.ran_once.get(once).is_some_and(|&by_draft| is_draft || !by_draft);
        Renewal {
            memories: held_seeds.zip(&seeding.seeds).map(|(held, &seed)| held != Some(seed)).collect(),
            passes: seeding.once.iter().map(|once| once.is_some_and(|once| !has_run(&once))).collect(),
        }
    }

    fn load_programs(&mut self, plan: &Plan, code: &Executable) -> Vec<Op> {
        // Only loading a program again gives its variables their starting values.
        if std::mem::take(&mut self.is_reset) && plan.flow.has_program_variables {
            self.programs.retain(|&loaded| loaded != code.running().key);
        }
        let mut ops = self.load(code.running());
        if let Some((earlier_final, _)) = &code.borrowed {
            ops.extend(self.load(earlier_final));
        }
        ops
    }

    /// The ops that load a program ahead of its first frame.
    pub fn load_program(&mut self, code: &Executable) -> Vec<Op> {
        self.load(code.running())
    }

    /// The ops that make sure of `binary`.
    fn load(&mut self, binary: &Arc<Binary>) -> Vec<Op> {
        let is_loaded = self.programs.contains(&binary.key);
        self.programs.retain(|&loaded| loaded != binary.key);
        self.programs.push_back(binary.key);
        let mut ops = Vec::new();
        if self.programs.len() > LOADED_PROGRAMS {
            ops.extend(self.programs.pop_front().map(Op::Unload));
        }
        if !is_loaded {
            ops.push(Op::Load(binary.clone()));
        }
        ops
    }
}

/// The key of all that decides a plan's frames, apart from the clock, the mouse, the keys and the buttons.
pub fn recipe(scope: &Scope) -> Result<u64, Finding> {
    let scope = Scope::new(scope.plan, scope.device, scope.values, scope.canvas);
    let steps = (0..scope.plan.passes.len()).map(|pass| step(&scope, pass)).collect::<Result<Vec<_>, _>>()?;
    Ok(key((scope.plan.code, scope.plan.restart, steps, Seeding::of(&scope, &specs(&scope)?)?)))
}

/// What each memory needs, if the device has room for all.
fn specs(scope: &Scope) -> Result<Vec<Spec>, Finding> {
    let memories = &scope.plan.memories;
    let specs = (0..memories.len()).map(|memory| scope.spec(memory)).collect::<Result<Vec<_>, _>>()?;
    let total: u64 = specs.iter().map(|spec| spec.bytes() as u64).sum();
    match memories.iter().zip(&specs).max_by_key(|(_, spec)| spec.bytes()) {
        Some((largest, _)) if total > scope.device.global_memory => {
            let message = format!(
                "the kernels need {} of memory, and the device has {}",
                bytes(total),
                bytes(scope.device.global_memory)
            );
            Err(Finding::error(Code::MemorySize, message)
                .at(largest.place.clone())
                .hint(format!("`{}` is the largest: lower its @size.", largest.name)))
        }
        _ => Ok(specs),
    }
}
