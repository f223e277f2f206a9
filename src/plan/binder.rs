//! Makes a plan, step by step, and gathers what is wrong with it. Each step has a file below.

mod arguments;
mod display;
mod load;
mod macros;
mod memory;
mod names;
mod parameter;
mod pass;
mod value;

use super::{
    Plan,
    contents::{InputRequest, Inputs},
    flow::Flow,
    preset::{Given, Settings, WHOLE_FILE, check_size},
    reflection::{Reflection, Signature, Space},
    types::Type,
};
use crate::{
    finding::{Code, Finding, Span},
    source::{
        Source,
        annotation::{Annotation, Comment, Scope, Word, overlay},
        proof::reach::has_program_variables,
        text::closest,
        usage::{Summary, Use},
    },
};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashSet},
    rc::Rc,
};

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
    signature.name.strip_prefix(super::reflection::POCL_PREFIX).unwrap_or(&signature.name)
}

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
