//! `kernelpad [TARGET]`.

use super::{options::ProjectOptions, report::Outcome};
use crate::{
    build::project::Project,
    console,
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
    without_own_console(|| open(arguments))
}

/// Does `open_window` with no console behind it, if the program was started by a click. A failure then gets a dialog.
pub fn without_own_console(open_window: impl FnOnce() -> Outcome) -> Outcome {
    let has_no_console = console::close_if_unshared();
    let outcome = open_window();
    if let Some(failure) = outcome.as_ref().err().filter(|_| has_no_console) {
        ui::alert(&failure.to_string());
    }
    outcome
}

fn open(arguments: &Arguments) -> Outcome {
    let mut project = arguments.options.project(arguments.target.as_deref())?;
    if let Some(unsaved) = arguments.target.is_none().then(keeper::newest_left_over::<Unsaved>).flatten() {
        project = Project { target: unsaved.target, ..project };
    }
    let link = Kind::ALL.into_iter().find(|link| link.name() == arguments.link);
    ui::run(Start { link, paused: arguments.paused, ..Start::with(project, arguments.options.on.device.clone()) })?;
    Ok(true)
}
