//! What the bounds checks cost a frame.

use super::Benchmark;
use crate::{
    live::{
        Project,
        batch::{Batch, Host, Timeline},
        profile::median,
        project::built_in_presets,
    },
    plan::job::Job,
    source::files,
};

const FRAMES: u64 = 40;

impl Benchmark {
    /// The user's kernels, or else the gallery.
    pub(super) fn gallery(&self) -> Vec<Project> {
        let gallery = built_in_presets().into_iter().step_by(if self.quick { 6 } else { 1 }).map(Project::at);
        if self.projects.is_empty() { gallery.collect() } else { self.projects.clone() }
    }

    /// Says nothing on a device whose programs get no checks.
    pub fn fence(&self) -> anyhow::Result<()> {
        if !self.device.is_nvidia() {
            return Ok(());
        }
        (self.say)("\n| kernels' time for a frame | plain, ms | with bounds checks |\n| --- | --- | --- |".into());
        let mut logs = Vec::new();
        for project in self.gallery() {
            let mut batch = Batch::open(&project, &Host::on(Some(self.device.index.to_string())))?;
            batch.canvas = batch.program.plan.canvas.unwrap_or(self.size);
            let codes = [batch.program.code.unfenced(), batch.program.code.clone()];
            let mut times = [Vec::new(), Vec::new()];
            for (clock, turn) in Timeline::of(FRAMES).clocks().zip([0, 1].into_iter().cycle()) {
                let ops = batch.frame(clock, &codes[turn])?.into_ops();
                let timings = batch.run(Job { ops, profile: true, ..Job::default() })?.timings;
                times[turn].push(timings.iter().map(|(_, time)| time.as_secs_f64() * 1e3).sum());
            }
            let [plain, fenced] = times.map(median);
            if plain > 0.0 {
                (self.say)(format!(
                    "| {} | {plain:.3} | {:.2} times that |",
                    files::stem(&project.target),
                    fenced / plain
                ));
                logs.push((fenced / plain).ln());
            }
        }
        let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
        (self.say)(format!("| **geometric mean** | | **{mean:.2}** |"));
        Ok(())
    }
}
