//! `kernelpad new`.

use super::report::{self, Outcome};
use crate::{build::project, paths};
use std::path::Path;

pub fn run(name: &Path) -> Outcome {
    let path = if paths::extension(name) == "cl" { name.into() } else { name.with_added_extension("cl") };
    project::create(&path)?;
    let path = path.display().to_string();
    // Every system's shell takes double quotes.
    let quote = if path.contains(' ') { "\"" } else { "" };
    report::say(format_args!("Wrote {path}. Open it with: kernelpad {quote}{path}{quote}"));
    Ok(true)
}
