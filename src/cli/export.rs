//! `kernelpad export`.

use super::{
    options::{ProjectOptions, TimeoutOption},
    report::{self, Outcome},
};
use crate::export::{Export, Language};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .cl file, a preset file, or a built-in preset's name
    target: PathBuf,
    /// The host's language
    #[arg(long)]
    lang: Language,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Overwrite files that are already there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    timeout: TimeoutOption,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let project = arguments.options.project(Some(&arguments.target))?;
    Export::of(&project, &arguments.options.run_options(&arguments.timeout), arguments.lang)?
        .write(&arguments.output, arguments.force)?;
    report::say(format_args!(
        "Wrote a {} host to {}. There, run: {}",
        arguments.lang.name(),
        arguments.output.display(),
        arguments.lang.command()
    ));
    Ok(true)
}
