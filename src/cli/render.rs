//! `kernelpad render`.

use super::{
    Outcome,
    options::{ProjectOptions, TimeoutOption, finite, pair, positive},
    report,
};
use crate::{
    diagnostics::Diagnostic,
    live::batch::{Batch, Failure, Host, Timeline},
    media::{movie::Destination, npy},
    source::files::{self, Replacement},
    worker::Output,
};
use anyhow::Context;
use std::{
    io::Write,
    path::{Path, PathBuf},
};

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
    #[arg(long, value_name = "NAME=FILE.npy", value_parser = pair)]
    dump: Vec<(String, String)>,
    #[command(flatten)]
    timeout: TimeoutOption,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let destination = arguments.output.as_deref().map(Destination::of).transpose()?;
    let mut project = arguments.options.project(arguments.target.as_deref())?;
    project.settings.precise = destination.as_ref().is_some_and(Destination::is_precise);
    let mut batch =
        Batch::open(&project, &Host { output: Output::echo(), ..arguments.options.host(&arguments.timeout) })?;
    report::complain(&batch.warnings);

    let dumps = arguments.dump.iter().map(|(name, path)| {
        let plan = &batch.program.plan;
        let names: Vec<_> = plan.memories.iter().map(|memory| &*memory.name).collect();
        let unknown = || {
            Diagnostic::error(format!("--dump {name}: no image or buffer has this name"))
                .hint(format!("The names are: {}.", names.join(", ")))
        };
        let memory = plan.memory(name).ok_or_else(unknown)?;
        Ok((memory, Replacement::of(Path::new(path)).with_context(|| format!("cannot write {path}"))?))
    });
    let dumps = dumps.collect::<Result<Vec<_>, Failure>>()?;

    let bar = report::progress(arguments.frames, "frames");
    let timeline = Timeline { frames: arguments.frames, fps: arguments.fps, start: arguments.time };
    let movie = batch.record(timeline, destination.as_ref(), || {
        bar.inc(1);
        true
    })?;
    let written = dumps.into_iter().map(|(index, mut replacement)| {
        let memory = &batch.program.plan.memories[index];
        let file = npy::write(memory, batch.scope().extent(index)?, &batch.read(&memory.name)?)?;
        replacement.file.write_all(&file).with_context(|| format!("cannot write the dump of `{}`", memory.name))?;
        Ok(replacement.close())
    });
    let written = written.collect::<Result<Vec<_>, Failure>>();
    match movie {
        Some(movie) if written.is_ok() => movie.finish()?,
        Some(movie) => movie.abandon(),
        None => {}
    }
    written?.into_iter().try_for_each(files::Pending::commit).context("cannot write a dump")?;
    Ok(true)
}
