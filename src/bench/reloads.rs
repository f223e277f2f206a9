//! From the write of a file to new pixels, against a bare rebuild.

use super::{
    kernels,
    pilot::Pilot,
    setup::{Benchmark, geometric_mean},
};
use crate::{
    hash::key,
    headless::{batch::Batch, worker::RunOptions},
    paths,
    plan::{
        job::{Job, Op},
        preset::Settings,
    },
    session::core::{command::Command, profile::median},
    source::{Source, lex::splice, rewrite::float_literal},
};
use anyhow::Context;
use std::{collections::HashSet, time::Instant};

struct Subject {
    name: String,
    text: String,
    settings: Settings,
}

/// A number that no cache has seen.
fn salt() -> u64 {
    100_000_000 + key(std::time::SystemTime::now()) % 900_000_000
}

fn subjects(benchmark: &Benchmark) -> anyhow::Result<(Vec<Subject>, Vec<Subject>)> {
    let (mut seen, mut real) = (HashSet::new(), Vec::new());
    for project in benchmark.gallery() {
        let loaded = project.load()?;
        let (text, mut settings) = (loaded.source.text.clone(), loaded.preset.settings.clone());
        // The copy that is edited lies elsewhere, and would not find its inputs.
        if seen.insert(loaded.preset.kernel.clone()) && !text.contains("@load") {
            settings.size = settings.size.or((!text.contains("@canvas")).then_some(benchmark.size));
            real.push(Subject { name: paths::stem(&project.target), text, settings });
        }
    }
    let written = [10, 500, 5000]
        .map(|lines| (format!("{lines} lines"), kernels::long(lines)))
        .into_iter()
        .chain([("heavy ray marcher".into(), kernels::heavy_marcher())]);
    let written = written.take(if !benchmark.projects.is_empty() {
        0
    } else if benchmark.quick {
        1
    } else {
        4
    });
    let settings = Settings { size: Some(benchmark.size), ..Settings::default() };
    Ok((real, written.map(|(name, text)| Subject { name, text, settings: settings.clone() }).collect()))
}

/// The text with a statement added to its last kernel, and with one of that kernel's floats changed.
fn edits(source: &Source) -> anyhow::Result<(String, Option<String>)> {
    let (outline, salt) = (&source.outline, salt());
    let body = &outline.code[outline
        .functions
        .iter()
        .rev()
        .find_map(|function| function.body.clone())
        .context("the file has no kernel")?];
    let first = body.first().context("the last kernel is empty")?.start;
    let statement = splice(&source.text, vec![(first..first, format!("if (get_global_size(0) == {salt}) return; "))]);
    let in_bodies =
        outline.functions.iter().filter_map(|function| function.body.clone()).flat_map(|body| &outline.code[body]);
    let number = in_bodies
        .rev()
        .find_map(|token| Some((token, float_literal(source.word(token)).filter(|(_, single)| *single)?.0)));
    let number = number.map(|(token, value)| {
        splice(&source.text, vec![(token.start..token.end, format!("{:?}f", value + salt as f64 * 1e-12))])
    });
    Ok((statement, number))
}

/// `clBuildProgram` with default options and the first frame, in a warm process, on new source.
fn bare_rebuild(batch: &mut Batch) -> anyhow::Result<f64> {
    let source = batch.program.loaded.source.clone();
    let build =
        Op::Build { key: batch.program.code.binary.key, text: edits(&source)?.0, options: source.options.join(" ") };
    let ops = std::iter::once(build).chain(batch.frame(Default::default(), false)?.into_ops()).collect();
    let started = Instant::now();
    batch.run(Job { ops, ..Job::default() })?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}

/// The milliseconds of a bare rebuild, then of a changed float, an undo, a comment and any other edit.
fn measure(benchmark: &Benchmark, pilot: &mut Pilot, subject: &Subject) -> anyhow::Result<[f64; 5]> {
    let project = pilot.open(&subject.text, subject.settings.clone())?;
    let mut times: [Vec<f64>; 5] = Default::default();
    let rounds = if benchmark.quick { 1 } else { 3 };
    for round in 0..rounds {
        let source = project.load()?.source;
        let (before, (statement, number)) = (source.files[0].text.clone(), edits(&source)?);
        if let Some(number) = number {
            times[1].push(pilot.edit(&number)?);
        }
        times[4].push(pilot.edit(&statement)?);
        times[2].push(pilot.edit(&before)?);
        times[3].push(pilot.edit(&format!("// Round {round}.\n{before}"))?);
    }
    // The baseline has the machine to itself, and the driver's own defaults.
    pilot.remote.session.send(Command::SetPlaying(false));
    let run_options = RunOptions::on(Some(benchmark.device.index.to_string())).with_plain_driver();
    let mut batch = Batch::open(&project, &run_options)?;
    batch.program.code.checked = None;
    batch.step(Default::default())?;
    bare_rebuild(&mut batch)?;
    times[0] = (0..rounds).map(|_| bare_rebuild(&mut batch)).collect::<Result<_, _>>()?;
    pilot.remote.session.send(Command::SetPlaying(true));
    Ok(times.map(median))
}

pub fn run(benchmark: &Benchmark, pilot: &mut Pilot) -> anyhow::Result<()> {
    let (say, (real, written)) = (benchmark.say, subjects(benchmark)?);
    say("\n| kernel | bare rebuild, ms | a float | undo | a comment | any other edit |\n| --- | --- | --- | --- | --- | --- |".into());
    let mut ratios: [Vec<f64>; 4] = Default::default();
    for (index, subject) in real.iter().chain(&written).enumerate() {
        let [bare, ours @ ..] = measure(benchmark, pilot, subject).with_context(|| subject.name.clone())?;
        let cells =
            ours.map(|ours| if ours.is_nan() { "-".into() } else { format!("{ours:.0} ms, {:.1}x", bare / ours) });
        say(format!("| {} | {bare:.0} | {} |", subject.name, cells.join(" | ")));
        ratios.iter_mut().zip(ours).for_each(|(all, ours)| all.extend((!ours.is_nan()).then_some(bare / ours)));
        if index + 1 == real.len() {
            let means = ratios.each_ref().map(|all| format!("**{:.1}x**", geometric_mean(all)));
            say(format!("| **geometric mean of the {} above** | | {} |", real.len(), means.join(" | ")));
        }
    }
    Ok(())
}
