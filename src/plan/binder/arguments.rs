//! Decides what each argument is, and which arguments stand for the same value or memory.

use super::{Binder, Kernel, Kind, Notes, SharedArgument, Slot, written_name};
use crate::{
    finding::{Code, Finding, Span},
    plan::reflection::{Argument, ImageAccess, Space},
    source::{
        annotation::{Annotation, Scope, Word},
        usage::{Summary, Usage, Use},
    },
};

const ARGUMENT_SCOPES: &[Scope] = &[Scope::Value, Scope::Memory, Scope::Argument];

impl Binder<'_> {
    pub(super) fn read_kernels(&mut self) {
        let (source, live) = (self.source, &self.reflection.layouts.live);
        let mut signatures: Vec<_> = self.reflection.kernels.iter().collect();
        // A kernel that a macro writes stands where its name is first mentioned.
        let mention = |name: &str| source.outline.code.iter().find(|t| source.word(t) == name).map(|t| t.start);
        let offset = |name: &str| source.function(name, live).map(|f| source.offset_of(f)).or_else(|| mention(name));
        signatures.sort_by_cached_key(|signature| offset(written_name(signature)).unwrap_or(usize::MAX));
        let mut usage = Usage::new(source, live);
        for signature in signatures {
            let name = written_name(signature);
            let function = source.function(name, live);
            let notes = self.notes(function.map_or(&[][..], |function| source.comments_above(function)));
            let notes = notes.with(&self.overrides(name, &[Scope::Kernel]));
            self.check_scope(&notes, &[Scope::Kernel], "a kernel");
            let place = source.place(offset(written_name(signature)).unwrap_or(0));
            let mut kernel = Kernel { signature, place, notes, summary: usage.summary(name), slots: Vec::new() };
            for argument in &signature.arguments {
                let declared = function
                    .and_then(|f| f.arguments.iter().find(|a| a.name == argument.name && self.is_live(a.offset)));
                self.read_argument(&mut kernel, argument, declared.map(|declarator| declarator.offset));
            }
            if !kernel.notes.has(Word::Skip) {
                self.kernels.push(kernel);
            }
        }
        (0..self.shared_arguments.len()).for_each(|index| self.override_shared_argument(index));
        if self.kernels.is_empty() {
            let problem = Finding::error(Code::NoKernel, "there is no kernel to run").at(source.place(0));
            self.unbound.push(problem.hint("Write one, such as: kernel void paint(write_only image2d_t out) { … }"));
        }
    }

    /// Lays over its annotations the overrides for each name that it goes by.
    fn override_shared_argument(&mut self, index: usize) {
        let name = self.shared_arguments[index].name.clone();
        let mut overrides = self.overrides(&name, ARGUMENT_SCOPES);
        for kernel in &self.kernels {
            let arguments = kernel.slots.iter().zip(&kernel.signature.arguments);
            for (_, argument) in arguments.filter(|(slot, _)| slot.shared == index) {
                if argument.name != name {
                    overrides.extend(self.settings.overrides(&argument.name));
                }
                let qualified = format!("{}.{}", written_name(kernel.signature), argument.name);
                overrides.extend(self.settings.overrides(&qualified));
            }
        }
        self.shared_arguments[index].notes = self.shared_arguments[index].notes.with(&overrides);
    }

    /// The overrides for `target` that fit `scopes`. A kernel and an argument may share a name.
    pub(super) fn overrides(&mut self, target: &str, scopes: &[Scope]) -> Vec<Annotation> {
        self.targets.insert(target.into());
        let is_both = self.reflection.kernels.iter().any(|kernel| kernel.name == target)
            && self.reflection.kernels.iter().flat_map(|kernel| &kernel.arguments).any(|a| a.name == target);
        let fits = |a: &Annotation| !is_both || a.word == Word::No || scopes.contains(&a.word.scope());
        self.settings.overrides(target).into_iter().filter(fits).collect()
    }

    fn read_argument(&mut self, kernel: &mut Kernel, argument: &Argument, offset: Option<usize>) {
        let written = self.notes(offset.map(|offset| self.source.comments_of(offset)).unwrap_or_default());
        let qualified = format!("{}.{}", written_name(kernel.signature), argument.name);
        let own = written
            .with(&self.overrides(&argument.name, ARGUMENT_SCOPES))
            .with(&self.overrides(&qualified, ARGUMENT_SCOPES));
        if kernel.notes.has(Word::Skip) {
            self.given(&argument.name);
            return;
        }
        let place = offset.map_or(kernel.place.clone(), |offset| self.source.place(offset));
        let Some(kind) = self.kind(argument) else {
            let message = match &*argument.type_name {
                "" => format!("the driver does not tell the type of `{}`", argument.name),
                type_name => format!("kernelpad cannot pass anything to `{type_name} {}`", argument.name),
            };
            let hint = "Arguments can be numbers, vectors, structs, pointers to those, samplers and images.";
            self.unbound.push(Finding::error(Code::Argument, message).at(place).hint(hint));
            return;
        };
        let usage = usage_of(argument, kernel.summary.as_deref());
        let mut name = own.get(Word::Bind).map_or(&argument.name, |bind| &bind.arguments[0]).clone();
        if matches!(kind, Kind::Local(_)) {
            name = qualified.clone();
        }
        let index = self.share(name, qualified, &kind, place);
        let shared = &mut self.shared_arguments[index];
        shared.usage.merge(usage);
        shared.notes.annotations.extend(written.annotations);
        if shared.notes.prose.is_empty() {
            shared.notes.prose = written.prose;
        }
        let fractional = matches!(&kind, Kind::Value(ty) if ty.numbers().all(|(scalar, _)| scalar.is_float()));
        if matches!(kind, Kind::Pointer(_, Space::Global)) || fractional {
            shared.kind = kind.clone();
        }
        kernel.slots.push(Slot { shared: index, kind, usage, notes: own });
    }

    /// The index of what arguments of this name and kind stand for. It is made for the first of them.
    fn share(&mut self, mut name: String, qualified: String, kind: &Kind, place: Span) -> usize {
        let is_namesake = |shared: &SharedArgument| {
            shared.name == name || shared.name.split_once('.').is_some_and(|(_, own)| own == name)
        };
        let fits = |shared: &SharedArgument| is_namesake(shared) && shared.kind.shares_with(kind);
        if let Some(index) = self.shared_arguments.iter().position(fits) {
            return index;
        }
        if self.shared_arguments.iter().any(|shared| shared.name == name) {
            let message =
                format!("`{name}` has another type here than before, so this is a second thing, `{qualified}`");
            let warning = Finding::warning(Code::Argument, message).at(place.clone());
            self.report(warning.hint("Give both one type, or rename one."));
            name = qualified;
        }
        let (notes, usage, pass) = (Notes::default(), Use::default(), self.kernels.len());
        self.shared_arguments.push(SharedArgument { name, kind: kind.clone(), notes, usage, place, pass });
        self.shared_arguments.len() - 1
    }

    fn kind(&self, argument: &Argument) -> Option<Kind> {
        let names = self.source.aliases(argument.base_type());
        if argument.access.is_some() {
            let rank = ["image1d_t", "image2d_t", "image3d_t"].iter().position(|image| names.contains(image))?;
            return Some(Kind::Image { rank: rank + 1 });
        }
        if names.contains(&"sampler_t") {
            return Some(Kind::Sampler);
        }
        let ty = self.reflection.type_of(argument).filter(|ty| ty.size > 0)?;
        Some(match argument.space {
            Space::Private => Kind::Value(ty),
            Space::Local => Kind::Local(ty),
            space => Kind::Pointer(ty, space),
        })
    }
}

/// What the body does with an argument, corrected by what its qualifiers allow.
fn usage_of(argument: &Argument, summary: Option<&Summary>) -> Use {
    let unseen = Use { read: true, written: true, indexed: true, ..Use::default() };
    let mut usage = summary.map_or(unseen, |summary| summary.uses.get(&argument.name).copied().unwrap_or_default());
    match argument.access {
        Some(ImageAccess::Write) => (usage.read, usage.written) = (false, true),
        Some(ImageAccess::Read) => (usage.read, usage.written) = (true, false),
        _ if argument.constant || argument.space != Space::Global => (usage.written, usage.atomic) = (false, false),
        _ => {}
    }
    usage
}
