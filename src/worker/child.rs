//! The child process.

use super::{
    containment, lifeline,
    obey::obey,
    pocl_settings,
    progress::Counter,
    protocol::{Command, Greeting, Reply},
    transcript,
};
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
    crash_quietly();
    let ((commands_in, commands), (events, events_out)) = (ipc::channel()?, ipc::channel()?);
    let (counter_in, counter) = ipc::channel()?;
    IpcSender::<Greeting>::connect(address)?.send((commands_in, events_out, counter_in))?;
    if !writable.is_empty() {
        let advice = || format!("the worker cannot be contained ({}=1 does without)", containment::SWITCH);
        containment::contain(&writable).with_context(advice)?;
    }
    let lifeline = lifeline::Watch::start();
    let progress = Counter::open(lifeline.complete(counter.recv()?))?;
    let mut engine = None;
    while let Ok(command) = commands.recv() {
        if matches!(command, Command::Compile { .. }) {
            transcript::begin();
        }
        let note = |op| progress.set(op);
        let event = obey(&mut engine, Some(&engine_cache), lifeline.complete(command), note);
        match &event {
            // SAFETY: the lifeline's thread never reads the environment, and PoCL's have had no work yet.
            Ok(Reply::Opened(device, _)) => unsafe { pocl_settings::choose_work_group_method(device) },
            Ok(Reply::Compiled(_)) => transcript::end(),
            _ => {}
        }
        if events.send(event).is_err() {
            break;
        }
    }
    lifeline::leave()
}

/// Kernels crash all day, and a core dump takes seconds.
#[cfg(unix)]
fn crash_quietly() {
    // SAFETY: the limit outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Kernels crash all day, and Windows would keep the process until its dialog is answered.
#[cfg(windows)]
fn crash_quietly() {
    use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode};
    // SAFETY: the call has no preconditions.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}
