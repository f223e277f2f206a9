//! `kernelpad render`.

use super::{
    options::{ProjectOptions, TimeoutOption, finite, pair, positive},
    report::{self, Outcome},
};
use crate::{
    finding::{Code, Finding},
    headless::{
        batch::{Batch, Timeline},
        worker::RunOptions,
    },
    media::{movie::Destination, npy},
    paths,
    plan::Plan,
    worker::Output,
};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .cl file, a preset file, or a built-in preset's name [default: the first demo]
    target: Option<PathBuf>,
    /// .png or .exr for the last frame; .gif, .mp4 or f%04d.png for all
    #[arg(short, long, value_name = "OUT", required_unless_present = "dump")]
    output: Option<PathBuf>,
    /// How many frames to run
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u64).range(1..))]
    frames: u64,
    /// Frames for each second of `time`
    #[arg(long, value_name = "F", default_value = "60", value_parser = positive)]
    fps: f64,
    /// The `time` of the first frame
    #[arg(long, value_name = "T", default_value = "0", value_parser = finite, allow_negative_numbers = true)]
    time: f64,
    /// Write a memory's numbers after the last frame
    #[arg(long, value_name = "NAME=FILE.npy", value_parser = dump)]
    dump: Vec<(String, PathBuf)>,
    #[command(flatten)]
    timeout: TimeoutOption,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let destination = arguments.output.as_deref().map(Destination::of).transpose()?;
    let mut project = arguments.options.project(arguments.target.as_deref())?;
    project.settings.precise = destination.as_ref().is_some_and(Destination::is_precise);
    let mut batch = Batch::open(
        &project,
        &RunOptions { output: Output::echo(), ..arguments.options.run_options(&arguments.timeout) },
    )?;
    report::complain(&batch.warnings);

    let (mut changes, mut dumps) = (batch.changes(), Vec::new());
    for (name, path) in &arguments.dump {
        dumps.push((dumped_memory(&batch.program.plan, name)?, changes.reserve(path)?));
    }
    let bar = report::progress(arguments.frames, "frames");
    let timeline = Timeline { frames: arguments.frames, fps: arguments.fps, start: arguments.time };
    let changes = batch.record(timeline, destination.as_ref(), changes, || {
        bar.inc(1);
        true
    })?;
    for (index, file) in dumps {
        let memory = &batch.program.plan.memories[index];
        let (extent, bytes) = (batch.scope().extent(index)?, batch.read(&memory.name)?);
        file.fill(|writer| npy::write(writer, memory, extent, &bytes))?;
    }
    changes.commit()?;
    Ok(true)
}

fn dump(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = pair(text)?;
    match &*paths::extension(Path::new(&path)) {
        "npy" => Ok((name, path.into())),
        _ => Err(format!(
            "a dump is a NumPy file, so its name must end in .npy. For a picture of it, use -o with --annotate '{name}=@show'"
        )),
    }
}

fn dumped_memory(plan: &Plan, name: &str) -> Result<usize, Finding> {
    plan.memory(name).ok_or_else(|| {
        let names: Vec<_> = plan.memories.iter().map(|memory| &*memory.name).collect();
        Finding::error(Code::Output, format!("--dump {name}: no image or buffer has this name"))
            .hint(format!("The names are: {}.", names.join(", ")))
    })
}
