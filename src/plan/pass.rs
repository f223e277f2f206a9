//! One kernel's place in a frame: its arguments, range and repeats.

use super::{
    expr::{Expr, Variable},
    reflection::Signature,
    types::Type,
};
use crate::{
    finding::Span,
    source::{proof::access::Access, usage::Use},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    pub place: Span,
    pub signature: Signature,
    pub arguments: Vec<Binding>,
    /// `None` where the range is guessed from `sized_by`.
    pub global: Option<Located>,
    /// `@local`, or `reqd_work_group_size`. `None` leaves the choice to kernelpad.
    pub local: Option<Located>,
    pub repeat: Option<Located>,
    /// The memory whose size is the default range; else the canvas's is.
    pub sized_by: Option<usize>,
    /// How many dimensions the code asks about.
    pub dimensions: usize,
    /// It uses work-groups, so a chosen size should be a square power of two.
    pub grouped: bool,
    pub pad: bool,
    pub once: bool,
    /// The memories that trade places before each dispatch.
    pub swaps: Vec<[usize; 2]>,
    /// Of a `@once`: changes whenever any code that it may depend on does.
    pub code: u64,
    /// What it may do with each argument. The uses in `arguments` are only guesses.
    pub accesses: Vec<Access>,
}

/// An annotation's expressions.
#[derive(Clone, Debug)]
pub struct Located {
    pub exprs: Vec<Expr>,
    pub place: Span,
}

/// What is passed to one argument.
#[derive(Clone, Debug)]
pub enum Binding {
    Value(Value),
    /// A pointer to one value.
    Pointer(Value),
    Keys,
    Memory(usize, Use),
    /// By default, one element for each work-item of the group.
    Local {
        element_size: usize,
        count: Option<Located>,
    },
    Sampler(Sampler),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    /// One for each of [`Type::numbers`].
    pub numbers: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub linear: bool,
    pub normalized: bool,
    pub address: Address,
}

/// What a sampler reads outside its image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Address {
    #[default]
    Edge,
    Border,
    Repeat,
    Mirror,
}

impl Pass {
    pub fn memories(&self) -> impl Iterator<Item = (usize, Use)> + Clone {
        self.arguments.iter().filter_map(|binding| match binding {
            Binding::Memory(memory, usage) => Some((*memory, *usage)),
            _ => None,
        })
    }

    /// The memories that it may read. Swapping counts as reading and as changing.
    pub fn may_read(&self) -> impl Iterator<Item = usize> {
        self.accessed(|access| access.may_read)
    }

    pub fn may_change(&self) -> impl Iterator<Item = usize> {
        self.accessed(|access| access.may_write)
    }

    fn accessed(&self, wanted: fn(&Access) -> bool) -> impl Iterator<Item = usize> {
        let bound = self.arguments.iter().zip(&self.accesses).filter_map(move |(binding, access)| match binding {
            Binding::Memory(memory, _) if wanted(access) => Some(*memory),
            _ => None,
        });
        bound.chain(self.swaps.as_flattened().iter().copied())
    }

    /// Whether an argument, the range or the repeats depend on a `wanted` variable.
    pub fn mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        self.arguments.iter().any(|binding| binding.mentions(wanted)) || self.range_mentions(wanted)
    }

    /// The same for the range and the repeats alone.
    pub fn range_mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        [&self.global, &self.local, &self.repeat].into_iter().flatten().any(|located| located.mentions(wanted))
    }
}

impl Located {
    pub fn mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        self.exprs.iter().any(|expr| expr.mentions(wanted))
    }
}

impl Binding {
    pub fn mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        match self {
            Self::Value(value) | Self::Pointer(value) => value.numbers.iter().any(|expr| expr.mentions(wanted)),
            Self::Local { count, .. } => count.as_ref().is_some_and(|count| count.mentions(wanted)),
            Self::Keys | Self::Memory(..) | Self::Sampler(_) => false,
        }
    }
}
