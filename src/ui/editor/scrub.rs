//! Dragging a number in the text.

use crate::{
    source::lex::{self, Kind},
    workspace::document::Document,
};
use std::ops::Range;

/// A number that is being dragged.
pub struct Scrub {
    pub span: Range<usize>,
    pub value: f64,
    pub decimals: usize,
    pub suffix: String,
    /// Where the drag began.
    pub x: f32,
}

impl Scrub {
    pub fn at(document: &Document, offset: usize, x: f32) -> Option<Self> {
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

    pub fn drag(&mut self, document: &mut Document, x: f32) {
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
