//! Decides what each argument is, and which arguments stand for the same value or memory.

mod display;
mod load;
mod macros;
mod memory;
mod parameter;
mod pass;
mod value;

use super::{
    Plan,
    built_ins::built_in,
    contents::{InputRequest, Inputs},
    expr::{Expr, Variable},
    flow::Flow,
    number::Number,
    preset::{Given, Settings, WHOLE_FILE, check_size},
    reflection::{Argument, ImageAccess, Reflection, Signature, Space},
    types::{Type, lane_name},
};
use crate::{
    finding::{Code, Finding, Span},
    source::{
        Source,
        annotation::{Annotation, Comment, Scope, Word, overlay},
        proof::reach::has_program_variables,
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

/// A plan, and all that is wrong with it.
#[derive(Debug, Default)]
pub struct Planned {
    pub plan: Plan,
    /// Findings in annotations. With an error among them, the plan must not run.
    pub findings: Vec<Finding>,
    /// Errors in a preset's or `--set`'s names and values. The plan leaves those out.
    pub ignored: Vec<Finding>,
    /// Arguments that nothing can be passed to. The plan must not run.
    pub unbound: Vec<Finding>,
    /// The files that `@load`s name. Each that was not among the inputs is an error.
    pub wanted_inputs: Vec<InputRequest>,
}

impl Planned {
    pub fn of(source: &Source, reflection: &Reflection, settings: &Settings, inputs: &Inputs) -> Self {
        Binder::new(source, reflection, settings).plan(inputs)
    }

    pub fn can_run(&self) -> bool {
        self.unbound.is_empty() && !self.findings.iter().any(Finding::is_error)
    }
}

struct Binder<'a> {
    source: &'a Source,
    reflection: &'a Reflection,
    settings: &'a Settings,
    kernels: Vec<Kernel<'a>>,
    shared_arguments: Vec<SharedArgument>,
    plan: Plan,
    findings: RefCell<Vec<Finding>>,
    ignored: RefCell<Vec<Finding>>,
    unfit_values: RefCell<BTreeSet<String>>,
    unbound: Vec<Finding>,
    /// The offsets of comments that belong to something.
    claimed: RefCell<HashSet<usize>>,
    /// Every name that a setting may use.
    value_names: RefCell<BTreeSet<String>>,
    targets: BTreeSet<String>,
    lookups: Cell<usize>,
    wanted_inputs: RefCell<Vec<InputRequest>>,
}

/// A kernel that runs.
struct Kernel<'a> {
    signature: &'a Signature,
    place: Span,
    notes: Notes,
    summary: Option<Rc<Summary>>,
    slots: Vec<Slot>,
}

/// One argument of one kernel.
struct Slot {
    shared: usize,
    kind: Kind,
    usage: Use,
    /// Its own annotations, without those of its namesakes.
    notes: Notes,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Value(Type),
    Pointer(Type, Space),
    Local(Type),
    Image { rank: usize },
    Sampler,
}

/// What all arguments with one name and type stand for.
struct SharedArgument {
    name: String,
    kind: Kind,
    notes: Notes,
    usage: Use,
    place: Span,
    /// The first kernel that takes it.
    pass: usize,
}

/// The annotations and prose on one shared argument.
#[derive(Clone, Default)]
struct Notes {
    annotations: Vec<Annotation>,
    prose: String,
}

impl Notes {
    fn get(&self, word: Word) -> Option<&Annotation> {
        self.annotations.iter().rfind(|annotation| annotation.word == word)
    }

    fn has(&self, word: Word) -> bool {
        self.get(word).is_some()
    }

