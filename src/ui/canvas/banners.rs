//! Words on the canvas: why there is no picture, and what has just happened.

use crate::{
    session::Session,
    ui::{
        action::Action,
        theme::{Palette, paragraph, sentence},
    },
};
use eframe::egui::{self, Align, Color32, Frame, Layout, Rect, RichText, Ui, UiBuilder};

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
pub fn banners(ui: &mut Ui, room: Rect, session: &mut Session, actions: &mut Vec<Action>) {
    let palette = Palette::of(ui);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(room.shrink(8.0)));
    let mut banner = |color: Color32, contents: &mut dyn FnMut(&mut Ui)| {
        Frame::popup(ui.style()).stroke((1.0, color)).inner_margin(8).show(ui, contents);
    };
    if let Some(slow) = session.slow_frame() {
        banner(palette.warning, &mut |ui| {
            ui.ctx().request_repaint_after_secs(0.1);
            ui.horizontal_wrapped(|ui| {
                ui.label(format!("{} has run for {:.1} s.", slow.subject, slow.age.as_secs_f32()));
                Action::Stop.button(
                    ui,
                    if session.is_local() { "Stop, and restart over the copy link" } else { "Stop" },
                    actions,
                );
            });
        });
    }
    if let Some(halt) = session.halted() {
        banner(palette.error, &mut |ui| {
            paragraph(ui, RichText::new(sentence(&halt.message)).color(palette.error));
            paragraph(
                ui,
                format!(
                    "{} It runs again, from the start, at your next edit or new value.",
                    halt.hint.as_deref().unwrap_or_default()
                )
                .trim(),
            );
            ui.horizontal(|ui| {
                Action::CheckMemory.button(ui, "Check memory", actions);
                Action::Reset.button(ui, "Run again", actions);
            });
        });
    }
    let Some(notice) = session.notice.clone() else { return };
    banner(palette.accent, &mut |ui| {
        paragraph(ui, &notice);
        // Long enough to read it, and longer while the pointer is on it.
        let (id, now) = (egui::Id::unique("notice"), ui.input(|input| input.time));
        let known = ui
            .data(|data| data.get_temp::<(String, f64)>(id))
            .filter(|(text, _)| *text == notice && !ui.ui_contains_pointer());
        let since = known.map_or(now, |(_, since)| since);
        let left = 6.0 + notice.len() as f64 / 12.0 - (now - since);
        if ui.small_button("OK").clicked() || left <= 0.0 {
            session.notice = None;
            ui.data_mut(|data| data.remove::<(String, f64)>(id));
            ui.ctx().request_repaint();
        } else {
            ui.data_mut(|data| data.insert_temp(id, (notice.clone(), since)));
            ui.ctx().request_repaint_after_secs(left as f32);
        }
    });
}
