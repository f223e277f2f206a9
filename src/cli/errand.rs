//! `kernelpad errand`: the throw-away process behind `doctor`, the lab and the `shared` link's trial.

use super::options::DeviceOption;
use crate::{
    lab::{self, experiment::Mistake, frames::Way},
    link::Kind,
    live::project::{DEFAULT_PRESET, Project},
    source::files,
    ui::{self, Remote, Start},
    worker::{answer, follow_parent, leave},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    on: DeviceOption,
    #[command(subcommand)]
    errand: Errand,
}

#[derive(clap::Subcommand)]
enum Errand {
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
    if matches!(arguments.errand, Errand::Start) {
        let first_picture =
            |remote: Remote| answer(remote.painted.iter().find(|painted| painted.delivery.is_some()).map(drop));
        let project = Project::at(files::built_in(&format!("presets/{DEFAULT_PRESET}.toml")));
        _ = ui::run(Start { remote: Some(Box::new(first_picture)), ..Start::with(project, device.map(Into::into)) });
        leave();
    }
    ui::with_gl(|gl| match arguments.errand {
        Errand::Start | Errand::Describe => answer(gl.map(|gl| gl.describe())),
        Errand::Try { link } => answer(gl.and_then(|gl| lab::connect(&gl, link, device).map(drop))),
        Errand::Measure { way, width, height } => answer(gl.and_then(|gl| way.time(&gl, [width, height], device))),
        Errand::Experiment { mistake } => answer(gl.and_then(|gl| mistake.make(&gl, device))),
    })
}
