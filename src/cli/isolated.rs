//! `kernelpad isolated`: the throw-away process behind `doctor`, the lab and the `shared` link's trial.

use super::options::DeviceOption;
use crate::{
    bench::remote::Remote,
    build::project::{DEFAULT_PRESET, Project},
    lab::{self, experiment::Mistake, frames::Way},
    link::Kind,
    paths,
    ui::{self, Start},
    worker::{answer, follow_parent, leave},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    on: DeviceOption,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Open the default demo, and answer at its first picture
    Start,
    Describe,
    Try {
        link: Kind,
    },
    Measure {
        way: Way,
        width: usize,
        height: usize,
    },
    Experiment {
        mistake: Mistake,
    },
}

pub fn run(arguments: &Arguments) -> ! {
    follow_parent();
    let device = arguments.on.device.as_deref();
    if matches!(arguments.task, Task::Start) {
        let first_picture =
            |remote: Remote| answer(remote.painted.iter().find(|painted| painted.frame.is_some()).map(drop));
        let project = Project::at(paths::built_in(&format!("presets/{DEFAULT_PRESET}.toml")));
        _ = ui::run(Start { remote: Some(Box::new(first_picture)), ..Start::with(project, device.map(Into::into)) });
        leave();
    }
    ui::with_gl(|gl| match arguments.task {
        Task::Start | Task::Describe => answer(gl.map(|gl| gl.describe())),
        Task::Try { link } => answer(gl.and_then(|gl| lab::connect(&gl, link, device).map(drop))),
        Task::Measure { way, width, height } => answer(gl.and_then(|gl| way.time(&gl, [width, height], device))),
        Task::Experiment { mistake } => answer(gl.and_then(|gl| mistake.make(&gl, device))),
    })
}
