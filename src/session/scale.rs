//! Lowers the canvas's resolution while a kernel without state is too slow to follow the hand.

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
    pub refined: bool,
    /// This wins over all else.
    pub full_is_demanded: bool,
}

impl RenderScale {
    pub fn get(&self) -> f32 {
        if self.full_is_demanded {
            return 1.0;
        }
        self.fixed.unwrap_or(if self.refined { 1.0 } else { STEPS[self.step] })
    }

    /// Whether a still picture would gain from being drawn again.
    pub fn can_refine(&self) -> bool {
        self.fixed.is_none() && !self.refined && self.step > 0 && self.full < WORTH_REFINING
    }

    /// Learns from a frame that was drawn at `scale`.
    pub fn observe(&mut self, scale: f32, took: Duration) {
        let took = took.as_secs_f32();
        self.full = took / (scale * scale);
        let fitting = STEPS.iter().position(|step| self.full * step * step < AIM).unwrap_or(STEPS.len() - 1);
        // One slow frame may be a hiccup, unless it is very slow.
        self.slow_frames =
            if took > TOO_SLOW { self.slow_frames + 1 + 2 * usize::from(took > 4.0 * TOO_SLOW) } else { 0 };
        if fitting < self.step || self.slow_frames >= 3 {
            (self.step, self.slow_frames) = (fitting, 0);
        }
    }

    pub fn forget(&mut self) {
        *self = Self { fixed: self.fixed, ..Self::default() };
    }
}
