//! What a benchmark runs, and where it reports.

use crate::{
    build::project::{Project, built_in_presets},
    plan::reflection::Device,
};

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
    /// The user's kernels, or else the gallery.
    pub(super) fn gallery(&self) -> Vec<Project> {
        let gallery = built_in_presets().into_iter().step_by(if self.quick { 6 } else { 1 }).map(Project::at);
        if self.projects.is_empty() { gallery.collect() } else { self.projects.clone() }
    }
}

pub(super) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
