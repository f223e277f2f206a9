//! Measures kernelpad beside its baselines, in one run. `docs/performance.md` explains each row.

mod bounds;
mod kernels;
mod pilot;
mod reloads;
pub mod remote;
mod setup;
mod vitals;

pub use setup::Benchmark;

use crate::{lab::frames::Way, link::Kind};
use pilot::Pilot;
use remote::Remote;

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
}
