//! The mouse, in the editor: selecting, dragging numbers, and hover help.

use super::{Editor, commands::word_at, complete};
use crate::{
    live::document::Document,
    source::lex::{self, Kind},
};
use eframe::egui::{CursorIcon, Response, Ui};
use std::ops::Range;

/// A number that is being dragged.
pub struct Scrub {
    span: Range<usize>,
    value: f64,
    decimals: usize,
    suffix: String,
    /// Where the drag began.
    x: f32,
}

impl Scrub {
    fn at(document: &Document, offset: usize, x: f32) -> Option<Self> {
        let line = document.line(document.line_of(offset));
        let text = &document.text()[line.clone()];
        // A comment's numbers are dragged too, so its marks are hidden from the lexer.
        let tokens = lex::lex(&text.replace('/', " "));
        let token = tokens
            .iter()
            .find(|token| token.kind == Kind::Number && (token.start..=token.end).contains(&(offset - line.start)))?;
        let digits = token.text(text).trim_end_matches(['f', 'F', 'u', 'U']);
        let before = text[..token.start]
            .strip_suffix('-')
            .filter(|before| !before.trim_end().ends_with(|c: char| c.is_alphanumeric() || ")]_-".contains(c)));
        let start = before.map_or(token.start, str::len);
        let value: f64 =
            text[start..token.start + digits.len()].parse().ok().filter(|_| !digits.contains(['e', 'E']))?;
        let decimals = digits
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len().max(if value.abs() < 10.0 { 2 } else { 1 }));
        Some(Self {
            span: line.start + start..line.start + token.end,
            value,
            decimals,
            suffix: token.text(text)[digits.len()..].into(),
            x,
        })
    }

    fn drag(&mut self, document: &mut Document, x: f32) {
        let step = (self.value.abs() / 150.0).max(if self.decimals == 0 {
            0.125
        } else {
            0.5 * 0.1f64.powi(self.decimals as i32)
        });
        let number = format!("{:.*}", self.decimals, self.value + f64::from(x - self.x) * step);
        let Some(before) = document
            .text()
            .get(..self.span.start)
            .filter(|_| x != self.x && document.text().get(self.span.clone()).is_some())
        else {
            return;
        };
        // Two minus signs in a row would be another operator.
        let gap = if number.starts_with('-') && before.ends_with('-') { " " } else { "" };
        let new = format!("{gap}{number}{}", self.suffix);
        document.type_over(self.span.clone(), &new);
        self.span.end = self.span.start + new.len();
    }
}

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
