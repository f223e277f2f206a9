//! Everything that a session decides. It has no thread, clock or file: inputs come in, and effects go out as data.

pub mod command;
pub mod inspection;
pub mod machine;
pub mod message;
mod next_job;
mod player;
pub mod profile;
mod programs;
mod runner;
mod scale;
pub mod snapshot;
#[cfg(test)]
mod tests;
pub mod values;
