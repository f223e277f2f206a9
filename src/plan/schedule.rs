//! Turns a plan into each frame's ops, remembering what the engine already holds.

use super::{
    display::{Drawing, Style},
    expr::Variable,
    job::{Argument, Binary, Geometry, Op, Part, Picture, Show, Spec, Step},
    pass::Binding,
    scope::{Scope, bytes},
};
use crate::{
    finding::{Code, Finding},
    hash::key,
};
use std::{
    collections::{HashMap, VecDeque},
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

    /// The earlier final, if it is the one that runs `kernel`.
    fn lender(&self, kernel: &String) -> Option<&Arc<Binary>> {
        self.borrowed.as_ref().filter(|(_, kernels)| kernels.contains(kernel)).map(|(binary, _)| binary)
    }
}

#[derive(Clone, Default)]
pub struct Scheduler {
    /// The most recently used last.
    programs: VecDeque<u64>,
    memories: HashMap<String, Held>,
    /// For each `@once` that has run: what it depended on, and whether a draft ran it.
    once: HashMap<String, (u64, bool)>,
    /// The same, before the last frame.
    once_before: HashMap<String, (u64, bool)>,
    generation: u64,
}

#[derive(Clone)]
struct Held {
    identity: (Spec, u64),
    contents: Option<u64>,
    /// Rises when the memory is made anew.
    made: u64,
    /// Rises when it is made anew or an `@once` writes it.
    seeded: u64,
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
        self.memories.values_mut().for_each(|held| held.identity.1 = 0);
        self.once.clear();
    }

    /// Makes the next frame run the `@once` passes that the last one ran, to repeat it.
    pub fn rewind(&mut self) {
        self.once = self.once_before.clone();
    }

    /// The next frame, which the engine must then run. An error changes nothing.
    pub fn frame(&mut self, scope: &Scope, code: &Executable) -> Result<Frame, Finding> {
        let plan = scope.plan;
        let specs = specs(scope)?;
        let steps = (0..plan.passes.len()).map(|pass| step(scope, pass, code)).collect::<Result<Vec<_>, _>>()?;
        // An `@once` does not rerun because time passes or the mouse moves.
        let timeless = scope.clone().during(Default::default(), Default::default());
        let depends = |pass: usize| {
            let step = step(&timeless, pass, &Executable { literals: None, ..code.clone() })?;
            Ok(key((step.arguments, step.ranges, step.repeats, plan.passes[pass].code)))
        };
        let once = (0..plan.passes.len()).map(|pass| plan.passes[pass].once.then(|| depends(pass)).transpose());
        let once = once.collect::<Result<Vec<_>, Finding>>()?;

        let mut frame = Frame { setup: self.load(code.running()), steps: Vec::new() };
        frame.setup.extend(code.borrowed.iter().flat_map(|(binary, _)| self.load(binary)));
        let unused = self.memories.extract_if(|name, _| plan.memory(name).is_none());
        frame.setup.extend(unused.map(|(name, _)| Op::Free(name)));
        for (memory, spec) in plan.memories.iter().zip(specs) {
            let identity = (spec, key(memory.element.numbers().collect::<Vec<_>>()));
            let contents = memory.contents.key();
            // Memory that nothing writes must always hold its starting contents.
            let contents_stand =
                |held: &Held| held.contents == contents || contents.is_none() && memory.usage.changes();
            if !self.memories.get(&memory.name).is_some_and(|held| held.identity == identity && contents_stand(held)) {
                self.generation += 1;
                self.memories.insert(
                    memory.name.clone(),
                    Held { identity, contents, made: self.generation, seeded: self.generation },
                );
                frame.setup.push(Op::Create { name: memory.name.clone(), spec, contents: memory.contents.clone() });
            }
        }
        self.once_before = self.once.clone();
        self.once.retain(|name, _| plan.passes.iter().any(|pass| pass.once && pass.name == *name));
        for (index, (step, once)) in steps.into_iter().zip(once).enumerate() {
            if once.is_none_or(|depends| {
                self.is_due(scope, index, depends, code.draft && code.lender(&step.symbol).is_none())
            }) && step.repeats > 0
            {
                frame.steps.push((index, step));
            }
        }
        Ok(frame)
    }

    /// The ops that make sure of `binary`.
    pub fn load(&mut self, binary: &Arc<Binary>) -> Vec<Op> {
        let known = self.programs.iter().position(|&key| key == binary.key).and_then(|at| self.programs.remove(at));
        self.programs.push_back(binary.key);
        let evicted = (self.programs.len() > LOADED_PROGRAMS).then(|| self.programs.pop_front()).flatten();
        evicted.map(Op::Unload).into_iter().chain(known.is_none().then(|| Op::Load(binary.clone()))).collect()
    }

    /// Whether an `@once` must run now. If so, it counts as run.
    fn is_due(&mut self, scope: &Scope, index: usize, depends: u64, draft: bool) -> bool {
        let pass = &scope.plan.passes[index];
        let name = |memory: usize| &scope.plan.memories[memory].name;
        let seeded_later = |memory: usize| {
            let later = scope.plan.passes[index..].iter().filter(|pass| pass.once).flat_map(|pass| pass.memories());
            later.filter(|(_, usage)| usage.changes()).any(|(written, _)| written == memory)
        };
        let version = |memory: usize| {
            self.memories.get(name(memory)).map(|held| if seeded_later(memory) { held.made } else { held.seeded })
        };
        let depends = key((depends, pass.memories().map(|(memory, _)| version(memory)).collect::<Vec<_>>()));
        if self.once.get(&pass.name).is_some_and(|&(ran, by_draft)| ran == depends && (draft || !by_draft)) {
            return false;
        }
        self.once.insert(pass.name.clone(), (depends, draft));
        self.generation += 1;
        for (memory, _) in pass.memories().filter(|(_, usage)| usage.changes()) {
            self.memories.entry(name(memory).clone()).and_modify(|held| held.seeded = self.generation);
        }
        true
    }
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

