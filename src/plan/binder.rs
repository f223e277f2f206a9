//! Decides what each argument is, and which arguments are the same thing.

mod macros;

use super::{
    Plan, Planned,
    contents::Inputs,
    expr::{Expr, Variable},
    number::Number,
    preset::{Given, Settings, WHOLE_FILE, check_size},
    reflection::{Access, Argument, Reflection, Signature, Space},
    types::{Type, lane_name},
    value::built_in,
};
use crate::{
    diagnostics::Diagnostic,
    source::{
        Place, Source,
        annotation::{Annotation, Comment, Scope, Word, overlay},
        text::closest,
        usage::{Summary, Usage, Use},
    },
};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashSet},
    rc::Rc,
};

/// How many names one expression may go through.
const MAX_LOOKUPS: usize = 200;

pub(super) struct Binder<'a> {
    pub source: &'a Source,
    pub reflection: &'a Reflection,
    pub settings: &'a Settings,
    pub kernels: Vec<Kernel<'a>>,
    pub things: Vec<Thing>,
    pub plan: Plan,
    pub findings: RefCell<Vec<Diagnostic>>,
    ignored: RefCell<Vec<Diagnostic>>,
    unfit_values: RefCell<BTreeSet<String>>,
    pub unbound: Vec<Diagnostic>,
    /// The offsets of comments that belong to something.
    claimed: RefCell<HashSet<usize>>,
    /// Every name that a setting may use.
    value_names: RefCell<BTreeSet<String>>,
    targets: BTreeSet<String>,
    lookups: Cell<usize>,
}

/// A kernel that runs.
pub(super) struct Kernel<'a> {
    pub signature: &'a Signature,
    pub place: Place,
    pub notes: Notes,
    pub summary: Option<Rc<Summary>>,
    pub slots: Vec<Slot>,
}

/// One argument of one kernel.
pub(super) struct Slot {
    pub thing: usize,
    pub kind: Kind,
    pub usage: Use,
    /// Its own annotations, without those of its namesakes.
    pub notes: Notes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Value(Type),
    Pointer(Type, Space),
    Local(Type),
    Image { rank: usize },
    Sampler,
}

/// What all arguments with one name and type stand for.
pub(super) struct Thing {
    pub name: String,
    pub kind: Kind,
    pub notes: Notes,
    pub usage: Use,
    pub place: Place,
    /// The first kernel that takes it.
    pub pass: usize,
}

/// The annotations and prose on one thing.
#[derive(Clone, Default)]
pub(super) struct Notes {
    pub annotations: Vec<Annotation>,
    pub prose: String,
}

impl Notes {
    pub fn get(&self, word: Word) -> Option<&Annotation> {
        self.annotations.iter().rfind(|annotation| annotation.word == word)
    }

    pub fn has(&self, word: Word) -> bool {
        self.get(word).is_some()
    }

    pub fn with(&self, overrides: &[Annotation]) -> Self {
        Self { annotations: overlay(self.annotations.clone(), overrides), prose: self.prose.clone() }
    }
}

impl Kind {
    /// Whether arguments of the two kinds can share one value or memory.
    fn shares_with(&self, other: &Self) -> bool {
        let lanes = |ty: &Type| ty.uniform().filter(|_| !ty.is_struct()).map(|(_, lanes)| lanes);
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a == b || lanes(a).is_some() && lanes(a) == lanes(b),
            (Self::Pointer(a, _), Self::Pointer(b, _)) => a == b,
            _ => self == other,
        }
    }
}

impl<'a> Binder<'a> {
    pub fn new(source: &'a Source, reflection: &'a Reflection, settings: &'a Settings) -> Self {
        Self {
            source,
            reflection,
            settings,
            kernels: Vec::new(),
            things: Vec::new(),
            plan: Plan::default(),
            findings: RefCell::default(),
            ignored: RefCell::default(),
            unfit_values: RefCell::default(),
            unbound: Vec::new(),
            claimed: RefCell::default(),
            value_names: RefCell::default(),
            targets: BTreeSet::from([WHOLE_FILE.into()]),
            lookups: Cell::new(0),
        }
    }

