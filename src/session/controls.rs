//! What the window steers.

use super::{Session, inspection::Questions};
use crate::{
    build::compiler::Focus,
    plan::{
        number::Number,
        scope::{Clock, Controls},
    },
};
use std::time::Instant;

impl Session {
    /// Notes an edit or a new value. It starts halted frames again, and may end a hanging one.
    pub(super) fn change(&mut self) {
        (self.halted, self.frames.changed) = (None, true);
        self.stir();
    }

    /// Notes something that may need a new frame.
    pub(super) fn stir(&mut self) {
        (self.frames.stirred, self.scale.refined) = (true, false);
    }

    /// Moves a parameter, or with `None` puts it back.
    pub fn set_value(&mut self, name: &str, value: Option<Vec<Number>>) {
        self.waiting_values.remove(name);
        self.values_are_saved = false;
        match value {
            Some(value) => self.values.insert(name.into(), value),
            None => self.values.remove(name),
        };
        self.change();
    }

    pub fn is_moved(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Makes a `@button` 1 for the next frame.
    pub fn press(&mut self, name: &str) {
        self.player.pressed.push(name.into());
        self.player.stepping = true;
        self.change();
    }

    pub fn is_playing(&self) -> bool {
        self.player.playing
    }

    pub fn set_playing(&mut self, playing: bool) {
        // A paused frame can be repeated with other values only if the state before it was kept.
        self.player.stepping = !playing && self.running().is_some_and(|program| !program.plan.state().is_empty());
        (self.player.playing, self.player.last_tick) = (playing, Instant::now());
        if playing {
            self.halted = None;
        }
        self.stir();
    }

    pub fn step(&mut self) {
        (self.player.playing, self.player.stepping, self.halted) = (false, true, None);
        self.stir();
    }

    /// Zeroes `time` and `frame`, refills memory and reruns `@once`.
    pub fn reset(&mut self) {
        self.player.last = None;
        self.frames.scheduler.reset();
        self.change();
    }

    /// The clock of the last frame.
    pub fn clock(&self) -> Clock {
        self.player.last.as_ref().map(|moment| moment.clock).unwrap_or_default()
    }

    /// Passes the mouse and the keys on. Movements add up until a frame takes them.
    pub fn set_controls(&mut self, mut controls: Controls) {
        let old = self.player.controls;
        if self.player.playing {
            controls.mouse_delta = [0, 1].map(|axis| old.mouse_delta[axis] + controls.mouse_delta[axis]);
        }
        self.player.controls = controls;
        if controls != old
            && self.player.playing
            && self.running().is_some_and(|program| program.plan.takes_mouse() || program.plan.takes_keys())
        {
            self.stir();
        }
    }

    /// Says how many pixels the window has for the canvas.
    pub fn set_room(&mut self, room: [usize; 2]) {
        if self.room.replace(room) != Some(room) {
            self.stir();
        }
    }

    /// The share of those pixels along each side that is rendered, and whether the user chose it.
    pub fn render_scale(&self) -> (f32, bool) {
        (self.frames.scale, self.scale.fixed.is_some())
    }

    /// `None` lowers the scale by itself for slow kernels.
    pub fn set_render_scale(&mut self, scale: Option<f32>) {
        self.scale.fixed = scale;
        self.stir();
    }

    /// Starts or stops drawing at the full scale, however slow that is, for a screenshot.
    pub fn demand_full_scale(&mut self, demanded: bool) {
        if std::mem::replace(&mut self.scale.full_is_demanded, demanded) != demanded {
            self.frames.stirred = true;
        }
    }

    /// Whether the window's picture is at a lowered scale, and the same picture can be drawn in full.
    pub fn shows_lowered_scale(&self) -> bool {
        self.frames.shown_scale < 1.0 && self.running().is_some_and(|program| program.plan.is_scalable())
    }

    /// Whether something keeps the newest program from its next frame.
    pub fn is_hindered(&self) -> bool {
        self.halted.is_some() || self.obstacle.is_some()
    }

    pub fn ask(&mut self, questions: Questions) {
        if self.questions != questions {
            self.questions = questions;
            (self.frames.stirred, self.frames.curious) = (true, true);
        }
    }

    pub fn focus(&self) -> Option<Focus> {
        self.focus
    }

    /// Lets only one work-item print, or with `None` all.
    pub fn set_focus(&mut self, focus: Option<Focus>) {
        self.focus = focus;
        self.output.clear();
        self.request_build();
        self.wake();
    }

    /// Starts or stops timing the passes and recording the calls.
    pub fn observe(&mut self, profile: bool, calls: bool) {
        if (profile, calls) != (self.profile.is_some(), self.calls.is_some()) {
            self.profile = profile.then(|| self.profile.take().unwrap_or_default());
            self.calls = calls.then(|| self.calls.take().unwrap_or_default());
            self.frames.stirred = true;
        }
    }

    pub(super) fn wake(&self) {
        _ = self.messages.send(super::pump::Message::Wake);
    }
}
