//! Completion and help: for built-ins, annotations and the file's own names.

use super::commands::{is_word, word_at};
use crate::{
    help,
    plan::types::Type,
    source::lex::is_name,
    ui::theme::{Palette, paragraph},
    workspace::document::Document,
};
use eframe::egui::{self, Key, Pos2, RichText, Ui};
use std::{collections::BTreeSet, ops::Range};

const SHOWN: usize = 8;

pub struct Completion {
    /// The letters typed so far.
    prefix: Range<usize>,
    words: Vec<String>,
    chosen: usize,
    /// The arrows have been used, so Enter means "take it" and not "new line".
    pub browsed: bool,
}

/// The offsets at which a word of `text` begins with `prefix`.
fn beginnings<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(prefix).map(|(at, _)| at).filter(|&at| !text[..at].ends_with(is_word))
}

impl Completion {
    /// For the word before the caret, if it has `least` letters.
    pub fn at(document: &Document, least: usize) -> Option<Self> {
        let (text, caret) = (document.text(), document.caret);
        let prefix = word_at(text, caret).start..caret;
        let (typed, line) = (&text[prefix.clone()], &text[document.line(document.line_of(caret)).start..caret]);
        let annotation = typed.starts_with('@');
        if !annotation && (typed.len() < least || least > 0 && (line.contains("//") || !is_name(typed))) {
            return None;
        }
        let own = beginnings(text, typed)
            .filter(|&at| at != prefix.start && !annotation && !typed.is_empty())
            .map(|at| &text[word_at(text, at)]);
        let known = help::entries()
            .keys()
            .map(String::as_str)
            .filter(|word| word.starts_with(typed) && word.starts_with('@') == annotation);
        let mut words: Vec<_> = own
            .chain(known)
            .filter(|word| word.starts_with(typed))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(String::from)
            .collect();
        words.sort_by_key(String::len);
        words.truncate(SHOWN);
        words.iter().any(|word| word != typed).then_some(Self { prefix, words, chosen: 0, browsed: false })
    }

    /// Returns whether the key moved the choice.
    pub fn step(&mut self, key: Key) -> bool {
        let forwards = match key {
            Key::ArrowDown => 1,
            Key::ArrowUp => self.words.len() - 1,
            _ => return false,
        };
        (self.chosen, self.browsed) = ((self.chosen + forwards) % self.words.len(), true);
        true
    }

    /// Whether the caret is still where this was made for.
    pub fn fits(&self, document: &Document) -> bool {
        document.caret == self.prefix.end && document.text().is_char_boundary(self.prefix.start)
    }

    pub fn accept(self, document: &mut Document) {
        if self.fits(document) {
            document.replace(self.prefix, &self.words[self.chosen]);
        }
    }

    /// Returns whether a word was clicked.
    pub fn show(&mut self, ui: &Ui, at: Pos2, document: &Document) -> bool {
        let area = egui::Area::new(egui::Id::unique("completion")).order(egui::Order::Foreground).fixed_pos(at).show(
            ui.ctx(),
            |ui| {
                egui::Frame::popup(ui.style()).show(ui, |ui| {
                    ui.set_width(320.0);
                    ui.spacing_mut().item_spacing.y = 0.0;
                    let row = |(index, word): (usize, &String)| {
                        let button = egui::Button::selectable(index == self.chosen, RichText::new(word).monospace())
                            .shortcut_text(if index == self.chosen { "Tab" } else { "" });
                        ui.add(button.sense(egui::Sense::CLICK).min_size(egui::vec2(320.0, 0.0)))
                            .is_pointer_button_down_on()
                            .then_some(index)
                    };
                    let clicked = self.words.iter().enumerate().map(row).fold(None, Option::or);
                    if let Some((signature, help)) = explain(document, &self.words[self.chosen]) {
                        ui.separator();
                        show_help(ui, &signature, &help);
                    }
                    self.chosen = clicked.unwrap_or(self.chosen);
                    clicked.is_some()
                })
            },
        );
        area.inner.inner
    }
}

/// The signature and the description of a word. For the file's own, they are its declaration and comment.
pub fn explain(document: &Document, word: &str) -> Option<(String, String)> {
    let built_in = word
        .strip_prefix("__")
        .and_then(help::entry)
        .or(help::entry(word))
        .map(|entry| (entry.signature.clone(), entry.help.clone()));
    let text = document.text();
    let declares = |&at: &usize| {
        let before = text[..at].trim_end_matches([' ', '*']);
        let previous = &text[word_at(text, before.len())];
        let in_code = !text[document.line(document.line_of(at)).start..at].contains("//");
        let is_type = Type::named(previous).is_some()
            || previous.ends_with("_t")
            || ["void", "bool", "define", "struct"].contains(&previous)
            || previous.starts_with(char::is_uppercase);
        in_code && is_type && before.len() < at && word_at(text, at).len() == word.len()
    };
    built_in.or_else(|| {
        let line = document.line_of(beginnings(text, Some(word).filter(|word| is_name(word))?).find(declares)?);
        let (code, comment) = text[document.line(line)].split_once("//").unwrap_or((&text[document.line(line)], ""));
        let above = line.checked_sub(1).and_then(|above| text[document.line(above)].trim().strip_prefix("//"));
        Some((code.trim().into(), if comment.is_empty() { above.unwrap_or_default() } else { comment }.trim().into()))
    })
}

pub fn show_help(ui: &mut Ui, signature: &str, help: &str) {
    ui.set_max_width(380.0);
    paragraph(ui, RichText::new(signature).monospace().color(Palette::of(ui).function));
    if !help.is_empty() {
        paragraph(ui, help);
    }
}
