//! The clock of the window: play, pause, step and reset.

use crate::plan::scope::{Clock, Controls};
use std::time::Instant;

/// The `dt` of a single step, and of the first frame.
const STEP: f64 = 1.0 / 60.0;
/// A simulation is never asked to leap further than this, however long a frame took.
const MAX_DT: f64 = 0.1;

/// All that comes to one frame from outside the plan and the values.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub clock: Clock,
    pub controls: Controls,
    /// The `@button` parameters that are 1.
    pub pressed: Vec<String>,
}

pub struct Player {
    pub playing: bool,
    /// One frame is due although paused.
    pub stepping: bool,
    /// What has gathered for the next frame.
    pub controls: Controls,
    pub pressed: Vec<String>,
    /// The last frame's; `None` after a reset.
    pub last: Option<Moment>,
    pub last_tick: Instant,
}

impl Default for Player {
    fn default() -> Self {
        Self {
            playing: true,
            stepping: false,
            controls: Controls::default(),
            pressed: Vec::new(),
            last: None,
            last_tick: Instant::now(),
        }
    }
}

impl Player {
    /// Whether the next frame is a new one. Otherwise it repeats the last.
    pub fn advances(&self) -> bool {
        self.playing || self.stepping || self.last.is_none()
    }

    pub fn next(&self) -> Moment {
        let clock = match &self.last {
            Some(last) if !self.advances() => return last.clone(),
            Some(Moment { clock, .. }) => {
                let elapsed = if self.playing { self.last_tick.elapsed().as_secs_f64() } else { STEP };
                Clock { time: clock.time + elapsed, dt: elapsed.min(MAX_DT), frame: clock.frame + 1 }
            }
            None => Clock { dt: STEP, ..Clock::default() },
        };
        Moment { clock, controls: self.controls, pressed: self.pressed.clone() }
    }

    /// Notes that the frame of `moment`, which [`Self::next`] gave, has started.
    pub fn commit(&mut self, moment: Moment) {
        if self.advances() {
            (self.controls.mouse_delta, self.pressed, self.stepping) = Default::default();
            (self.last, self.last_tick) = (Some(moment), Instant::now());
        }
    }
}
