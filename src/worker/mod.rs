//! Hosts an engine away from the window: in a child process, or for the `shared` link on a thread.
//!
//! A running kernel or compiler can only be stopped by ending its process.

mod child;
mod client;
mod containment;
mod death;
mod folders;
mod handle;
mod isolated;
mod launch;
mod lifeline;
mod local;
mod obey;
mod output;
mod pocl_settings;
mod process;
mod progress;
mod protocol;
mod transcript;

pub use child::{Arguments, serve};
pub use client::Client;
pub use containment::Containment;
pub use folders::{pocl_caches, share_driver_cache};
pub use handle::Worker;
pub use isolated::{answer, follow_parent, isolated};
pub use launch::Launch;
pub use lifeline::leave;
pub use output::Output;
pub use process::{program, use_program};
pub use protocol::{Command, Event, Reply};

/// Gives freed memory back to the system. Each worker's messages pass through threads of their own,
/// and glibc keeps for each thread as much as its largest program took.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: trimming has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}