    pub fn plan(mut self, inputs: &mut dyn Inputs) -> Planned {
        self.read_kernels();
        // Expressions may name any parameter or memory, so all are declared before any is described.
        self.declare_parameters();
        self.plan.memories = self.memories(inputs);
        self.describe_parameters();
        self.plan.passes = (0..self.kernels.len()).map(|index| self.pass(index)).collect();
        self.plan.display = self.display();
        self.read_file_annotations();
        self.check_leftovers();
        self.plan.unfit_values = self.unfit_values.into_inner();
        let mut findings = self.findings.into_inner();
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.place.clone(), finding.message.clone())));
        Planned { plan: self.plan, findings, ignored: self.ignored.into_inner(), unbound: self.unbound }
    }

    pub fn report(&self, finding: Diagnostic) {
        self.findings.borrow_mut().push(finding);
    }

    /// Leaves out the value that was given for `name`.
    pub fn ignore_value(&self, name: &str, why: Diagnostic) {
        self.unfit_values.borrow_mut().insert(name.into());
        self.ignored.borrow_mut().push(why);
    }

    /// The value, or `None` with the error reported.
    pub fn checked<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|finding| self.report(finding)).ok()
    }

    /// What a preset or `--set` gives for `name`.
    pub fn given(&self, name: &str) -> Option<&'a Given> {
        self.value_names.borrow_mut().insert(name.into());
        self.settings.values.get(name)
    }

    pub fn notes<'c>(&self, comments: impl IntoIterator<Item = &'c Comment>) -> Notes {
        let mut notes = Notes::default();
        for comment in comments.into_iter().filter(|c| self.is_live(c.span.start)) {
            self.claimed.borrow_mut().insert(comment.span.start);
            notes
                .annotations
                .extend(comment.note.annotations.iter().filter(|a| a.word.scope() != Scope::File).cloned());
            notes.prose = format!("{} {}", notes.prose, comment.note.prose).trim().into();
        }
        notes
    }

    fn is_live(&self, offset: usize) -> bool {
        self.source.is_live(offset, &self.reflection.layouts.live)
    }

    /// Warns of each annotation that cannot stand on `what`.
    pub fn check_scope(&self, notes: &Notes, allowed: &[Scope], what: &str) {
        for stray in notes.annotations.iter().filter(|annotation| !allowed.contains(&annotation.word.scope())) {
            self.report(misplaced(stray, &format!("on {what}")));
        }
    }

    fn read_kernels(&mut self) {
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
        for index in 0..self.things.len() {
            let name = self.things[index].name.clone();
            let mut overrides = self.overrides(&name, ARGUMENT_SCOPES);
            for kernel in &self.kernels {
                for (_, argument) in
                    kernel.slots.iter().zip(&kernel.signature.arguments).filter(|(s, _)| s.thing == index)
                {
                    if argument.name != name {
                        overrides.extend(self.settings.overrides(&argument.name));
                    }
                    overrides.extend(self.settings.overrides(&format!(
                        "{}.{}",
                        written_name(kernel.signature),
                        argument.name
                    )));
                }
            }
            self.things[index].notes = self.things[index].notes.with(&overrides);
        }
        if self.kernels.is_empty() {
            let problem = Diagnostic::error("there is no kernel to run").at(source.place(0));
            self.unbound.push(problem.hint("Write one, such as: kernel void paint(write_only image2d_t out) { … }"));
        }
    }

    /// The overrides for `target` that fit `scopes`. A kernel and an argument may share a name.
    pub fn overrides(&mut self, target: &str, scopes: &[Scope]) -> Vec<Annotation> {
        self.targets.insert(target.into());
        let shared = self.reflection.kernels.iter().any(|kernel| kernel.name == target)
            && self.reflection.kernels.iter().flat_map(|kernel| &kernel.arguments).any(|a| a.name == target);
        let fits = |a: &Annotation| !shared || a.word == Word::No || scopes.contains(&a.word.scope());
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
            self.unbound.push(Diagnostic::error(message).at(place).hint(hint));
            return;
        };
        let usage = usage_of(argument, kernel.summary.as_deref());
        let mut name = own.get(Word::Bind).map_or(&argument.name, |bind| &bind.arguments[0]).clone();
        if matches!(kind, Kind::Local(_)) {
            name = qualified.clone();
        }
        let namesake =
            |thing: &Thing| thing.name == name || thing.name.split_once('.').is_some_and(|(_, own)| own == name);
        let index = self
            .things
            .iter()
            .position(|thing| namesake(thing) && thing.kind.shares_with(&kind))
            .unwrap_or_else(|| {
                if self.things.iter().any(|thing| thing.name == name) {
                    let message =
                        format!("`{name}` has another type here than before, so this is a second thing, `{qualified}`");
                    self.report(
                        Diagnostic::warning(message).at(place.clone()).hint("Give both one type, or rename one."),
                    );
                    name = qualified;
                }
                let (kind, place, pass) = (kind.clone(), place.clone(), self.kernels.len());
                self.things.push(Thing { name, kind, notes: Notes::default(), usage: Use::default(), place, pass });
                self.things.len() - 1
            });
        let thing = &mut self.things[index];
        thing.usage.merge(usage);
        thing.notes.annotations.extend(written.annotations);
        if thing.notes.prose.is_empty() {
            thing.notes.prose = written.prose;
        }
        let fractional = matches!(&kind, Kind::Value(ty) if ty.numbers().all(|(scalar, _)| scalar.is_float()));
        if matches!(kind, Kind::Pointer(_, Space::Global)) || fractional {
            thing.kind = kind.clone();
        }
        kernel.slots.push(Slot { thing: index, kind, usage, notes: own });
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

    /// Parses one of an annotation's arguments. `local_x` and `local_y` are those of `pass`.
    pub fn expr(&self, annotation: &Annotation, text: &str, pass: usize) -> Result<Expr, Diagnostic> {
        self.lookups.set(0);
        self.parse(&annotation.place, text, pass).map_err(|why| annotation.error(why))
    }

    fn parse(&self, place: &Place, text: &str, pass: usize) -> Result<Expr, String> {
        Expr::parse(&self.with_bound_macros(place, text)?, &|name| self.resolve(name, place, pass))
    }

    pub fn exprs(&self, annotation: &Annotation, pass: usize) -> Result<Vec<Expr>, Diagnostic> {
        annotation.arguments.iter().map(|text| self.expr(annotation, text, pass)).collect()
    }

    /// Arguments that may use numbers and macros only.
    pub fn constants(&self, annotation: &Annotation, texts: &[String]) -> Result<Vec<Number>, Diagnostic> {
        let constant = |text: &String| {
            let number = self.expr(annotation, text, 0)?.constant().filter(|number| number.real().is_finite());
            number.ok_or_else(|| annotation.error(format!("`{text}` must be a fixed, finite number")))
        };
        texts.iter().map(constant).collect()
    }

    fn resolve(&self, name: &str, place: &Place, pass: usize) -> Result<Expr, String> {
        if self.lookups.replace(self.lookups.get() + 1) > MAX_LOOKUPS {
            return Err(format!("`{name}` is defined in terms of itself"));
        }
        let (base, last) = name.rsplit_once('.').unwrap_or((name, ""));
        let lane = |lanes| (0..lanes).find(|&lane| lanes > 1 && lane_name(lane, lanes) == last);
        for (index, parameter) in self.plan.parameters.iter().enumerate() {
            let whole = (parameter.name == name && parameter.lanes == 1).then_some(0);
            if let Some(lane) = whole.or_else(|| lane(parameter.lanes).filter(|_| parameter.name == base)) {
                return Ok(Expr::Variable(Variable::Parameter { index, lane }));
            }
        }
        if let Some(memory) = self.memory_index(base) {
            return Ok(Expr::Variable(match ["width", "height", "depth"].iter().position(|side| *side == last) {
                Some(axis) => Variable::Side { memory, axis },
                None if last == "count" => Variable::Count(memory),
                None => return Err(format!("`{base}` is memory: write {base}.count, {base}.width or {base}.height")),
            }));
        }
        let computed = self.things.iter().find(|thing| thing.name == name).and_then(|thing| thing.notes.get(Word::Is));
        if let Some((is, [text])) = computed.map(|is| (is, &is.arguments[..]))
            && built_in(name, None).is_none()
        {
            return self.parse(&is.place, text, pass);
        }
        if let Some(number) = self.macro_value(place, name)? {
            return Ok(Expr::Number(number));
        }
        if let Some(axis) = ["local_x", "local_y", "local_z"].iter().position(|local| *local == name) {
            return Ok(Expr::Variable(Variable::Local { pass, axis }));
        }
        match built_in(base, None) {
            Some(lanes) if lanes.len() == 1 && last.is_empty() => Ok(lanes[0].clone()),
            Some(lanes) if let Some(lane) = lane(lanes.len()) => Ok(lanes[lane].clone()),
            _ => {
                let known = self.things.iter().map(|thing| &*thing.name).chain(["width", "height", "pass_index"]);
                let guess =
                    closest(base, known).filter(|near| *near != base).map(|near| format!(" (did you mean `{near}`?)"));
                Err(format!("`{name}` is no number, scalar parameter or macro{}", guess.unwrap_or_default()))
            }
        }
    }

    fn read_file_annotations(&mut self) {
        let all = self.source.file_annotations(&self.reflection.layouts.live, &self.settings.overrides(WHOLE_FILE));
        let notes = Notes { annotations: all, prose: String::new() };
        self.check_scope(&notes, &[Scope::File], "the whole file");
        let canvas = notes.get(Word::Canvas).and_then(|canvas| {
            let sides = self.checked(self.constants(canvas, &canvas.arguments))?;
            self.checked(check_size([0, 1].map(|axis| sides[axis].real() as usize)).map_err(|why| canvas.error(why)))
        });
        let loaded = self.plan.memories.iter().find_map(|memory| memory.loaded_size());
        self.plan.canvas = self.settings.size.or(canvas).or(loaded);
        self.plan.restart = notes.has(Word::Restart);
    }

    /// Reports annotations and settings that nothing has used.
    fn check_leftovers(&mut self) {
        for comment in self.source.comments.iter().filter(|comment| self.is_live(comment.span.start)) {
            self.findings.borrow_mut().extend(comment.note.problems.iter().cloned());
            let in_struct = self.source.outline.structs.iter().any(|s| s.span.contains(&comment.span.start));
            if !self.claimed.borrow().contains(&comment.span.start) && !in_struct {
                let strays =
                    comment.note.annotations.iter().filter(|annotation| annotation.word.scope() != Scope::File);
                strays.for_each(|stray| self.report(misplaced(stray, "here")));
            }
        }
        let names = self.value_names.borrow();
        for (name, given) in self.settings.values.iter().filter(|(name, _)| !names.contains(*name)) {
            let why = given.error(name, "no parameter or memory has this name");
            self.ignore_value(name, why.hint(suggestion(name, names.iter())));
        }
        for entry in &self.settings.annotate {
            self.findings.borrow_mut().extend(entry.note().problems);
            if !self.targets.contains(&entry.target) && !names.contains(&entry.target) {
                let problem = Diagnostic::error(format!("no kernel or argument is called `{}`", entry.target));
                let plain = self.targets.iter().filter(|target| !target.contains('.'));
                self.plan.unfit_overrides.insert(entry.target.clone());
                self.ignored.borrow_mut().push(problem.at(entry.place.clone()).hint(suggestion(&entry.target, plain)));
            }
        }
    }
}

