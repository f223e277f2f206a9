//! What a compiler writes to standard error. The child marks where each build begins and ends in that
//! stream, so the parent knows when it has read all of it.

use std::io::Write;

const BEGIN: &str = "kernelpad: a build begins";
const END: &str = "kernelpad: the build has ended";
const MAX_BYTES: usize = 64 << 10;

pub fn begin() {
    mark(BEGIN);
}

pub fn end() {
    mark(END);
}

fn mark(line: &str) {
    // SAFETY: flushing every C stream has no preconditions.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    _ = std::io::stderr().write_all(format!("\n{line}\n").as_bytes());
}

/// Follows a child's standard error.
#[derive(Default)]
pub struct Transcript {
    /// That of the build under way.
    open: Option<String>,
}

pub enum Line {
    /// The driver's or a kernel's.
    Foreign,
    BuildBegins,
    /// With all that was written during the build.
    BuildEnds(String),
}

impl Transcript {
    pub fn read(&mut self, line: &str) -> Line {
        match (line.trim_end(), &mut self.open) {
            (BEGIN, open) => {
                *open = Some(String::new());
                Line::BuildBegins
            }
            (END, _) => Line::BuildEnds(self.unfinished().unwrap_or_default()),
            (line, Some(text)) if text.len() < MAX_BYTES => {
                text.extend([line, "\n"]);
                Line::Foreign
            }
            _ => Line::Foreign,
        }
    }

    /// What a build that has not ended has written.
    pub fn unfinished(&mut self) -> Option<String> {
        self.open.take().map(|text| text.trim().into())
    }
}
