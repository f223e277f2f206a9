//! Lowers the canvas's resolution while a kernel without state is too slow to follow the hand.

use crate::plan::Plan;
use std::time::Duration;

const STEPS: [f32; 6] = [1.0, 0.7, 0.5, 0.35, 0.25, 0.18];
/// A frame slower than this lowers the scale.
const TOO_SLOW: f32 = 0.07;
/// The scale is the largest at which a frame should take less than this.
const AIM: f32 = 0.04;
/// A still picture is drawn again in full, if that takes less than this.
const WORTH_REFINING: f32 = 1.5;

#[derive(Default)]
pub struct RenderScale {
    /// The user's choice. `None` is automatic.
    pub fixed: Option<f32>,
    step: usize,
    /// The seconds that a frame is thought to take at full scale.
    full: f32,
    slow_frames: usize,
    /// The picture stands still, and is shown in full.
    pub is_refined: bool,
}

impl RenderScale {
    /// The share of the window's pixels, along each side, that `plan` is to be drawn with.
    pub fn for_plan(&self, plan: &Plan, demands_full: bool) -> f32 {
        match self.fixed {
            // Any other plan would lose its memory at each change of the scale.
            _ if plan.is_scalable() && demands_full => 1.0,
            Some(fixed) if plan.canvas.is_none() => fixed,
            None if plan.is_scalable() && !self.is_refined => STEPS[self.step],
            _ => 1.0,
        }
    }

    /// Whether a still picture would gain from being drawn again.
    pub fn can_refine(&self) -> bool {
        self.fixed.is_none() && !self.is_refined && self.step > 0 && self.full < WORTH_REFINING
    }

    /// Learns from a frame that was drawn at `scale`.
    pub fn observe(&mut self, scale: f32, took: Duration) {
        let took = took.as_secs_f32();
        self.full = took / (scale * scale);
        let fitting = STEPS.iter().position(|step| self.full * step * step < AIM).unwrap_or(STEPS.len() - 1);
        // One slow frame may be a hiccup, unless it is very slow.
        self.slow_frames = if took > TOO_SLOW { self.slow_frames + 1 } else { 0 };
        if fitting < self.step || self.slow_frames >= 3 || took > 4.0 * TOO_SLOW {
            (self.step, self.slow_frames) = (fitting, 0);
        }
    }

    pub fn forget(&mut self) {
        *self = Self { fixed: self.fixed, ..Self::default() };
    }
}
