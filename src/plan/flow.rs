//! How one frame can affect the next. Whatever is not [proved](crate::source::proof) harmless counts.

use super::{
    expr::Variable,
    memory::{Memory, Size},
    parameter::{Parameter, Widget},
    pass::{Binding, Pass},
};

#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Running a frame twice may give other results than running it once.
    pub feeds_back: bool,
    /// A frame may show something of those before it: through feedback, or as a trail that it does not cover.
    pub carries_over: bool,
    /// The program has variables of its own, which cannot be kept or put back.
    pub has_program_variables: bool,
    /// For each memory: whether its contents may depend on the frames that have run.
    pub changed_by_frames: Vec<bool>,
    /// Whether the clock reaches a kernel that runs in every frame.
    pub is_timed: bool,
    pub takes_mouse: bool,
    pub takes_keys: bool,
}

fn is_clock(variable: Variable) -> bool {
    matches!(variable, Variable::Time | Variable::Dt | Variable::Frame)
}

fn is_mouse(variable: Variable) -> bool {
    matches!(variable, Variable::Mouse(_) | Variable::MouseDelta(_))
}

impl Flow {
    pub fn of(passes: &[Pass], memories: &[Memory], parameters: &[Parameter], has_program_variables: bool) -> Self {
        let plan = Parts { passes, memories, parameters };
        let reaches_frames = |wanted: fn(Variable) -> bool| {
            plan.mentions_indirectly(&wanted) || plan.every_frame().any(|pass| pass.mentions(&wanted))
        };
        let feeds_back = has_program_variables || plan.feeds_back();
        let changed_by_frames = plan.changed_by_frames();
        let once_follows_frames = passes.iter().any(|pass| pass.once && plan.follows_frames(pass, &changed_by_frames));
        Self {
            feeds_back,
            carries_over: feeds_back || once_follows_frames || plan.may_leave_trails(),
            has_program_variables,
            changed_by_frames,
            is_timed: reaches_frames(is_clock),
            takes_mouse: reaches_frames(is_mouse),
            takes_keys: passes.iter().flat_map(|pass| &pass.arguments).any(|binding| matches!(binding, Binding::Keys)),
        }
    }
}

struct Parts<'a> {
    passes: &'a [Pass],
    memories: &'a [Memory],
    parameters: &'a [Parameter],
}

impl Parts<'_> {
    fn every_frame(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(|pass| !pass.once)
    }

    /// Whether a `@default`, a `@size` or a `@local` does, which any other expression may name.
    fn mentions_indirectly(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        let starts = self.parameters.iter().flat_map(|parameter| &parameter.start);
        let sizes = self
            .memories
            .iter()
            .flat_map(|memory| if let Size::Given(sides) = &memory.size { &sides[..] } else { &[] });
        let groups = self.passes.iter().flat_map(|pass| &pass.local).flat_map(|local| &local.exprs);
        starts.chain(sizes).chain(groups).any(|expr| expr.mentions(wanted))
    }

    /// Whether a variable can differ between two frames of the same text and values.
    fn varies(&self, variable: Variable) -> bool {
        match variable {
            Variable::Parameter { index, .. } => self.parameters[index].widget == Widget::Button,
            _ => is_clock(variable) || is_mouse(variable),
        }
    }

    fn is_varying(&self, binding: &Binding) -> bool {
        matches!(binding, Binding::Keys) || binding.mentions(&|variable| self.varies(variable))
    }

    /// Whether a pass is given anything that differs from frame to frame, apart from memory.
    fn takes_varying_input(&self, pass: &Pass) -> bool {
        self.has_varying_range(pass) || pass.arguments.iter().any(|binding| self.is_varying(binding))
    }

    fn has_varying_range(&self, pass: &Pass) -> bool {
        let varies = |variable| self.varies(variable);
        pass.range_mentions(&varies) || self.mentions_indirectly(&varies)
    }

    /// Whether a pass finds a memory otherwise in the second frame than in the first, or leaves it so.
    fn feeds_back(&self) -> bool {
        let is_changed_by = |memory: usize, pass: &Pass| pass.may_change().any(|changed| changed == memory);
        self.passes.iter().enumerate().filter(|(_, pass)| !pass.once).any(|(index, pass)| {
            let rest = &self.passes[index..];
            let reads_too_soon = pass.may_read().any(|memory| rest.iter().any(|later| is_changed_by(memory, later)));
            let is_overwritten_once = |memory| rest.iter().any(|later| later.once && is_changed_by(memory, later));
            reads_too_soon || pass.may_change().any(is_overwritten_once)
        })
    }

    /// Whether it matters to a `@once` in which frame it runs.
    fn follows_frames(&self, once: &Pass, changed_by_frames: &[bool]) -> bool {
        self.takes_varying_input(once) || once.may_read().any(|memory| changed_by_frames[memory])
    }

    fn changed_by_frames(&self) -> Vec<bool> {
        let mut changed = vec![false; self.memories.len()];
        for memory in self.every_frame().flat_map(Pass::may_change) {
            changed[memory] = true;
        }
        for once in self.passes.iter().filter(|pass| pass.once) {
            if self.follows_frames(once, &changed) {
                once.may_change().for_each(|memory| changed[memory] = true);
            }
        }
        changed
    }

    /// Whether a pass may write other elements in one frame than in another.
    fn may_leave_trails(&self) -> bool {
        let mut memory_varies = vec![false; self.memories.len()];
        for pass in self.every_frame() {
            let pass_varies = self.takes_varying_input(pass) || pass.may_read().any(|memory| memory_varies[memory]);
            let argument_varies = |index: usize| match &pass.arguments[index] {
                Binding::Memory(memory, _) => memory_varies[*memory],
                Binding::Local { .. } => pass_varies,
                binding => self.is_varying(binding),
            };
            for access in pass.accesses.iter().filter(|access| access.may_write) {
                let mut deciding = (0..pass.arguments.len()).filter(|&index| access.positions_follow.contains(index));
                if self.has_varying_range(pass) || deciding.any(argument_varies) {
                    return true;
                }
            }
            pass.may_change().for_each(|memory| memory_varies[memory] |= pass_varies);
        }
        false
    }
}
