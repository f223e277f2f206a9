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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Playing,
    /// One more frame is due, and then it is paused.
    Stepping,
    Paused,
}

#[derive(Clone, Debug, Default)]
pub struct Player {
    pub mode: Mode,
    /// What has gathered for the next frame.
    controls: Controls,
    pressed: Vec<String>,
    /// `None` after a reset.
    last: Option<Moment>,
    /// From when on the next frame's time counts.
    last_tick: Option<Instant>,
}

impl Moment {
    /// Whether something in it lasts for only one frame, so that another must follow.
    pub fn is_fleeting(&self) -> bool {
        !self.pressed.is_empty() || self.controls.mouse_delta != [0.0; 2]
    }
}

impl Player {
    pub fn is_playing(&self) -> bool {
        self.mode == Mode::Playing
    }

    pub fn play(&mut self, now: Instant) {
        self.mode = Mode::Playing;
        self.last_tick = Some(now);
    }

    pub fn reset(&mut self) {
        self.last = None;
    }

    pub fn press(&mut self, button: String) {
        self.pressed.push(button);
        if self.mode == Mode::Paused {
            self.mode = Mode::Stepping;
        }
    }

    /// Movements add up until a frame takes them. Returns whether anything is new.
    pub fn steer(&mut self, mut controls: Controls) -> bool {
        if self.is_playing() {
            controls.mouse_delta = [0, 1].map(|axis| self.controls.mouse_delta[axis] + controls.mouse_delta[axis]);
        }
        std::mem::replace(&mut self.controls, controls) != controls
    }

    /// That of the last frame.
    pub fn clock(&self) -> Clock {
        self.last.as_ref().map(|moment| moment.clock).unwrap_or_default()
    }

    /// Whether the next frame is a new one. Otherwise it repeats the last.
    pub fn advances(&self) -> bool {
        self.mode != Mode::Paused || self.last.is_none()
    }

    /// Moves on to the next frame, which starts `now`.
    pub fn take_moment(&mut self, now: Instant) -> Moment {
        let clock = match &self.last {
            Some(last) if !self.advances() => return last.clone(),
            Some(Moment { clock, .. }) => {
                let since_tick = self.last_tick.filter(|_| self.is_playing()).map(|tick| now - tick);
                let elapsed = since_tick.map_or(STEP, |elapsed| elapsed.as_secs_f64());
                Clock { time: clock.time + elapsed, dt: elapsed.min(MAX_DT), frame: clock.frame + 1 }
            }
            None => Clock { dt: STEP, ..Clock::default() },
        };
        let moment = Moment { clock, controls: self.controls, pressed: std::mem::take(&mut self.pressed) };
        self.controls.mouse_delta = [0.0; 2];
        self.last = Some(moment.clone());
        self.last_tick = Some(now);
        if self.mode == Mode::Stepping {
            self.mode = Mode::Paused;
        }
        moment
    }
}
