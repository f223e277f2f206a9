//! The parent's side of a child process.

use super::{
    containment,
    death::describe,
    folders::{WorkerFolders, engine_cache},
    launch::Launch,
    lifeline,
    output::Output,
    pocl_settings,
    progress::Counter,
    protocol::{Command, Greeting, Listener, Reply},
};
use crate::{
    console,
    diagnostics::{fault::Fault, status::Death},
};
use ipc_channel::ipc::{IpcOneShotServer, IpcSender};
use parking_lot::Mutex;
use std::{
    io,
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::Duration,
};

/// How long the end of a build's standard error is waited for, in case a driver has taken that stream over.
const TRANSCRIPT_TIME: Duration = Duration::from_secs(2);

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
    let mut command = console::windowless(program());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub struct Process {
    commands: mpsc::Sender<Command>,
    child: Arc<Mutex<Child>>,
    progress: Counter,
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
        command.envs(pocl_settings::for_every_version());
        command.envs(launch.environment.iter().cloned());
        let lifeline = lifeline::Lifeline::attach(&mut command)?;
        let (progress, progress_handle) = Counter::create()?;
        let mut child = command.spawn()?;
        let printed = child.stdout.take().map(|stdout| output.read_printed(stdout));
        let (stderr, child) = (child.stderr.take(), Arc::new(Mutex::new(child)));
        let (transcribed, transcripts) = mpsc::channel();
        let complaints = thread::spawn(move || {
            let last_words = stderr.map(|stderr| output.read_complaints(stderr, |text| _ = transcribed.send(text)));
            // A child that died before it called would leave `accept` waiting for ever.
            _ = IpcSender::<Greeting>::connect(address);
            last_words.unwrap_or_default()
        });

        let (commands, queued) = mpsc::channel();
        let process = Self { commands, child: child.clone(), progress, folder: folders.own().into() };
        thread::spawn(move || {
            if let Ok((_, (sender, events, counter_sender))) = server.accept() {
                _ = lifeline.send(progress_handle, &counter_sender);
                // Its own thread, because a send blocks while the child is stuck.
                thread::spawn(move || queued.into_iter().try_for_each(|command| lifeline.send(command, &sender)));
                while let Ok(mut event) = events.recv() {
                    if let Ok(Reply::Compiled(compiled)) = &mut event {
                        compiled.add_to_log(&transcripts.recv_timeout(TRANSCRIPT_TIME).unwrap_or_default());
                    }
                    listener.lock()(event);
                }
            }
            let mut child = child.lock();
            _ = child.kill();
            let how = child.wait().map_or_else(|error| Death::Other(error.to_string()), describe);
            drop(child);
            _ = printed.map(thread::JoinHandle::join);
            listener.lock()(Err(Fault::Died { how, said: complaints.join().unwrap_or_default() }));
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
        self.progress.get()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