/// The dispatches of the pass at `index`.
pub fn step(scope: &Scope, index: usize, code: &Executable) -> Result<Step, Finding> {
    let pass = &scope.plan.passes[index];
    let repeats = scope.repeats(pass)?;
    let name = |memory: usize| scope.plan.memories[memory].name.clone();
    let counts = |variable| variable == Variable::PassIndex;
    let group_varies = [&pass.global, &pass.local].into_iter().flatten().any(|located| located.mentions(&counts));
    let dispatches = |varies: bool| 0..if varies { repeats } else { 1 };
    let argument = |binding: &Binding, scope: &Scope| {
        Ok(match binding {
            Binding::Value(value) => Argument::Value(scope.bytes(value)?),
            Binding::Pointer(value) => Argument::Pointer(scope.bytes(value)?),
            Binding::Keys => Argument::Pointer(scope.controls.keys.to_vec()),
            Binding::Memory(memory, usage) => {
                Argument::Memory { name: name(*memory), guarded: usage.changes() || !usage.read }
            }
            Binding::Local { .. } => Argument::Local(scope.local_bytes(binding, index)?),
            Binding::Sampler(sampler) => Argument::Sampler(*sampler),
        })
    };
    let arguments = pass.arguments.iter().map(|binding| {
        let follows_group =
            matches!(binding, Binding::Local { .. }) || binding.mentions(&|v| matches!(v, Variable::Local { .. }));
        dispatches(binding.mentions(&counts) || group_varies && follows_group)
            .map(|at| argument(binding, &scope.at_pass(at)))
            .collect()
    });
    let mut arguments = arguments.collect::<Result<Vec<_>, Finding>>()?;
    let lender = code.lender(&pass.signature.name);
    arguments
        .extend(code.literals.clone().filter(|_| lender.is_none()).map(|literals| vec![Argument::Pointer(literals)]));
    Ok(Step {
        program: lender.unwrap_or(code.running()).key,
        kernel: pass.name.clone(),
        symbol: pass.signature.name.clone(),
        repeats,
        arguments,
        ranges: dispatches(group_varies).map(|at| scope.at_pass(at).range(index)).collect::<Result<_, _>>()?,
        swaps: pass.swaps.iter().map(|pair| pair.map(name)).collect(),
    })
}

/// What the canvas shows, unless that is a table or nothing.
pub fn show(scope: &Scope) -> Result<Option<Show>, Finding> {
    match &scope.plan.display {
        Some(display) if let Style::Geometry(drawing) = &display.style => {
            Ok(Some(Show::Geometry(geometry(scope, display.memory, drawing)?)))
        }
        Some(display) if !scope.shows_table() => Ok(picture(scope, display.memory)?.map(Show::Picture)),
        _ => Ok(None),
    }
}

/// A memory as a picture, if its elements make pixels.
pub fn picture(scope: &Scope, index: usize) -> Result<Option<Picture>, Finding> {
    let memory = &scope.plan.memories[index];
    let Some(pixels) = memory.pixels else { return Ok(None) };
    let (size, channels) = (scope.picture_size(index)?, pixels.layout.positions());
    Ok(Some(Picture {
        memory: memory.name.clone(),
        size,
        pixels,
        channels,
        levels: memory.levels,
        linear: memory.linear,
        flag: false,
    }))
}

fn geometry(scope: &Scope, positions: usize, drawing: &Drawing) -> Result<Geometry, Finding> {
    let mut end = 0_usize;
    let mut part = |memory: usize| {
        let (offset, length) = (end.next_multiple_of(16), scope.spec(memory)?.bytes());
        end = offset + length;
        Ok::<_, Finding>(Part { memory: scope.plan.memories[memory].name.clone(), offset, length })
    };
    let place = &scope.plan.memories[positions].place;
    let positions = (part(positions)?, drawing.positions);
    let vertices = positions.0.length / drawing.positions.stride;
    if vertices == 0 {
        let (name, bytes, needed) = (&positions.0.memory, positions.0.length, drawing.positions.stride);
        return Err(Finding::error(
            Code::Output,
            format!("`{name}` holds no whole vertex: it has {bytes} bytes, and one takes {needed}"),
        )
        .at(place.clone())
        .hint("Raise its @size."));
    }
    let colors = drawing.colors.map(|(memory, attribute)| {
        let colors = part(memory)?;
        let count = colors.length / attribute.stride;
        if count < vertices {
            return Err(Finding::error(
                Code::Output,
                format!("`{}` has {count} colours for {vertices} vertices", colors.memory),
            )
            .at(scope.plan.memories[memory].place.clone())
            .hint(format!("Write @size {}.count.", positions.0.memory)));
        }
        Ok((colors, attribute))
    });
    let colors = colors.transpose()?;
    let indices = drawing.indices.map(part).transpose()?;
    Ok(Geometry {
        size: scope.canvas,
        primitive: drawing.primitive,
        point_size: drawing.point_size,
        vertices,
        positions,
        colors,
        indices,
    })
}
