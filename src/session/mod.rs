//! A project at work in the window: a state machine, the thread that feeds it, and the window's handle to both.
//!
//! ```text
//! window --Command--> session thread --Snapshot, frames, notices--> window
//!                        |      ^
//!                     Effect  Event        (build thread, worker, clock)
//! ```

pub mod core;
mod driver;
mod exchange;
mod handle;

pub use handle::Session;
