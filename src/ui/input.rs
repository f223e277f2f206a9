//! Keeps a drag from going on after its release.
//!
//! egui gives a widget the pointer's last position in a frame. While a kernel slows the window, one
//! frame can hold a release and later moves, and a slider would follow those.

use eframe::egui::Context;
use eframe::egui::Event;

/// The events that wait for the next frame.
#[derive(Default)]
pub struct Backlog(Vec<Event>);

impl Backlog {
    pub fn pace(&mut self, context: &Context, events: &mut Vec<Event>) {
        events.splice(..0, self.0.drain(..));
        let mut released = false;
        let moves_on = |event: &Event| {
            released |= matches!(event, Event::PointerButton { pressed: false, .. });
            released && matches!(event, Event::PointerMoved(_))
        };
        if let Some(at) = events.iter().position(moves_on) {
            self.0 = events.split_off(at);
            context.request_repaint();
        }
    }
}
