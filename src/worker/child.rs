//! The child process.

use super::{lifeline, obey, process::Greeting};
use ipc_channel::ipc::{self, IpcSender, IpcSharedMemory};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Serves the parent that waits at `address`, until it goes away.
pub fn serve(address: String) -> anyhow::Result<()> {
    #[cfg(unix)]
    // SAFETY: the limit outlives the call. Kernels crash all day, and a core dump takes seconds.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    let lifeline = lifeline::Watch::start();
    let ((commands_in, commands), (events, events_out)) = (ipc::channel()?, ipc::channel()?);
    let progress = IpcSharedMemory::from_byte(0, size_of::<AtomicUsize>());
    IpcSender::<Greeting>::connect(address)?.send((commands_in, events_out, progress.clone()))?;
    let mut engine = None;
    while let Ok(command) = commands.recv() {
        let event = obey(&mut engine, lifeline.complete(command), |op| counter(&progress).store(op, Ordering::Relaxed));
        if events.send(event).is_err() {
            break;
        }
    }
    lifeline::leave()
}

/// The counter at the start of a shared mapping.
pub(super) fn counter(shared: &IpcSharedMemory) -> &AtomicUsize {
    // SAFETY: mappings are aligned to a page and writable, and both sides only use this one atomically.
    unsafe { AtomicUsize::from_ptr(shared[..size_of::<AtomicUsize>()].as_ptr().cast_mut().cast()) }
}
