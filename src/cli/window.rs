//! `kernelpad [TARGET]`.

use super::{options::ProjectOptions, report::Outcome};
use crate::{
    build::project::Project,
    link::Kind,
    ui::{self, Start},
    workspace::{keeper, recovery::Unsaved},
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .cl file, a preset file, or a built-in preset's name [default: unsaved work, else a demo]
    target: Option<PathBuf>,
    /// How frames reach GL. auto takes the first of the others that works and keeps faults from the window
    #[arg(long, default_value = "auto", value_parser = ["auto", "external", "shared", "copy"])]
    link: String,
    /// Show frame 0, and wait
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut project = arguments.options.project(arguments.target.as_deref())?;
    if let Some(unsaved) = arguments.target.is_none().then(keeper::newest_left_over::<Unsaved>).flatten() {
        project = Project { target: unsaved.target, ..project };
    }
    let link = Kind::ALL.into_iter().find(|link| link.name() == arguments.link);
    ui::run(Start { link, paused: arguments.paused, ..Start::with(project, arguments.options.on.device.clone()) })?;
    Ok(true)
}
