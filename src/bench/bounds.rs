//! What the bounds checks cost a frame.

use super::setup::{Benchmark, geometric_mean};
use crate::{
    headless::{
        batch::{Batch, Timeline},
        worker::RunOptions,
    },
    paths,
    plan::job::Job,
    session::core::profile::median,
};

const FRAMES: u64 = 40;

impl Benchmark {
    /// Says nothing on a device whose programs get no checks.
    pub fn bounds_checks(&self) -> anyhow::Result<()> {
        if !self.device.is_nvidia() {
            return Ok(());
        }
        (self.say)("\n| kernels' time for a frame | plain, ms | with bounds checks |\n| --- | --- | --- |".into());
        let mut ratios = Vec::new();
        for project in self.gallery() {
            let mut batch = Batch::open(&project, &RunOptions::on(Some(self.device.index.to_string())))?;
            batch.canvas = batch.program.plan.canvas.unwrap_or(self.size);
            let mut times = [Vec::new(), Vec::new()];
            for (clock, checked) in Timeline::of(FRAMES).clocks().zip([false, true].into_iter().cycle()) {
                let ops = batch.frame(clock, checked)?.into_ops();
                let timings = batch.run(Job { ops, profile: true, ..Job::default() })?.timings;
                times[usize::from(checked)].push(timings.iter().map(|(_, time)| time.as_secs_f64() * 1e3).sum());
            }
            let [plain, checked] = times.map(median);
            if plain > 0.0 {
                (self.say)(format!(
                    "| {} | {plain:.3} | {:.2} times that |",
                    paths::stem(&project.target),
                    checked / plain
                ));
                ratios.push(checked / plain);
            }
        }
        let mean = geometric_mean(&ratios);
        (self.say)(format!("| **geometric mean** | | **{mean:.2}** |"));
        Ok(())
    }
}
