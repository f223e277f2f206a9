//! One pass's dispatches in one frame.

use super::{
    expr::Variable,
    job::{Argument, Step},
    pass::Binding,
    scope::Scope,
};
use crate::{finding::Finding, source::proof::access::Access};

/// The dispatches of the pass at `index`, for no program yet.
pub fn step(scope: &Scope, index: usize) -> Result<Step, Finding> {
    let pass = &scope.plan.passes[index];
    let repeats = scope.repeats(pass)?;
    let name = |memory: usize| scope.plan.memories[memory].name.clone();
    let counts = |variable| variable == Variable::PassIndex;
    let group_varies = [&pass.global, &pass.local].into_iter().flatten().any(|located| located.mentions(&counts));
    let dispatches = |varies: bool| 0..if varies { repeats } else { 1 };
    let argument = |binding: &Binding, access: &Access, scope: &Scope| {
        Ok(match binding {
            Binding::Value(value) => Argument::Value(scope.bytes(value)?),
            Binding::Pointer(value) => Argument::Pointer(scope.bytes(value)?),
            Binding::Keys => Argument::Pointer(scope.controls.keys.to_vec()),
            Binding::Memory(memory, _) => Argument::Memory { name: name(*memory), guarded: access.may_write },
            Binding::Local { .. } => Argument::Local(scope.local_bytes(binding, index)?),
            Binding::Sampler(sampler) => Argument::Sampler(*sampler),
        })
    };
    let arguments = pass.arguments.iter().zip(&pass.accesses).map(|(binding, access)| {
        let follows_group =
            matches!(binding, Binding::Local { .. }) || binding.mentions(&|v| matches!(v, Variable::Local { .. }));
        dispatches(binding.mentions(&counts) || group_varies && follows_group)
            .map(|at| argument(binding, access, &scope.at_pass(at)))
            .collect()
    });
    let arguments = arguments.collect::<Result<Vec<_>, Finding>>()?;
    Ok(Step {
        program: 0,
        kernel: pass.name.clone(),
        symbol: pass.signature.name.clone(),
        repeats,
        arguments,
        ranges: dispatches(group_varies).map(|at| scope.at_pass(at).range(index)).collect::<Result<_, _>>()?,
        swaps: pass.swaps.iter().map(|pair| pair.map(name)).collect(),
    })
}
