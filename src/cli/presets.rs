//! `kernelpad presets`.

use super::{Outcome, report};
use crate::{
    live::project::{Project, built_in_presets},
    source::files,
};

pub fn run() -> Outcome {
    for path in built_in_presets() {
        let preset = Project::at(path.clone()).preset()?;
        report::say(format_args!("{:<14} {}: {}", files::stem(&path), preset.title, preset.description));
    }
    Ok(true)
}
