//! The child process.

use super::{containment, lifeline, obey::obey, progress::SharedProgress, protocol::Greeting};
use anyhow::Context;
use ipc_channel::ipc::{self, IpcSender};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the parent waits
    address: String,
    /// A folder for the engine's own programs
    engine_cache: PathBuf,
    /// The only folders to write to. With none, the worker is not contained
    writable: Vec<PathBuf>,
}

/// Serves the parent until it goes away. No other thread may have started.
pub fn serve(Arguments { address, engine_cache, writable }: Arguments) -> anyhow::Result<()> {
    #[cfg(unix)]
    // SAFETY: the limit outlives the call. Kernels crash all day, and a core dump takes seconds.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    let ((commands_in, commands), (events, events_out)) = (ipc::channel()?, ipc::channel()?);
    let progress = SharedProgress::new();
    IpcSender::<Greeting>::connect(address)?.send((commands_in, events_out, progress.clone()))?;
    let progress = progress.into_counter();
    if !writable.is_empty() {
        let advice = || format!("the worker cannot be contained ({}=1 does without)", containment::SWITCH);
        containment::contain(&writable).with_context(advice)?;
    }
    let lifeline = lifeline::Watch::start();
    let mut engine = None;
    while let Ok(command) = commands.recv() {
        let note = |op| progress.set(op);
        let event = obey(&mut engine, Some(&engine_cache), lifeline.complete(command), note);
        if events.send(event).is_err() {
            break;
        }
    }
    lifeline::leave()
}
