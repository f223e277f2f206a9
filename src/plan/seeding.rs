//! What memory holds before the frames change it: its starting contents, and then the work of each `@once`.

use super::{Plan, job::Spec, scope::Scope, step::step};
use crate::{finding::Finding, hash::key};

/// Keys that are equal only where the results are.
#[derive(Hash)]
pub struct Seeding {
    /// For each memory.
    pub seeds: Vec<u64>,
    /// For each pass that is a `@once`: the key of its code and of all that it is given.
    pub once: Vec<Option<u64>>,
}

impl Seeding {
    /// A `@once` does not rerun because time passes or the mouse moves, so neither counts.
    pub fn of(scope: &Scope, specs: &[Spec]) -> Result<Self, Finding> {
        let plan = scope.plan;
        let timeless = scope.clone().during(Default::default(), Default::default());
        let mut seeds = Vec::new();
        for (memory, spec) in plan.memories.iter().zip(specs) {
            seeds.push(key((spec, Vec::from_iter(memory.element.numbers()), memory.contents.key())));
        }
        let mut once = vec![None; plan.passes.len()];
        for (index, pass) in plan.passes.iter().enumerate().filter(|(_, pass)| pass.once) {
            let given: Vec<_> = pass.may_read().chain(pass.may_change()).map(|memory| seeds[memory]).collect();
            let pass_key = key((pass.code, step(&timeless, index)?, given));
            pass.may_change().for_each(|memory| seeds[memory] = pass_key);
            once[index] = Some(pass_key);
        }
        Ok(Self { seeds, once })
    }
}

/// The memories to refill and the `@once` passes to run, each by index.
#[derive(Clone, PartialEq)]
pub struct Renewal {
    pub memories: Vec<bool>,
    pub passes: Vec<bool>,
}

impl Renewal {
    /// Adds all that is needed for each `@once` to find its memory as it does in a first frame.
    pub fn completed(mut self, plan: &Plan) -> Self {
        loop {
            let before = self.clone();
            self.extend(plan);
            if self == before {
                return self;
            }
        }
    }

    fn extend(&mut self, plan: &Plan) {
        for (index, pass) in plan.passes.iter().enumerate() {
            for &[first, second] in &pass.swaps {
                let either = self.memories[first] || self.memories[second];
                (self.memories[first], self.memories[second]) = (either, either);
            }
            self.passes[index] |= pass.once && pass.may_change().any(|memory| self.memories[memory]);
            if !self.passes[index] {
                continue;
            }
            let later = || plan.passes[index..].iter().filter(|later| later.once).flat_map(|later| later.may_change());
            for memory in pass.may_read().chain(pass.may_change()) {
                self.memories[memory] |= later().any(|changed| changed == memory);
            }
        }
    }
}
