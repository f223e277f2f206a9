//! Hosts an engine away from the window: in a child process, or for the `shared` link on a thread.
//!
//! A running kernel or compiler can only be stopped by ending its process.

mod child;
mod client;
mod containment;
mod folders;
mod isolated;
mod lifeline;
mod local;
mod output;
mod process;

pub use child::{Arguments, serve};
pub use client::Client;
pub use containment::Containment;
pub use folders::{pocl_caches, share_driver_cache};
pub use isolated::{answer, follow_parent, isolated};
pub use lifeline::leave;
pub use output::Output;
pub use process::{program, use_program};

use crate::{
    diagnostics::fault::Fault,
    engine::{self, Compiled, Engine, GlProperties, Product, ProgramCache, Surface, Survey},
    plan::{
        job::{Binary, Job, Report, Shape},
        reflection::Device,
    },
    storage::checksummed,
    trace::{self, Call},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

/// Each command gets one reply, in order.
#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Survey,
    Open {
        device: Option<String>,
        gl: GlProperties,
        guards: bool,
    },
    Compile {
        text: String,
        options: String,
        product: Product,
    },
    Attach {
        shape: Shape,
        surfaces: Vec<Surface>,
    },
    Run(Job),
    /// Has the driver unpack a binary now, so that loading it later is quick.
    Unpack(Arc<Binary>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Surveyed(Survey),
    Opened(Box<Device>, Vec<Call>),
    Compiled(Compiled),
    Attached(Vec<Call>),
    Ran(Report),
    Unpacked,
}

/// A reply, a command's failure, or the worker's death.
pub type Event = Result<Reply, Fault>;

/// Who hears a worker's events. It is called on the worker's own threads.
type Listener = Arc<Mutex<Box<dyn Fn(Event) + Send>>>;

/// What a child process needs to know.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// `--device`.
    pub device: Option<String>,
    pub environment: Vec<(&'static str, OsString)>,
    /// Leaves the guard bytes out, for a memory checker.
    pub unguarded: bool,
    /// Lets it write anywhere. It must then neither compile nor run anything of the user's.
    pub uncontained: bool,
}

impl Launch {
    pub fn on(device: Option<String>) -> Self {
        Self { device, ..Self::default() }
    }

    /// The command that opens the device.
    pub fn open(&self, gl: GlProperties) -> Command {
        Command::Open { device: self.device.clone(), gl, guards: !self.unguarded }
    }
}

/// Dropping a worker ends its process, whatever it is doing.
pub struct Worker {
    host: Host,
    listener: Listener,
}

enum Host {
    Process(process::Process),
    Local(local::Local),
}

impl Worker {
    /// Starts a child process. What kernels print goes to `output`.
    pub fn spawn(launch: &Launch, output: Output, listener: impl Fn(Event) + Send + 'static) -> Result<Self, Fault> {
        let listener: Listener = Arc::new(Mutex::new(Box::new(listener)));
        let process = process::Process::spawn(launch, output, listener.clone());
        let process = process.map_err(|error| Fault::Unavailable(format!("cannot start a worker process: {error}")))?;
        Ok(Self { host: Host::Process(process), listener })
    }

    /// Hosts the engine in this process, where it can share with a GL context.
    pub fn local(listener: impl Fn(Event) + Send + 'static) -> Self {
        let listener: Listener = Arc::new(Mutex::new(Box::new(listener)));
        Self { host: Host::Local(local::Local::start(listener.clone())), listener }
    }

    /// Sends all further events to `listener`.
    pub fn listen(&self, listener: impl Fn(Event) + Send + 'static) {
        *self.listener.lock() = Box::new(listener);
    }

    /// Never waits for a kernel. A local worker opens and attaches on the calling thread, which
    /// must have the GL context current, and no job may be running then.
    pub fn send(&self, command: Command) {
        match &self.host {
            Host::Process(process) => process.send(command),
            Host::Local(local) => local.send(command),
        }
    }

    /// The index of the op that the last job has reached.
    pub fn progress(&self) -> usize {
        match &self.host {
            Host::Process(process) => process.progress(),
            Host::Local(local) => local.progress(),
        }
    }

    /// Ends the process. Returns whether it was still running, so that its death will be reported.
    pub fn end(&self) -> bool {
        matches!(&self.host, Host::Process(process) if process.end())
    }

    /// Whether it can write no more, because the cache was deleted with its folder in it.
    pub fn has_lost_its_folder(&self) -> bool {
        matches!(&self.host, Host::Process(process) if !process.folder.exists())
    }

    pub fn is_local(&self) -> bool {
        matches!(self.host, Host::Local(_))
    }
}

/// Gives freed memory back to the system. Each worker's messages pass through threads of their own,
/// and glibc keeps for each thread as much as its largest program took.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: trimming has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The engine's own programs, as files in a folder.
struct ProgramFiles(PathBuf);

impl ProgramCache for ProgramFiles {
    fn get(&self, key: u64) -> Option<Vec<u8>> {
        checksummed::read(&self.0.join(format!("{key:016x}")))
    }

    fn put(&self, key: u64, binary: &[u8]) {
        checksummed::write(&self.0.join(format!("{key:016x}")), binary);
    }
}

/// Carries out one command, wherever the engine lives. `cache` is a folder for the engine's own programs.
fn obey(engine: &mut Option<Engine>, cache: Option<&Path>, command: Command, note: impl Fn(usize)) -> Event {
    let closed = || Fault::Unavailable("no device is open".into());
    match command {
        Command::Survey => Ok(Reply::Surveyed(engine::survey())),
        Command::Open { device, gl, guards } => {
            let (opened, calls) = trace::record(true, || Engine::open(device.as_deref(), &gl, guards));
            let engine = engine.insert(opened?);
            // Other drivers have a cache that outlives the worker.
            if let Some(folder) = cache.filter(|_| engine.device().is_pocl()) {
                engine.keep_own_programs_in(Box::new(ProgramFiles(folder.into())));
            }
            Ok(Reply::Opened(Box::new(engine.device().clone()), calls))
        }
        Command::Compile { text, options, product } => {
            engine.as_ref().ok_or_else(closed)?.compile(&text, &options, &product).map(Reply::Compiled)
        }
        Command::Attach { shape, surfaces } => {
            let (attached, calls) = trace::record(true, || engine.as_mut().ok_or_else(closed)?.attach(shape, surfaces));
            attached.map(|()| Reply::Attached(calls))
        }
        Command::Unpack(binary) => {
            engine.iter().for_each(|engine| engine.unpack(&binary));
            Ok(Reply::Unpacked)
        }
        Command::Run(job) => engine.as_mut().ok_or_else(closed)?.run(&job, note).map(Reply::Ran),
    }
}
