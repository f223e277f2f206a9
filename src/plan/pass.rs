//! One kernel's place in a frame: its arguments, range and repeats.

use super::{
    binder::{Binder, Kind, Slot, written_name},
    expr::{Expr, Variable},
    reflection::Signature,
    types::Type,
};
use crate::{
    diagnostics::Diagnostic,
    source::{
        Place,
        annotation::{Annotation, Word},
        usage::Use,
    },
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    pub place: Place,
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
    /// Changes whenever its code does.
    pub code: u64,
}

/// An annotation's expressions.
#[derive(Clone, Debug)]
pub struct Located {
    pub exprs: Vec<Expr>,
    pub place: Place,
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

    /// Whether an argument, the range or the repeats depend on a `wanted` variable.
    pub fn mentions(&self, wanted: &impl Fn(Variable) -> bool) -> bool {
        self.arguments.iter().any(|binding| binding.mentions(wanted))
            || [&self.global, &self.local, &self.repeat].into_iter().flatten().any(|located| located.mentions(wanted))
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

impl Binder<'_> {
    pub(super) fn pass(&self, index: usize) -> Pass {
        let kernel = &self.kernels[index];
        let (notes, summary) = (&kernel.notes, kernel.summary.as_deref());
        let required = kernel.signature.required_group;
        let mut pass = Pass {
            name: written_name(kernel.signature).into(),
            place: kernel.place.clone(),
            signature: kernel.signature.clone(),
            arguments: kernel.slots.iter().map(|slot| self.binding(slot, index)).collect(),
            global: self.located(notes.get(Word::Global), index),
            local: self.located(notes.get(Word::Local), index).or_else(|| {
                required.map(|sides| Located { exprs: sides.map(Expr::from).to_vec(), place: kernel.place.clone() })
            }),
            repeat: self.located(notes.get(Word::Repeat), index),
            sized_by: None,
            dimensions: summary.map_or(usize::from(self.source.text.contains("get_global_id(1)")), |s| s.dimension) + 1,
            grouped: summary.is_some_and(|summary| summary.grouped),
            pad: notes.has(Word::Pad),
            once: notes.has(Word::Once),
            swaps: Vec::new(),
            code: summary.map_or_else(|| self.source.code_key(), |summary| summary.code),
        };
        let sized_by = pass.memories().find(|(_, usage)| usage.written).or(pass.memories().next());
        pass.sized_by = sized_by.map(|(memory, _)| memory);
        for slot in &kernel.slots {
            let thing = &self.things[slot.thing];
            let Some((own, previous)) = self.memory_index(&thing.name).zip(thing.notes.get(Word::Previous)) else {
                continue;
            };
            let Ok(other) = self.named_memory(previous) else { continue };
            // A kernel that only looks at the pair, to paint it, must not turn it over.
            let writes_other = pass.memories().any(|(memory, usage)| memory == other && usage.changes());
            let already = pass.swaps.iter().any(|pair| pair.contains(&own) && pair.contains(&other));
            if (slot.notes.has(Word::Previous) || writes_other) && !already {
                pass.swaps.push([own, other]);
            }
        }
        pass
    }

    fn located(&self, annotation: Option<&Annotation>, pass: usize) -> Option<Located> {
        Some(Located { exprs: self.checked(self.exprs(annotation?, pass))?, place: annotation?.place.clone() })
    }

    fn binding(&self, slot: &Slot, pass: usize) -> Binding {
        let thing = &self.things[slot.thing];
        if let Some(memory) = self.memory_index(&thing.name) {
            return Binding::Memory(memory, slot.usage);
        }
        match &slot.kind {
            Kind::Value(ty) => Binding::Value(self.value(thing, ty, pass)),
            Kind::Pointer(ty, _) if !self.is_keys(thing) => Binding::Pointer(self.value(thing, ty, pass)),
            Kind::Pointer(..) | Kind::Image { .. } => Binding::Keys,
            Kind::Local(ty) => {
                Binding::Local { element_size: ty.size, count: self.located(slot.notes.get(Word::Size), pass) }
            }
            Kind::Sampler => {
                let given = slot.notes.get(Word::Sampler).or(thing.notes.get(Word::Sampler));
                Binding::Sampler(given.and_then(|given| self.checked(sampler(given))).unwrap_or_default())
            }
        }
    }
}

fn sampler(annotation: &Annotation) -> Result<Sampler, Diagnostic> {
    let mut sampler = Sampler::default();
    for word in &annotation.arguments {
        match &*word.to_lowercase().replace("ised", "ized") {
            "nearest" | "unnormalized" | "edge" | "clamp" => {}
            "linear" => sampler.linear = true,
            "normalized" => sampler.normalized = true,
            "border" => sampler.address = Address::Border,
            "repeat" => sampler.address = Address::Repeat,
            "mirror" => sampler.address = Address::Mirror,
            _ => return Err(annotation.error(format!("`{word}` is not a way of sampling"))),
        }
    }
    if matches!(sampler.address, Address::Repeat | Address::Mirror) && !sampler.normalized {
        return Err(annotation
            .error("OpenCL only repeats normalised coordinates")
            .hint("Add `normalized`, and read at coordinates from 0 to 1."));
    }
    Ok(sampler)
}
