//! Puts a bounds check before each memory access of an NVIDIA program, whose binary is PTX text.
//!
//! A fault on a GPU loses the device to its process, and can break OpenGL in others. So a
//! work-item that is about to stray notes that in a [`record`], and ends. A checked kernel
//! takes two more arguments: the [`record::Bounds`] of the others, and the record's buffer.

mod checks;
mod insert;
mod origins;
mod ptx;
pub mod record;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// How many more arguments a checked kernel takes.
pub const ARGUMENTS: usize = 2;

/// What the checks need to know of the source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckOptions {
    /// The functions whose last argument points to a draft's literals.
    pub with_literals: HashSet<String>,
    /// For each line, the index of its first token. Without them, a stray has no place.
    pub tokens: Vec<usize>,
    /// Only the checked form will run, so the plain one need not be assembled.
    pub alone: bool,
}