/// A kernel's name in the source. PoCL puts a prefix on one that is called like a built-in.
pub(super) fn written_name(signature: &Signature) -> &str {
    signature.name.strip_prefix("_cl_").unwrap_or(&signature.name)
}

const ARGUMENT_SCOPES: &[Scope] = &[Scope::Value, Scope::Memory, Scope::Argument];

/// Names the nearest of `known`, or lists them.
pub(super) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let known: Vec<_> = known.map(String::as_str).collect();
    match closest(name, known.iter().copied()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None if known.is_empty() => "There are none.".into(),
        None => format!("The names are: {}.", known.join(", ")),
    }
}

fn misplaced(annotation: &Annotation, place: &str) -> Diagnostic {
    let home = match annotation.word.scope() {
        Scope::Kernel => "in the comment directly above a kernel, with no blank line between",
        Scope::Memory => "in a comment after a kernel's image or pointer argument",
        Scope::Value => "in a comment after a kernel's number, vector or struct argument",
        Scope::Argument => "in a comment after a kernel's argument",
        Scope::File => "in any comment, or under \"*\" in a preset",
        Scope::Override => "in a preset or after --annotate",
    };
    Diagnostic::warning(format!("@{} has no effect {place}", annotation.word.name()))
        .at(annotation.place.clone())
        .hint(format!("It belongs {home}."))
}

/// What the body does with an argument, corrected by what its qualifiers allow.
fn usage_of(argument: &Argument, summary: Option<&Summary>) -> Use {
    let unseen = Use { read: true, written: true, indexed: true, ..Use::default() };
    let mut usage = summary.map_or(unseen, |summary| summary.uses.get(&argument.name).copied().unwrap_or_default());
    match argument.access {
        Some(Access::Write) => (usage.read, usage.written) = (false, true),
        Some(Access::Read) => (usage.read, usage.written) = (true, false),
        _ if argument.constant || argument.space != Space::Global => (usage.written, usage.atomic) = (false, false),
        _ => {}
    }
    usage
}
