//! Colours lines with syntect, and pairs brackets.
//!
//! All that one line hands to the next is whether a block comment is open. The lexer tells that for
//! a whole file in a millisecond, so syntect only ever sees the lines in view.

use super::syntax::SYNTAX;
use crate::{
    hash::key,
    source::lex::{self, Kind, Token},
    ui::theme::Palette,
    workspace::document::Document,
};
use eframe::egui::{Color32, FontId, TextFormat, text::LayoutJob};
use std::collections::HashMap;
use syntect::parsing::{ParseState, ScopeStack};

/// A longer line is cut short on the screen.
pub const MAX_LINE: usize = 2000;
const MAX_CACHED_LINES: usize = 4000;

/// Picks a colour from the theme.
type Tint = fn(&Palette) -> Color32;

const SCOPES: [(&str, Tint); 9] = [
    ("keyword.annotation", |palette| palette.annotation),
    ("comment", |palette| palette.comment),
    ("string", |palette| palette.string),
    ("constant", |palette| palette.number),
    ("keyword", |palette| palette.keyword),
    ("storage.modifier", |palette| palette.keyword),
    ("storage", |palette| palette.kind),
    ("meta.preprocessor", |palette| palette.keyword),
    ("entity", |palette| palette.function),
];

#[derive(Default)]
pub struct Highlighter {
    /// The hash of the text that `tokens` and `widest` are of.
    text: u64,
    tokens: Vec<Token>,
    /// The bytes of the longest line.
    pub widest: usize,
    /// By a line's hash: where each run ends, and its colour.
    lines: HashMap<u64, Vec<(usize, Tint)>>,
}

impl Highlighter {
    pub fn update(&mut self, document: &Document) {
        let text = key(document.text());
        if std::mem::replace(&mut self.text, text) != text {
            self.tokens = lex::lex(document.text());
            self.widest =
                (0..document.line_count()).map(|line| document.line(line).len()).max().unwrap_or(0).min(MAX_LINE);
        }
    }

    pub fn job(&mut self, document: &Document, line: usize, font: &FontId, palette: &Palette) -> LayoutJob {
        let range = document.line(line);
        let text = &document.text()[range.clone()];
        let text = &text[..text.floor_char_boundary(MAX_LINE)];
        let around = self.tokens.get(self.tokens.partition_point(|token| token.end <= range.start));
        let in_comment = around.is_some_and(|token| token.kind == Kind::Comment && token.start < range.start);
        if self.lines.len() > MAX_CACHED_LINES {
            self.lines.clear();
        }
        let (mut job, mut start) = (LayoutJob::default(), 0);
        for &(end, tint) in &*self.lines.entry(key((text, in_comment))).or_insert_with(|| runs(text, in_comment)) {
            job.append(&text[start..end], 0.0, TextFormat::simple(font.clone(), tint(palette)));
            start = end;
        }
        job
    }

    /// The offsets of the bracket at the caret and of its partner.
    pub fn brackets(&self, document: &Document) -> Option<[usize; 2]> {
        let (text, next) = (document.text(), self.tokens.partition_point(|token| token.start < document.caret));
        [next.wrapping_sub(1), next].into_iter().find_map(|index| {
            let token =
                self.tokens.get(index).filter(|token| token.end == document.caret || token.start == document.caret)?;
            let own = token.text(text);
            let (pair, opens) = [["(", ")"], ["[", "]"], ["{", "}"]]
                .into_iter()
                .find(|pair| pair.contains(&own))
                .map(|pair| (pair, pair[0] == own))?;
            let mut depth = 0;
            let closes = |other: &&Token| {
                depth += i32::from(other.text(text) == pair[0]) - i32::from(other.text(text) == pair[1]);
                depth == 0
            };
            let partner = if opens {
                self.tokens[index..].iter().find(closes)
            } else {
                self.tokens[..=index].iter().rfind(closes)
            };
            Some([token.start, partner?.start])
        })
    }
}

fn runs(line: &str, in_comment: bool) -> Vec<(usize, Tint)> {
    let opening = if in_comment { "/* " } else { "" };
    let changes =
        ParseState::new(&SYNTAX.syntaxes()[0]).parse_line(&format!("{opening}{line}\n"), &SYNTAX).unwrap_or_default();
    let tint = |stack: &ScopeStack| -> Tint {
        let innermost = stack.as_slice().last().map(|scope| scope.build_string()).unwrap_or_default();
        SCOPES
            .iter()
            .find(|(prefix, _)| innermost.starts_with(prefix))
            .map_or(|palette| palette.text, |(_, tint)| *tint)
    };
    let (mut stack, mut runs) = (ScopeStack::new(), Vec::new());
    for (at, change) in changes {
        let end = at.saturating_sub(opening.len()).min(line.len());
        if end > runs.last().map_or(0, |(end, _)| *end) {
            runs.push((end, tint(&stack)));
        }
        _ = stack.apply(&change);
    }
    runs.push((line.len(), tint(&stack)));
    runs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::theme::DARK;

    #[test]
    fn a_line_knows_of_the_comment_above_it() {
        let mut document = Document::new("/* one\n @once */ float x2 = f(1.5f);".into(), "a.cl".into());
        let mut highlighter = Highlighter::default();
        highlighter.update(&document);
        let job = highlighter.job(&document, 1, &FontId::default(), &DARK);
        let color = |word: &str| {
            job.sections
                .iter()
                .rfind(|section| usize::from(section.byte_range.start) <= job.text.find(word).unwrap())
                .unwrap()
                .format
                .color
        };
        assert_eq!(
            ["@once", "*/", "float", "x2", "f(", "1.5f"].map(color),
            [DARK.annotation, DARK.comment, DARK.kind, DARK.text, DARK.function, DARK.number]
        );
        document.caret = document.text().len() - 1;
        assert_eq!(highlighter.brackets(&document), Some([document.caret - 1, document.caret - 6]));
    }
}
