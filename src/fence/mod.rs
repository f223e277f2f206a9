//! Puts a bounds check before each memory access of an NVIDIA program, whose binary is PTX text.
//!
//! A fault on a GPU loses the device to its process, and can break OpenGL in others. So a
//! work-item that is about to stray notes that in a [`record`], and ends. A fenced kernel
//! takes two more arguments: the [`Bounds`] of the others, and the record's buffer.

mod checks;
mod origins;
mod ptx;
pub mod record;
#[cfg(test)]
mod tests;

use checks::Checked;
use ptx::Text;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// How many more arguments a fenced kernel takes.
pub const ARGUMENTS: usize = 2;

/// What the fence needs to know of the source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fence {
    /// The functions whose last argument points to a draft's literals.
    pub with_literals: HashSet<String>,
    /// For each line, the index of its first token. Without them, a stray has no place.
    pub tokens: Vec<usize>,
    /// Only the fenced form will run, so the plain one need not be assembled.
    pub alone: bool,
}

impl Fence {
    /// The fenced form of a program's binary. `None` if that is no PTX.
    pub fn around(&self, binary: &[u8]) -> Option<String> {
        let text = Text::clean(str::from_utf8(binary).ok()?);
        let module = text.parse()?;
        let functions: Vec<_> = module.functions.iter().map(|function| Checked::new(function, &module, self)).collect();

        // A function that checks, or calls one that does, takes the list of its callers' regions.
        let mut listed = HashSet::new();
        let lacking = |listed: &HashSet<_>| {
            let needy = functions.iter().filter(|function| function.needs_list(listed)).map(Checked::name);
            needy.filter(|name| !listed.contains(name)).collect::<Vec<_>>()
        };
        while let more @ [_, ..] = &lacking(&listed)[..] {
            listed.extend(more);
        }

        let mut fenced: String = functions.iter().map(|function| function.write(&listed)).collect();
        fenced += module.rest;
        let after_header = fenced.find(".address_size 64\n").map(|at| at + ".address_size 64\n".len())?;
        if !listed.is_empty() {
            let constants = if module.generic_constants { "" } else { "//" };
            fenced.insert_str(after_header, &include_str!("check.ptx").replace("//generic constants:", constants));
        }
        // The driver reads it as a C string.
        Some(fenced + "\0")
    }
}
