//! Words on the canvas: why there is no picture, and what has just happened.

use super::notices::Notices;
use crate::{
    session::core::snapshot::Snapshot,
    ui::{
        action::Action,
        theme::{Palette, paragraph, sentence},
    },
};
use eframe::egui::{self, Align, Color32, Frame, Layout, Rect, RichText, Ui, UiBuilder};
use std::time::Instant;

/// Stands in for a picture.
pub fn explain(ui: &mut Ui, title: &str, text: &str) {
    let room = ui.available_rect_before_wrap();
    let column = Rect::from_center_size(
        room.center(),
        egui::vec2((room.width() - 32.0).clamp(0.0, 460.0), room.height().min(160.0)),
    );
    ui.scope_builder(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Center)), |ui| {
        ui.label(RichText::new(title).heading().color(Color32::from_gray(225)));
        let text = if text.is_empty() { String::new() } else { sentence(text.trim()) };
        ui.add(egui::Label::new(RichText::new(text).color(Color32::from_gray(175))).wrap().selectable(true));
    });
}

/// They lie over the picture, so that their coming and going never resizes it.
pub fn banners(ui: &mut Ui, room: Rect, snapshot: &Snapshot, notices: &mut Notices, actions: &mut Vec<Action>) {
    let palette = Palette::of(ui);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(room.shrink(8.0)));
    if let Some(slow) = &snapshot.slow_frame {
        ui.ctx().request_repaint_after_secs(0.1);
        let stop = if snapshot.is_local { "Stop, and restart over the copy link" } else { "Stop" };
        banner(ui, palette.warning, |ui| {
            ui.horizontal_wrapped(|ui| {
                ui.label(slow.describe("has", Instant::now()) + ".");
                Action::Stop.button(ui, stop, actions);
            });
        });
    }
    if let Some(stoppage) = &snapshot.stoppage {
        let hint = stoppage.hint.as_deref().unwrap_or_default();
        banner(ui, palette.error, |ui| {
            paragraph(ui, RichText::new(sentence(&stoppage.message)).color(palette.error));
            paragraph(ui, format!("{hint} It runs again, from the start, at your next edit or new value.").trim());
            ui.horizontal(|ui| {
                Action::CheckMemory.button(ui, "Check memory", actions);
                Action::Reset.button(ui, "Run again", actions);
            });
        });
    }
    if !notices.is_empty() {
        banner(ui, palette.accent, |ui| notices.show(ui));
    }
}

fn banner(ui: &mut Ui, color: Color32, contents: impl FnOnce(&mut Ui)) {
    Frame::popup(ui.style()).stroke((1.0, color)).inner_margin(8).show(ui, contents);
}
