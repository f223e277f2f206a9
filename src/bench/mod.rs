//! Measures kernelpad beside its baselines, in one run. `docs/performance.md` explains each row.

mod fence;
mod kernels;
mod pilot;
mod reloads;
mod vitals;

use crate::{
    lab::frames::Way,
    link::Kind,
    live::{Project, project::built_in_presets},
    plan::reflection::Device,
    ui::Remote,
};
use pilot::Pilot;

pub struct Benchmark {
    pub device: Device,
    /// The user's own kernels. With none, the gallery and generated ones are used.
    pub projects: Vec<Project>,
    /// The canvas of kernels that set none.
    pub size: [usize; 2],
    /// Fewer kernels, and one edit of each kind.
    pub quick: bool,
    /// Takes each line of the report.
    pub say: fn(String),
}

impl Benchmark {
    /// The rows that need no window of the app.
    pub fn frames(&self) {
        let (say, device) = (self.say, self.device.index.to_string());
        let measure = |way: Way, size| way.measure(size, Some(&device)).ok();
        let against = |ours: f64, theirs: Option<f64>| {
            theirs.map_or("-".into(), |theirs| format!("{theirs:.2} ms, {:.2}x", theirs / ours))
        };
        say("\n| frame | ms | bare interop loop | read back and upload |\n| --- | --- | --- | --- |".into());
        for size @ [width, height] in [[1920, 1080], [3840, 2160]].into_iter().take(if self.quick { 1 } else { 2 }) {
            let (shared, copied) = (measure(Way::BareShared, size), measure(Way::BareCopy, size));
            for link in Kind::ALL {
                let cells = measure(link.into(), size)
                    .map(|ours| format!("{ours:.2} | {} | {}", against(ours, shared), against(ours, copied)));
                say(format!("| {}, {width}x{height} | {} |", link.name(), cells.unwrap_or("refused | |".into())));
            }
        }
        if let Some((ours, bare)) = measure(Way::Small, [1, 1]).zip(measure(Way::BareSmall, [1, 1])) {
            say(format!(
                "\n200 small dispatches: {ours:.2} ms, {:.2} times the {bare:.2} ms of bare enqueues",
                ours / bare
            ));
        }
    }

    /// The rows that are measured in the real window.
    pub fn in_window(&self, remote: Remote) -> anyhow::Result<()> {
        let mut pilot = Pilot::new(remote)?;
        reloads::run(self, &mut pilot)?;
        vitals::run(self, &mut pilot)
    }

    /// The user's kernels, or else the gallery.
    fn gallery(&self) -> Vec<Project> {
        let gallery = built_in_presets().into_iter().step_by(if self.quick { 6 } else { 1 }).map(Project::at);
        if self.projects.is_empty() { gallery.collect() } else { self.projects.clone() }
    }
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
