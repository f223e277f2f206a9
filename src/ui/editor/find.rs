//! The bar above the text: find and replace, or go to a line.

use crate::workspace::document::Document;
use eframe::egui::{self, Key, TextEdit, Ui};
use regex::{NoExpand, Regex, RegexBuilder};

#[derive(Default)]
pub struct Bar {
    mode: Option<Mode>,
    /// It has just opened, and takes the keyboard.
    fresh: bool,
    needle: String,
    replacement: String,
    line: String,
    match_case: bool,
    pattern: Option<Regex>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Find,
    Line,
}

impl Bar {
    pub fn open_find(&mut self, document: &Document) {
        let selected = &document.text()[document.selection()];
        if !selected.is_empty() && !selected.contains('\n') {
            self.needle = selected.into();
        }
        (self.mode, self.fresh) = (Some(Mode::Find), true);
        self.compile();
    }

    pub fn open_line(&mut self) {
        (self.mode, self.fresh, self.line) = (Some(Mode::Line), true, String::new());
    }

    fn compile(&mut self) {
        self.pattern = RegexBuilder::new(&regex::escape(&self.needle))
            .case_insensitive(!self.match_case)
            .build()
            .ok()
            .filter(|_| !self.needle.is_empty());
    }

    /// What to mark in the text.
    pub fn marked(&self) -> Option<&Regex> {
        self.pattern.as_ref().filter(|_| self.mode == Some(Mode::Find))
    }

    fn seek(&self, document: &mut Document, from: usize) {
        let found = self
            .pattern
            .as_ref()
            .and_then(|pattern| pattern.find_at(document.text(), from).or_else(|| pattern.find(document.text())));
        found.map(|found| found.range()).into_iter().for_each(|range| document.select(range));
    }

    pub fn next(&self, document: &mut Document) {
        self.seek(document, document.selection().end);
    }

    /// Returns whether the caret has moved, and whether the bar has closed.
    pub fn show(&mut self, ui: &mut Ui, document: &mut Document) -> (bool, bool) {
        let Some(mode) = self.mode else { return (false, false) };
        let before = (document.selection(), document.version);
        let mut closed = ui.input(|input| input.key_pressed(Key::Escape));
        ui.horizontal_wrapped(|ui| {
            let (text, hint) =
                if mode == Mode::Find { (&mut self.needle, "Find") } else { (&mut self.line, "Go to line") };
            let id = ui.scope_id().with(hint);
            if std::mem::take(&mut self.fresh) {
                let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
                state.cursor.set_char_range(Some(egui::text::CCursorRange::two(
                    egui::text::CCursor::default(),
                    egui::text::CCursor::end_of_str(text),
                )));
                state.store(ui.ctx(), id);
                ui.memory_mut(|memory| memory.request_focus(id));
            }
            let field = ui.add(TextEdit::singleline(text).id(id).hint_text(hint).desired_width(130.0));
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if mode == Mode::Find {
                self.find(ui, document, &field, entered);
            } else if entered {
                self.line.trim().parse().into_iter().for_each(|line: usize| {
                    document
                        .select(document.offset(line.saturating_sub(1), 0)..document.offset(line.saturating_sub(1), 0))
                });
                closed = true;
            }
            closed |= ui.small_button("Close").clicked();
        });
        self.mode = self.mode.filter(|_| !closed);
        (before != (document.selection(), document.version), closed)
    }

    fn find(&mut self, ui: &mut Ui, document: &mut Document, field: &egui::Response, entered: bool) {
        ui.add(TextEdit::singleline(&mut self.replacement).hint_text("Replace with").desired_width(130.0));
        let (one, all) = (ui.button("Replace").clicked(), ui.button("Replace all").clicked());
        if ui.toggle_value(&mut self.match_case, "Aa").on_hover_text("Match letter case").changed() || field.changed() {
            self.compile();
            self.seek(document, document.selection().start);
        }
        let Some(pattern) = &self.pattern else { return };
        if all {
            let replaced = pattern.replace_all(document.text(), NoExpand(&self.replacement)).into_owned();
            document.set_text(&replaced);
        } else if one
            && pattern
                .find_at(document.text(), document.selection().start)
                .is_some_and(|found| found.range() == document.selection())
        {
            document.replace(document.selection(), &self.replacement);
        }
        ui.weak(format!("{} found", pattern.find_iter(document.text()).count()));
        if entered || one {
            self.next(document);
        }
        if entered {
            field.request_focus();
        }
    }
}
