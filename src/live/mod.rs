//! A project brought to life: watched, built and run, in the window or in a batch.

mod arbiter;
pub mod batch;
mod builder;
mod cache;
pub mod check;
pub mod compiler;
pub mod document;
mod draft;
pub mod inspection;
pub mod keeper;
mod player;
pub mod profile;
pub mod program;
pub mod project;
pub mod recovery;
mod scale;
pub mod session;
pub mod tune;
pub mod watcher;
pub mod workspace;

pub use project::Project;
pub use session::{Live, Session};
