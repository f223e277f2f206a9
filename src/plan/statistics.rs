//! A summary of a memory's numbers, small enough to send for each frame.

use crate::plan::types::Type;
use serde::Deserialize;
use serde::Serialize;

pub const BINS: usize = 128;
const PLOT_STEPS: usize = 512;
/// The numbers of an element that get a histogram and a plot.
const MAX_LANES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    /// The least and greatest finite number, if there is one.
    pub extremes: Option<[f64; 2]>,
    pub mean: f64,
    pub nans: usize,
    pub infinities: usize,
    /// The first element that holds a NaN or an infinity.
    pub first_odd: Option<usize>,
    /// For each lane, [`BINS`] counts between the extremes.
    pub histograms: Vec<Vec<u32>>,
    /// For each lane, the extremes of each `plot_step` elements.
    pub plots: Vec<Vec<[f32; 2]>>,
    pub plot_step: usize,
}

impl Statistics {
    pub fn of(element: &Type, bytes: &[u8]) -> Self {
        let lanes: Vec<_> = element.numbers().collect();
        let count = bytes.len() / element.size;
        let column = |lane: usize| {
            let (scalar, offset) = lanes[lane];
            bytes.chunks_exact(element.size).map(move |element| scalar.read(&element[offset..]).real()).enumerate()
        };
        let mut all = Self { plot_step: count.div_ceil(PLOT_STEPS).max(1), ..Self::default() };
        let (mut least, mut most, mut sum, mut finite) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0);
        for (index, value) in (0..lanes.len()).flat_map(column) {
            if value.is_finite() {
                (least, most, sum, finite) = (least.min(value), most.max(value), sum + value, finite + 1.0);
            } else {
                *(if value.is_nan() { &mut all.nans } else { &mut all.infinities }) += 1;
                all.first_odd = Some(all.first_odd.map_or(index, |first| first.min(index)));
            }
        }
        if finite == 0.0 {
            return all;
        }
        (all.extremes, all.mean) = (Some([least, most]), sum / finite);
        let per_unit = if most > least { BINS as f64 / (most - least) } else { 0.0 };
        for lane in 0..lanes.len().min(MAX_LANES) {
            let mut histogram = vec![0; BINS];
            let mut plot = vec![[f32::NAN; 2]; count.div_ceil(all.plot_step)];
            for (index, value) in column(lane).filter(|(_, value)| value.is_finite()) {
                histogram[(((value - least) * per_unit) as usize).min(BINS - 1)] += 1;
                let [low, high] = &mut plot[index / all.plot_step];
                (*low, *high) = (low.min(value as f32), high.max(value as f32));
            }
            all.histograms.push(histogram);
            all.plots.push(plot);
        }
        all
    }
}
