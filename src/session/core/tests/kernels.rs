//! Small real plans, and an engine that runs them on hashes in place of pixels.

use crate::{
    build::{prepare::Prepared, program::Program, project::Loaded},
    finding::{Code, Finding},
    hash::key,
    plan::{
        binder::Planned,
        job::{Argument, Binary, Job, Op, Step},
        reflection::{self, Reflection, Signature, Space},
        schedule::Executable,
    },
    source::Source,
};
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Still,
    Timed,
    /// A `@once` changes the state in place, and each frame goes on from it.
    Simulation,
    /// The same state is only shown.
    View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flaw {
    None,
    Unreadable,
    DoesNotCompile,
    Crashes,
    Hangs,
}

/// What the user has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub project: u8,
    pub kind: Kind,
    pub flaw: Flaw,
    /// A number in the kernel of each frame, which also decides where that writes.
    pub number: u8,
    /// A number in the `@once`.
    pub seed: u8,
}

/// Values by their positions. Positions that nothing has written are left out.
pub type Contents = BTreeMap<u8, u64>;

thread_local! {
    /// By the key of the binary.
    static PROGRAMS: RefCell<HashMap<u64, (Text, Arc<Program>)>> = RefCell::default();
}

impl Text {
    pub fn has_error(self) -> bool {
        matches!(self.flaw, Flaw::Unreadable | Flaw::DoesNotCompile)
    }

    pub fn prepared(self, is_draft: bool) -> Prepared {
        if self.has_error() {
            return Finding::error(Code::Compiler, "no").into();
        }
        let made = PROGRAMS.with_borrow_mut(|programs| {
            programs.entry(key((self, is_draft))).or_insert_with(|| (self, Arc::new(self.program(is_draft)))).clone()
        });
        Prepared { program: Some(made.1), ..Prepared::default() }
    }

    pub fn of(binary_key: u64) -> Self {
        PROGRAMS.with_borrow(|programs| programs[&binary_key].0)
    }

    fn program(self, is_draft: bool) -> Program {
        let Self { number, seed, .. } = self;
        let mark = key((self.project, self.flaw));
        let (code, kernels) = match self.kind {
            Kind::Still => (
                format!("kernel void paint(global int *out, int gain) {{ out[{number}] = gain + {mark}; }}"),
                vec![signature("paint", &["*out", "gain"])],
            ),
            Kind::Timed => (
                format!(
                    "kernel void paint(global int *out, int gain, int frame) {{ out[{number}] = gain * frame + {mark}; }}"
                ),
                vec![signature("paint", &["*out", "gain", "frame"])],
            ),
            Kind::Simulation => (
                format!(
                    "// @once\nkernel void sow(global int *cells) {{ cells[0] += {seed}; }}\n\
                     kernel void grow(global int *cells, int gain, global int *out) {{ out[{number}] = cells[0] += gain + {mark}; }}"
                ),
                vec![signature("sow", &["*cells"]), signature("grow", &["*cells", "gain", "*out"])],
            ),
            Kind::View => (
                format!(
                    "// @once\nkernel void sow(global int *cells) {{ cells[0] += {seed}; }}\n\
                     kernel void view(global int *cells, int gain, global int *out) {{ out[{number}] = cells[0] + gain + {mark}; }}"
                ),
                vec![signature("sow", &["*cells"]), signature("view", &["*cells", "gain", "*out"])],
            ),
        };
        let source = Arc::new(Source::fixture(&code));
        let reflection = Reflection { kernels, ..Reflection::default() };
        let planned = Planned::of(&source, &reflection, &Default::default(), &Default::default());
        assert!(planned.can_run(), "{:?}", planned.findings);
        let binary = Arc::new(Binary { key: key((self, is_draft)), ..Binary::default() });
        Program {
            loaded: Arc::new(Loaded { target: Default::default(), preset: Default::default(), source }),
            plan: planned.plan,
            code: Executable { binary, checked: None, literals: None, draft: is_draft, borrowed: None },
        }
    }

