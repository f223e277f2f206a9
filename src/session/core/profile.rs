//! The device's time for each pass, over the last frames and across edits.

use std::collections::BTreeMap;
use std::collections::VecDeque;
use std::time::Duration;

const KEPT_FRAMES: usize = 600;
/// The frames needed on each side of an edit before the two are compared.
const ENOUGH: usize = 20;

#[derive(Clone, Default)]
pub struct Profile {
    /// For each pass, the number of each profiled frame and its milliseconds.
    pub passes: BTreeMap<String, VecDeque<[f64; 2]>>,
    /// The numbers of the frames at which the code changed.
    pub reloads: VecDeque<f64>,
    frames: f64,
    before: Series,
    now: Series,
}

/// The milliseconds of whole frames, of one program on one canvas.
#[derive(Clone, Default)]
struct Series {
    program: u64,
    canvas: [usize; 2],
    totals: VecDeque<f64>,
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<_> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied().unwrap_or(f64::NAN)
}

impl Series {
    /// The median, and how far noise may have moved it.
    fn estimate(&self) -> Option<(f64, f64)> {
        let middle = median(self.totals.iter().copied());
        let spread = median(self.totals.iter().map(|total| (total - middle).abs()));
        // Neighbouring frames are alike, so more of them help less than independent ones would.
        (self.totals.len() >= ENOUGH).then_some((middle, 1.5 * spread + 0.01 * middle))
    }
}

impl Profile {
    /// Adds a frame of a final build.
    pub fn add(&mut self, program: u64, canvas: [usize; 2], timings: &[(String, Duration)]) {
        if self.now.program != program {
            self.reloads.extend((self.frames > 0.0).then_some(self.frames));
            let ended = std::mem::replace(&mut self.now, Series { program, canvas, totals: VecDeque::new() });
            if ended.estimate().is_some() {
                self.before = ended;
            }
        } else if self.now.canvas != canvas {
            (self.now.canvas, self.now.totals) = (canvas, VecDeque::new());
        }
        self.now.totals.push_back(timings.iter().map(|(_, time)| time.as_secs_f64() * 1e3).sum());
        if self.now.totals.len() > KEPT_FRAMES {
            self.now.totals.pop_front();
        }
        for (pass, time) in timings {
            self.passes.entry(pass.clone()).or_default().push_back([self.frames, time.as_secs_f64() * 1e3]);
        }
        self.frames += 1.0;
        let oldest = self.frames - KEPT_FRAMES as f64;
        self.reloads.retain(|&frame| frame >= oldest);
        self.passes.retain(|_, points| {
            while points.pop_front_if(|[frame, _]| *frame < oldest).is_some() {}
            !points.is_empty()
        });
    }

    /// How the last edit changed the time of a frame, once enough frames have run.
    pub fn verdict(&self) -> Option<String> {
        let ((before, noise_before), (now, noise_now)) =
            self.before.estimate().zip(self.now.estimate()).filter(|_| self.before.canvas == self.now.canvas)?;
        Some(match (now - before).abs() > noise_before + noise_now {
            true if now < before => format!("{:.0}% faster than before this edit", (before / now - 1.0) * 100.0),
            true => format!("{:.0}% slower than before this edit", (now / before - 1.0) * 100.0),
            false => "As fast as before this edit, within noise".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(before: u64, now: u64, jitter: u64) -> Option<String> {
        let mut profile = Profile::default();
        for (program, micros) in [(1, before), (2, now)] {
            (0..30).for_each(|frame| {
                profile.add(program, [8, 8], &[("k".into(), Duration::from_micros(micros + frame % 3 * jitter))])
            });
        }
        profile.verdict()
    }

    #[test]
    fn only_a_change_beyond_noise_is_one() {
        assert_eq!(verdict(1120, 1000, 0).as_deref(), Some("12% faster than before this edit"));
        assert_eq!(verdict(1000, 1500, 0).as_deref(), Some("50% slower than before this edit"));
        assert_eq!(verdict(1120, 1000, 100).as_deref(), Some("As fast as before this edit, within noise"));
    }
}
