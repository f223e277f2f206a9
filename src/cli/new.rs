//! `kernelpad new`.

use super::report::{self, Outcome};
use crate::{build::project, paths};
use std::path::Path;

pub fn run(name: &Path) -> Outcome {
    let path = if paths::extension(name) == "cl" { name.into() } else { name.with_added_extension("cl") };
    project::create(&path)?;
    report::say(format_args!("Wrote {0}. Open it with: kernelpad {0}", path.display()));
    Ok(true)
}
