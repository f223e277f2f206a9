//! The keyboard, in the editor.

use super::{
    Editor,
    commands::{self, neighbour},
    complete::Completion,
};
use crate::{storage::encoding::unify_line_endings, workspace::document::Document};
use eframe::egui::{Event, ImeEvent, Key, Modifiers, Ui};

/// The letters of a word after which its completions are offered unasked.
const PREFIX: usize = 2;

impl Editor {
    /// `page` is the number of lines in view.
    pub(super) fn keyboard(&mut self, ui: &Ui, document: &mut Document, page: usize) {
        for event in ui.input(|input| input.events.clone()) {
            match &event {
                Event::Text(text) | Event::Ime(ImeEvent::Commit(text)) if !text.is_empty() => {
                    commands::insert(document, text);
                    self.completion = Completion::at(document, PREFIX);
                }
                Event::Paste(text) => document.replace(document.selection(), &unify_line_endings(text)),
                Event::Copy | Event::Cut => {
                    let line = commands::selected_lines(document);
                    let range = Some(document.selection())
                        .filter(|range| !range.is_empty())
                        .unwrap_or(line.start..(line.end + 1).min(document.text().len()));
                    ui.ctx().copy_text(document.text()[range.clone()].into());
                    if event == Event::Cut {
                        document.replace(range, "");
                    }
                }
                Event::Key { key, pressed: true, modifiers, .. } if self.press(*key, *modifiers, document, page) => {}
                _ => continue,
            }
            if !matches!(event, Event::Key { key: Key::ArrowUp | Key::ArrowDown | Key::PageUp | Key::PageDown, .. }) {
                self.goal = None;
            }
            self.reveal = true;
        }
    }

    /// Returns whether the key means something here.
    fn press(&mut self, key: Key, modifiers: Modifiers, document: &mut Document, page: usize) -> bool {
        if self.completion.as_mut().is_some_and(|completion| completion.step(key)) {
            return true;
        }
        let by_word = modifiers.alt || modifiers.ctrl;
        match key {
            Key::Tab | Key::Enter
                if let Some(completion) =
                    self.completion.take().filter(|completion| key == Key::Tab || completion.browsed) =>
            {
                completion.accept(document)
            }
            Key::Escape => {}
            Key::Enter => commands::new_line(document),
            Key::Tab => commands::indent(document, modifiers.shift),
            Key::Backspace | Key::Delete => {
                if document.selection().is_empty() {
                    document.anchor = neighbour(document.text(), document.caret, key == Key::Delete, by_word);
                }
                document.type_over(document.selection(), "");
            }
            Key::A if modifiers.command => document.select(0..document.text().len()),
            Key::Z | Key::Y if modifiers.command => document.undo(modifiers.shift || key == Key::Y),
            _ => {
                let Some(caret) = self.movement(key, modifiers, document, page) else { return false };
                document.select(if modifiers.shift { document.anchor } else { caret }..caret);
            }
        }
        self.completion = None;
        true
    }

    fn movement(&mut self, key: Key, modifiers: Modifiers, document: &Document, page: usize) -> Option<usize> {
        let (text, caret, selection) = (document.text(), document.caret, document.selection());
        let number = document.line_of(caret);
        let line = document.line(number);
        let home = line.start + commands::indentation(&text[line.clone()]).len();
        Some(match key {
            Key::Home if modifiers.command => 0,
            Key::End if modifiers.command => text.len(),
            Key::Home => {
                if caret == home {
                    line.start
                } else {
                    home
                }
            }
            Key::End => line.end,
            Key::ArrowLeft if modifiers.mac_cmd => home,
            Key::ArrowRight if modifiers.mac_cmd => line.end,
            Key::ArrowLeft if !selection.is_empty() && !modifiers.shift => selection.start,
            Key::ArrowRight if !selection.is_empty() && !modifiers.shift => selection.end,
            Key::ArrowLeft | Key::ArrowRight => {
                neighbour(text, caret, key == Key::ArrowRight, modifiers.alt || modifiers.ctrl)
            }
            Key::ArrowUp | Key::ArrowDown | Key::PageUp | Key::PageDown => {
                let lines = if matches!(key, Key::PageUp | Key::PageDown) { page } else { 1 };
                let target = if matches!(key, Key::ArrowUp | Key::PageUp) {
                    number.saturating_sub(lines)
                } else {
                    number + lines
                };
                document.offset(target, *self.goal.get_or_insert(document.column_of(caret)))
            }
            _ => return None,
        })
    }
}
