//! Makes a pass of each kernel.

use super::{Binder, Kind, Slot, written_name};
use crate::{
    finding::Finding,
    plan::{
        expr::Expr,
        pass::{Address, Binding, Located, Pass, Sampler},
    },
    source::annotation::{Annotation, Word},
};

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
