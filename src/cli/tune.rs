//! `kernelpad tune`.

use super::{
    options::{ProjectOptions, TimeoutOption},
    report::{self, Outcome, say},
};
use crate::headless::tune::{Sweep, tune};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .cl file, a preset file, or a built-in preset's name
    target: PathBuf,
    #[command(flatten)]
    timeout: TimeoutOption,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (project, bar) = (arguments.options.project(Some(&arguments.target))?, report::progress(0, "sizes"));
    let sweeps = tune(&project, &arguments.options.run_options(&arguments.timeout), |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        true
    })?;
    drop(bar);
    if sweeps.is_empty() {
        say("No pass has a work-group size to choose.");
    }
    sweeps.iter().for_each(print);
    Ok(true)
}

fn print(sweep: &Sweep) {
    let ([columns, rows], best) = (sweep.axes(), sweep.ranking().first().map_or(1.0, |(_, time)| *time));
    say(format_args!("{}: the time of each size over the best's", sweep.kernel));
    say(columns.iter().fold(format!("{:>6}", "y \\ x"), |line, x| format!("{line}{x:>8} ")));
    for y in rows {
        let cell = |&x: &usize| match sweep.at(x, y).map(|trial| &trial.time) {
            Some(Ok(time)) => format!(
                "{:>8.2}{}",
                time / best,
                [' ', '░', '▒', '▓', '█'][[1.05, 1.25, 1.6, 2.5].partition_point(|limit| *limit < time / best)]
            ),
            Some(Err(_)) => format!("{:>8} ", "dropped"),
            None => " ".repeat(9),
        };
        say(format!("{y:>6}{}", columns.iter().map(cell).collect::<String>()).trim_end());
    }
    let reasons: std::collections::BTreeSet<_> =
        sweep.trials.iter().filter_map(|trial| trial.time.as_ref().err()).collect();
    reasons.into_iter().for_each(|why| say(format_args!("dropped: {why}")));
    say(format_args!(
        "{}\nAbove `{}`, write:  // {}\n",
        sweep.summary(),
        sweep.kernel,
        sweep.annotation().unwrap_or_default()
    ));
}
