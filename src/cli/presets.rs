//! `kernelpad presets`.

use super::report::{self, Outcome};
use crate::{
    build::project::{Project, built_in_presets},
    paths,
};

pub fn run() -> Outcome {
    for path in built_in_presets() {
        let preset = Project::at(path.clone()).preset()?;
        report::say(format_args!("{:<14} {}: {}", paths::stem(&path), preset.title, preset.description));
    }
    Ok(true)
}
