//! Makes a pass of each kernel.

use super::{Binder, Kind, Slot, written_name};
use crate::{
    finding::Finding,
    plan::{
        expr::Expr,
        pass::{Address, Binding, Located, Pass, Sampler},
        reflection::{self, ImageAccess, Signature, Space},
    },
    source::{
        annotation::{Annotation, Word},
        proof::{
            access::{Access, Accesses},
            reach::Reach,
        },
    },
};

impl Binder<'_> {
    pub(super) fn passes(&self) -> Vec<Pass> {
        let (source, layouts) = (self.source, &self.reflection.layouts);
        let can_prove = !layouts.arms_are_guessed;
        let needs_reach = can_prove && self.kernels.iter().any(|kernel| kernel.notes.has(Word::Once));
        let reach = needs_reach.then(|| Reach::new(source, &layouts.live));
        let mut accesses = Accesses::new(source, &layouts.live);
        let mut passes = Vec::new();
        for index in 0..self.kernels.len() {
            let mut pass = self.pass(index);
            if pass.once {
                pass.code = reach.as_ref().map_or_else(|| source.code_key(), |reach| reach.key_of(&pass.name));
            }
            let proved = can_prove.then(|| accesses.of(&pass.name)).flatten();
            pass.accesses = within_qualifiers(proved.as_deref(), &pass.signature);
            passes.push(pass);
        }
        passes
    }

    fn pass(&self, index: usize) -> Pass {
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
            code: 0,
            accesses: Vec::new(),
        };
        let sized_by = pass.memories().find(|(_, usage)| usage.written).or(pass.memories().next());
        pass.sized_by = sized_by.map(|(memory, _)| memory);
        for slot in &kernel.slots {
            let shared = &self.shared_arguments[slot.shared];
            let Some((own, previous)) = self.memory_index(&shared.name).zip(shared.notes.get(Word::Previous)) else {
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
        let shared = &self.shared_arguments[slot.shared];
        if let Some(memory) = self.memory_index(&shared.name) {
            return Binding::Memory(memory, slot.usage);
        }
        match &slot.kind {
            Kind::Value(ty) => Binding::Value(self.value(shared, ty, pass)),
            Kind::Pointer(ty, _) if !self.is_keys(shared) => Binding::Pointer(self.value(shared, ty, pass)),
            Kind::Pointer(..) | Kind::Image { .. } => Binding::Keys,
            Kind::Local(ty) => {
                Binding::Local { element_size: ty.size, count: self.located(slot.notes.get(Word::Size), pass) }
            }
            Kind::Sampler => {
                let given = slot.notes.get(Word::Sampler).or(shared.notes.get(Word::Sampler));
                Binding::Sampler(given.and_then(|given| self.checked(sampler(given))).unwrap_or_default())
            }
        }
    }
}

/// What a kernel may do with each argument: what its body is proved to, and no more than its qualifiers allow.
fn within_qualifiers(proved: Option<&[Access]>, signature: &Signature) -> Vec<Access> {
    let proved = proved.filter(|accesses| accesses.len() == signature.arguments.len());
    let access = |(index, argument): (usize, &reflection::Argument)| {
        let mut access = proved.map_or(Access::UNKNOWN, |accesses| accesses[index]);
        access.may_read &= argument.access != Some(ImageAccess::Write);
        access.may_write &= match argument.access {
            Some(image_access) => image_access != ImageAccess::Read,
            None => argument.space == Space::Global && !argument.constant,
        };
        access
    };
    signature.arguments.iter().enumerate().map(access).collect()
}

fn sampler(annotation: &Annotation) -> Result<Sampler, Finding> {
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