    fn with(&self, overrides: &[Annotation]) -> Self {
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
    fn new(source: &'a Source, reflection: &'a Reflection, settings: &'a Settings) -> Self {
        Self {
            source,
            reflection,
            settings,
            kernels: Vec::new(),
            shared_arguments: Vec::new(),
            plan: Plan::default(),
            findings: RefCell::default(),
            ignored: RefCell::default(),
            unfit_values: RefCell::default(),
            unbound: Vec::new(),
            claimed: RefCell::default(),
            value_names: RefCell::default(),
            targets: BTreeSet::from([WHOLE_FILE.into()]),
            lookups: Cell::new(0),
            wanted_inputs: RefCell::default(),
        }
    }

    fn plan(mut self, inputs: &Inputs) -> Planned {
        self.read_kernels();
        // Expressions may name any parameter or memory, so all are declared before any is described.
        self.declare_parameters();
        self.plan.memories = self.memories(inputs);
        self.describe_parameters();
        self.plan.passes = self.passes();
        self.plan.code = self.source.code_key();
        let has_program_variables = has_program_variables(self.source, &self.reflection.layouts.live);
        self.plan.flow = Flow::of(&self.plan.passes, &self.plan.memories, &self.plan.parameters, has_program_variables);
        self.plan.display = self.display();
        self.read_file_annotations();
        self.check_leftovers();
        self.plan.unfit_values = self.unfit_values.into_inner();
        let mut findings = self.findings.into_inner();
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.span.clone(), finding.message.clone())));
        Planned {
            plan: self.plan,
            findings,
            ignored: self.ignored.into_inner(),
            unbound: self.unbound,
            wanted_inputs: self.wanted_inputs.into_inner(),
        }
    }

    fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    /// Leaves out the value that was given for `name`.
    fn ignore_value(&self, name: &str, why: Finding) {
        self.unfit_values.borrow_mut().insert(name.into());
        self.ignored.borrow_mut().push(why);
    }

    /// The value, or `None` with the error reported.
    fn checked<T>(&self, result: Result<T, Finding>) -> Option<T> {
        result.map_err(|finding| self.report(finding)).ok()
    }

    /// What a preset or `--set` gives for `name`.
    fn given(&self, name: &str) -> Option<&'a Given> {
        self.value_names.borrow_mut().insert(name.into());
        self.settings.values.get(name)
    }

    fn notes<'c>(&self, comments: impl IntoIterator<Item = &'c Comment>) -> Notes {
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
    fn check_scope(&self, notes: &Notes, allowed: &[Scope], what: &str) {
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
        for index in 0..self.shared_arguments.len() {
            let name = self.shared_arguments[index].name.clone();
            let mut overrides = self.overrides(&name, ARGUMENT_SCOPES);
            for kernel in &self.kernels {
                for (_, argument) in
                    kernel.slots.iter().zip(&kernel.signature.arguments).filter(|(s, _)| s.shared == index)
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
            self.shared_arguments[index].notes = self.shared_arguments[index].notes.with(&overrides);
        }
        if self.kernels.is_empty() {
            let problem = Finding::error(Code::NoKernel, "there is no kernel to run").at(source.place(0));
            self.unbound.push(problem.hint("Write one, such as: kernel void paint(write_only image2d_t out) { … }"));
        }
    }

    /// The overrides for `target` that fit `scopes`. A kernel and an argument may share a name.
    fn overrides(&mut self, target: &str, scopes: &[Scope]) -> Vec<Annotation> {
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
        let namesake = |shared: &SharedArgument| {
            shared.name == name || shared.name.split_once('.').is_some_and(|(_, own)| own == name)
        };
        let index = self
            .shared_arguments
            .iter()
            .position(|shared| namesake(shared) && shared.kind.shares_with(&kind))
            .unwrap_or_else(|| {
                if self.shared_arguments.iter().any(|shared| shared.name == name) {
                    let message =
                        format!("`{name}` has another type here than before, so this is a second thing, `{qualified}`");
                    self.report(
                        Finding::warning(Code::Argument, message)
                            .at(place.clone())
                            .hint("Give both one type, or rename one."),
                    );
                    name = qualified;
                }
                let (kind, place, pass) = (kind.clone(), place.clone(), self.kernels.len());
                self.shared_arguments.push(SharedArgument {
                    name,
                    kind,
                    notes: Notes::default(),
                    usage: Use::default(),
                    place,
                    pass,
                });
                self.shared_arguments.len() - 1
            });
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
    fn expr(&self, annotation: &Annotation, text: &str, pass: usize) -> Result<Expr, Finding> {
        self.lookups.set(0);
        self.parse(&annotation.place, text, pass).map_err(|why| annotation.error(why))
    }

    fn parse(&self, place: &Span, text: &str, pass: usize) -> Result<Expr, String> {
        Expr::parse(&self.with_bound_macros(place, text)?, &|name| self.resolve(name, place, pass))
    }

    fn exprs(&self, annotation: &Annotation, pass: usize) -> Result<Vec<Expr>, Finding> {
        annotation.arguments.iter().map(|text| self.expr(annotation, text, pass)).collect()
    }

    /// Arguments that may use numbers and macros only.
    fn constants(&self, annotation: &Annotation, texts: &[String]) -> Result<Vec<Number>, Finding> {
        let constant = |text: &String| {
            let number = self.expr(annotation, text, 0)?.constant().filter(|number| number.real().is_finite());
            number.ok_or_else(|| annotation.error(format!("`{text}` must be a fixed, finite number")))
        };
        texts.iter().map(constant).collect()
    }

    fn resolve(&self, name: &str, place: &Span, pass: usize) -> Result<Expr, String> {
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
        let computed = self
            .shared_arguments
            .iter()
            .find(|shared| shared.name == name)
            .and_then(|shared| shared.notes.get(Word::Is));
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
                let known =
                    self.shared_arguments.iter().map(|shared| &*shared.name).chain(["width", "height", "pass_index"]);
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
                let problem =
                    Finding::error(Code::Setting, format!("no kernel or argument is called `{}`", entry.target));
                let plain = self.targets.iter().filter(|target| !target.contains('.'));
                self.plan.unfit_overrides.insert(entry.target.clone());
                self.ignored.borrow_mut().push(problem.at(entry.place.clone()).hint(suggestion(&entry.target, plain)));
            }
        }
    }
}

/// A kernel's name in the source. PoCL puts a prefix on one that is called like a built-in.
fn written_name(signature: &Signature) -> &str {
    signature.name.strip_prefix("_cl_").unwrap_or(&signature.name)
}

const ARGUMENT_SCOPES: &[Scope] = &[Scope::Value, Scope::Memory, Scope::Argument];

/// Names the nearest of `known`, or lists them.
fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let known: Vec<_> = known.map(String::as_str).collect();
    match closest(name, known.iter().copied()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None if known.is_empty() => "There are none.".into(),
        None => format!("The names are: {}.", known.join(", ")),
    }
}

fn misplaced(annotation: &Annotation, place: &str) -> Finding {
    let home = match annotation.word.scope() {
        Scope::Kernel => "in the comment directly above a kernel, with no blank line between",
        Scope::Memory => "in a comment after a kernel's image or pointer argument",
        Scope::Value => "in a comment after a kernel's number, vector or struct argument",
        Scope::Argument => "in a comment after a kernel's argument",
        Scope::File => "in any comment, or under \"*\" in a preset",
        Scope::Override => "in a preset or after --annotate",
    };
    Finding::warning(Code::Annotation, format!("@{} has no effect {place}", annotation.word.name()))
        .at(annotation.place.clone())
        .hint(format!("It belongs {home}."))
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