    /// The picture that `render` gives.
    pub fn rendered(self, gain: i32, frame: u64) -> Contents {
        let value = match self.kind {
            Kind::Still => painted(self, false, &[gain]),
            Kind::Timed => painted(self, false, &[gain, frame as i32]),
            Kind::View => grown(sown(0, self, false), self, false, gain),
            Kind::Simulation => (0..=frame).fold(sown(0, self, false), |cells, _| grown(cells, self, false, gain)),
        };
        Contents::from([(self.number, value)])
    }
}

/// A name with a star is a buffer.
fn signature(name: &str, arguments: &[&str]) -> Signature {
    let argument = |name: &&str| {
        let (type_name, space) = if name.starts_with('*') { ("int*", Space::Global) } else { ("int", Space::Private) };
        reflection::Argument {
            name: name.replace('*', ""),
            type_name: type_name.into(),
            space,
            access: None,
            constant: false,
        }
    };
    Signature {
        name: name.into(),
        arguments: arguments.iter().map(argument).collect(),
        max_group: 64,
        ..Signature::default()
    }
}

// A draft rounds otherwise, so each of these tells whether one has run.

fn painted(text: Text, is_draft: bool, values: &[i32]) -> u64 {
    key((text.project, text.number, is_draft, values))
}

fn sown(cells: u64, text: Text, is_draft: bool) -> u64 {
    key((cells, text.seed, is_draft))
}

fn grown(cells: u64, text: Text, is_draft: bool, gain: i32) -> u64 {
    key((cells, painted(text, is_draft, &[gain])))
}

#[derive(Default)]
pub struct Engine {
    programs: Vec<u64>,
    memories: HashMap<String, Contents>,
    checkpoint: HashMap<String, Contents>,
}

/// The flaw of the first kernel in `job` that has one, with the index of its op.
pub fn flaw_in(job: &Job) -> Option<(usize, Flaw)> {
    let flaw = |op: &Op| if let Op::Run(step) = op { Text::of(step.program).flaw } else { Flaw::None };
    job.ops.iter().map(flaw).enumerate().find(|(_, flaw)| *flaw != Flaw::None)
}

impl Engine {
    /// Returns the picture, if the job shows one.
    pub fn run(&mut self, job: &Job) -> Option<Contents> {
        let mut picture = None;
        for op in &job.ops {
            match op {
                Op::Load(binary) => self.programs.push(binary.key),
                Op::Unload(unloaded) => self.programs.retain(|program| program != unloaded),
                Op::Create { name, .. } => _ = self.memories.insert(name.clone(), Contents::new()),
                Op::Free(name) => _ = self.memories.remove(name),
                Op::Checkpoint(names) => {
                    self.checkpoint = names.iter().map(|name| (name.clone(), self.memories[name].clone())).collect();
                }
                Op::Rewind => self.memories.extend(self.checkpoint.clone()),
                Op::Run(step) => self.dispatch(step),
                Op::Show(_) => picture = Some(self.memories["out"].clone()),
                _ => {}
            }
        }
        picture
    }

    fn dispatch(&mut self, step: &Step) {
        assert!(self.programs.contains(&step.program), "a step runs a program that is not loaded");
        let text = Text::of(step.program);
        let is_draft = step.program == key((text, true));
        let value = |argument: &Vec<Argument>| match &argument[0] {
            Argument::Value(bytes) => Some(i32::from_ne_bytes(bytes[..].try_into().ok()?)),
            _ => None,
        };
        let values: Vec<_> = step.arguments.iter().filter_map(value).collect();
        let cells = || self.memories["cells"].get(&0).copied().unwrap_or(0);
        match &*step.kernel {
            "paint" => self.store("out", text.number, painted(text, is_draft, &values)),
            "sow" => self.store("cells", 0, sown(cells(), text, is_draft)),
            "view" => self.store("out", text.number, grown(cells(), text, is_draft, values[0])),
            _ => {
                let grown = grown(cells(), text, is_draft, values[0]);
                self.store("cells", 0, grown);
                self.store("out", text.number, grown);
            }
        }
    }

    fn store(&mut self, memory: &str, position: u8, value: u64) {
        self.memories.get_mut(memory).expect("a memory that was made").insert(position, value);
    }
}
