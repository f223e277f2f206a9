//! `kernelpad new`.

use super::{Outcome, report};
use crate::{live::project, source::files};
use anyhow::anyhow;
use std::{io::ErrorKind, path::Path};

pub fn run(name: &Path) -> Outcome {
    let path = if files::extension(name) == "cl" { name.into() } else { name.with_added_extension("cl") };
    project::create(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{} is already there, and was left as it is", path.display()),
        _ => anyhow!("cannot write {}: {error}", path.display()),
    })?;
    report::say(format_args!("Wrote {0}. Open it with: kernelpad {0}", path.display()));
    Ok(true)
}
