//! The parent's side of a child process.

use super::{
    containment,
    folders::{WorkerFolders, engine_cache},
    launch::Launch,
    lifeline,
    output::Output,
    progress::Counter,
    protocol::{Command, Greeting, Listener},
};
use crate::diagnostics::{fault::Fault, status::Death};
use ipc_channel::ipc::{IpcOneShotServer, IpcSender};
use parking_lot::Mutex;
use std::{
    io,
    path::{Path, PathBuf},
    process::{Child, ExitStatus, Stdio},
    sync::{Arc, OnceLock, mpsc},
    thread,
};

const POCL_SPECIALIZATION: &str = "POCL_WORK_GROUP_SPECIALIZATION";

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// The kernelpad binary that children are started from: this one, unless [`use_program`] came first.
pub fn program() -> &'static Path {
    PROGRAM.get_or_init(|| std::env::current_exe().unwrap_or_else(|_| "kernelpad".into()))
}

/// Names the kernelpad binary, for a program that uses this library and is not that binary.
pub fn use_program(path: &Path) {
    PROGRAM.get_or_init(|| path.into());
}

/// The beginning of every child's command line.
pub(super) fn command() -> std::process::Command {
    let mut command = std::process::Command::new(program());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub struct Process {
    commands: mpsc::Sender<Command>,
    child: Arc<Mutex<Child>>,
    progress: Arc<OnceLock<Counter>>,
    /// The one that it has to itself.
    pub folder: PathBuf,
}

impl Process {
    pub fn spawn(launch: &Launch, output: Output, listener: Listener) -> io::Result<Self> {
        let (server, address) = IpcOneShotServer::<Greeting>::new()?;
        let mut command = command();
        let folders = WorkerFolders::create()?;
        command.args(["worker", &address]).arg(engine_cache()).envs(folders.environment());
        if !launch.uncontained && !containment::is_switched_off() {
            command.args(folders.writable());
        }
        // Without this, PoCL compiles again for each work-group size.
        if std::env::var_os(POCL_SPECIALIZATION).is_none() {
            command.env(POCL_SPECIALIZATION, "0");
        }
        command.envs(launch.environment.iter().cloned());
        let lifeline = lifeline::Lifeline::attach(&mut command)?;
        let mut child = command.spawn()?;
        let printed = child.stdout.take().map(|stdout| output.read_printed(stdout));
        let (stderr, child) = (child.stderr.take(), Arc::new(Mutex::new(child)));
        let complaints = {
            let output = output.clone();
            thread::spawn(move || {
                stderr.into_iter().for_each(|stderr| output.read_complaints(stderr));
                // A child that died before it called would leave `accept` waiting for ever.
                _ = IpcSender::<Greeting>::connect(address);
            })
        };

        let (commands, queued) = mpsc::channel();
        let process = Self { commands, child: child.clone(), progress: Arc::default(), folder: folders.own().into() };
        let progress = process.progress.clone();
        thread::spawn(move || {
            if let Ok((_, (sender, events, shared))) = server.accept() {
                progress.get_or_init(|| shared.into_counter());
                // Its own thread, because a send blocks while the child is stuck.
                thread::spawn(move || queued.into_iter().try_for_each(|command| lifeline.send(command, &sender)));
                while let Ok(event) = events.recv() {
                    listener.lock()(event);
                }
            }
            let mut child = child.lock();
            _ = child.kill();
            let how = child.wait().map_or_else(|error| Death::Other(error.to_string()), describe);
            drop(child);
            for reader in printed.into_iter().chain([complaints]) {
                _ = reader.join();
            }
            listener.lock()(Err(Fault::Died { how, said: output.last_complaint() }));
            drop(folders);
        });
        Ok(process)
    }

    pub fn send(&self, command: Command) {
        // A dead child is reported by its own event.
        _ = self.commands.send(command);
    }

    pub fn end(&self) -> bool {
        // Whoever holds the lock is already ending the child.
        self.child.try_lock().is_some_and(|mut child| matches!(child.try_wait(), Ok(None)) && child.kill().is_ok())
    }

    pub fn progress(&self) -> usize {
        self.progress.get().map_or(0, Counter::get)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

pub(super) fn describe(status: ExitStatus) -> Death {
    const WINDOWS_ACCESS_VIOLATION: u32 = 0xC000_0005;
    #[cfg(unix)]
    match std::os::unix::process::ExitStatusExt::signal(&status) {
        Some(libc::SIGSEGV) => return Death::BadAccess("SIGSEGV".into()),
        Some(libc::SIGBUS) => return Death::BadAccess("SIGBUS".into()),
        Some(libc::SIGABRT) => return Death::Aborted,
        Some(libc::SIGKILL) => return Death::Killed,
        Some(libc::SIGFPE) => return Death::Arithmetic,
        _ => {}
    }
    match status.code() {
        Some(code) if code as u32 == WINDOWS_ACCESS_VIOLATION => Death::BadAccess("access violation".into()),
        _ => Death::Other(status.to_string()),
    }
}
