//! A worker, wherever its engine lives.

use super::{
    launch::Launch,
    local,
    output::Output,
    process,
    protocol::{Command, Event, Listener},
};
use crate::diagnostics::fault::Fault;
use parking_lot::Mutex;
use std::sync::Arc;

/// Dropping a worker ends its process, whatever it is doing.
pub struct Worker {
    location: Location,
    listener: Listener,
}

enum Location {
    Process(process::Process),
    Local(local::Local),
}

impl Worker {
    /// Starts a child process. What kernels print goes to `output`.
    pub fn spawn(launch: &Launch, output: Output, listener: impl Fn(Event) + Send + 'static) -> Result<Self, Fault> {
        let listener: Listener = Arc::new(Mutex::new(Box::new(listener)));
        let process = process::Process::spawn(launch, output, listener.clone());
        let process = process.map_err(|error| Fault::Unavailable(format!("cannot start a worker process: {error}")))?;
        Ok(Self { location: Location::Process(process), listener })
    }

    /// Hosts the engine in this process, where it can share with a GL context.
    pub fn local(listener: impl Fn(Event) + Send + 'static) -> Self {
        let listener: Listener = Arc::new(Mutex::new(Box::new(listener)));
        Self { location: Location::Local(local::Local::start(listener.clone())), listener }
    }

    /// Sends all further events to `listener`.
    pub fn listen(&self, listener: impl Fn(Event) + Send + 'static) {
        *self.listener.lock() = Box::new(listener);
    }

    /// Never waits for a kernel. A local worker opens, attaches and presents on the calling thread,
    /// which must have the GL context current, and no job may be running then.
    pub fn send(&self, command: Command) {
        match &self.location {
            Location::Process(process) => process.send(command),
            Location::Local(local) => local.send(command),
        }
    }

    /// The index of the op that the last job has reached.
    pub fn progress(&self) -> usize {
        match &self.location {
            Location::Process(process) => process.progress(),
            Location::Local(local) => local.progress(),
        }
    }

    /// Ends the process. Returns whether it was still running, so that its death will be reported.
    pub fn end(&self) -> bool {
        matches!(&self.location, Location::Process(process) if process.end())
    }

    /// Whether it can write no more, because the cache was deleted with its folder in it.
    pub fn has_lost_its_folder(&self) -> bool {
        matches!(&self.location, Location::Process(process) if !process.folder.exists())
    }

    pub fn is_local(&self) -> bool {
        matches!(self.location, Location::Local(_))
    }
}
