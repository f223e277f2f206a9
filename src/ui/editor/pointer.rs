//! The mouse, in the editor: selecting, dragging numbers, and hover help.

use super::{Editor, commands::word_at, complete, scrub::Scrub};
use crate::workspace::document::Document;
use eframe::egui::{CursorIcon, Response, Ui};

impl Editor {
    /// `offset` is the place in the text that is nearest to the pointer.
    pub(super) fn pointer(&mut self, ui: &Ui, response: &Response, document: &mut Document, offset: usize, x: f32) {
        let (modifiers, pressed) =
            ui.input(|input| (input.modifiers, input.pointer.primary_pressed() && response.hovered()));
        // Many desktops take Alt and drag for themselves.
        let number = (modifiers.alt || modifiers.command).then(|| Scrub::at(document, offset, x)).flatten();
        if response.hovered() {
            ui.ctx().set_cursor_icon(if number.is_some() { CursorIcon::ResizeHorizontal } else { CursorIcon::Text });
        }
        if pressed {
            response.request_focus();
            (self.scrub, self.completion, self.goal) = (number, None, None);
            document.select(if modifiers.shift { document.anchor } else { offset }..offset);
        } else if let Some(scrub) = self.scrub.as_mut().filter(|_| response.is_pointer_button_down_on()) {
            ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
            scrub.drag(document, x);
        } else if response.triple_clicked() {
            document.select(document.line(document.line_of(offset)));
        } else if response.double_clicked() {
            document.select(word_at(document.text(), offset));
        } else if response.dragged_by(eframe::egui::PointerButton::Primary) {
            (document.caret, self.reveal) = (offset, true);
        } else if response.hovered()
            && ui.input(|input| input.pointer.time_since_last_movement() < input.time_since_last_scroll().min(8.0))
            && self.completion.is_none()
        {
            let (word, line) = (word_at(document.text(), offset), document.line(document.line_of(offset)));
            if let Some((signature, help)) =
                (offset < line.end).then(|| complete::explain(document, &document.text()[word])).flatten()
            {
                response.clone().on_hover_ui_at_pointer(|ui| complete::show_help(ui, &signature, &help));
            }
        }
    }
}
