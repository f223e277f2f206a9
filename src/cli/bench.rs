//! `kernelpad bench`.

use super::{
    options::ProjectOptions,
    report::{Outcome, say},
};
use crate::{
    bench::Benchmark,
    build::project::Project,
    link::Kind,
    paths,
    ui::{self, Start},
    worker::Client,
};
use std::{path::PathBuf, sync::mpsc};

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels or presets to time edits of [default: the gallery, and generated ones]
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// The window's link [default: the first that works]
    #[arg(long)]
    link: Option<Kind>,
    /// Fewer kernels, and one edit of each kind
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let device = Client::survey()
        .and_then(|survey| survey.choose(arguments.options.on.device.as_deref()).cloned())
        .map_err(anyhow::Error::from)?;
    let projects =
        arguments.targets.iter().map(|target| arguments.options.project(Some(target))).collect::<Result<_, _>>()?;
    let size @ [width, height] = arguments.options.size.unwrap_or(if device.gpu { [1920, 1080] } else { [320, 180] });
    say(format_args!(
        "{} ({}, driver {}). Edits at {width}x{height}, unless a kernel sets its canvas.",
        device.name, device.platform, device.driver
    ));
    say("Each ratio is the baseline's time over kernelpad's: above 1, kernelpad is faster.");
    let start = Start::with(Project::at(paths::built_in("assets/new.cl")), Some(device.index.to_string()));
    let benchmark = Benchmark { device, projects, size, quick: arguments.quick, say };
    benchmark.frames();
    benchmark.bounds_checks()?;
    let (sender, outcome) = mpsc::channel();
    ui::run(Start {
        link: arguments.link,
        remote: Some(Box::new(move |remote| _ = sender.send(benchmark.in_window(remote)))),
        ..start
    })?;
    outcome.try_recv().unwrap_or_else(|_| Err(anyhow::anyhow!("the window was closed before the end")))?;
    Ok(true)
}
