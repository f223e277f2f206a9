//! `kernelpad errand`: the throw-away process behind `doctor`, the lab and the `shared` link's trial.

use super::options::DeviceOption;
use crate::{
    lab::{self, experiment::Mistake, frames::Way},
    link::Kind,
    ui::with_gl,
    worker::{answer, follow_parent},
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
    Describe,
    Try { link: Kind },
    Measure { way: Way, width: usize, height: usize },
    Experiment { mistake: Mistake },
}

pub fn run(arguments: &Arguments) -> ! {
    follow_parent();
    let device = arguments.on.device.as_deref();
    with_gl(|gl| match arguments.errand {
        Errand::Describe => answer(gl.map(|gl| gl.describe())),
        Errand::Try { link } => answer(gl.and_then(|gl| lab::connect(&gl, link, device).map(drop))),
        Errand::Measure { way, width, height } => answer(gl.and_then(|gl| way.time(&gl, [width, height], device))),
        Errand::Experiment { mistake } => answer(gl.and_then(|gl| mistake.make(&gl, device))),
    })
}
