//! Gives the macros in an annotation's expression the values that the compiler gives them.

use super::Binder;
use crate::{
    finding::Span,
    plan::{number::Number, reflection::Answer},
    source::{
        lex::splice,
        questions::{MAX_QUESTIONS, gather::plain_number},
    },
};
use std::ops::Range;

/// Two real numbers that are nearer than this share of their size differ only in their rounding.
const ROUNDING: f64 = 1e-5;

impl Binder<'_> {
    fn answer(&self, place: &Span, expression: &str) -> Option<Answer> {
        self.reflection.layouts.constants.get(self.source.questions.index(place, expression)?).copied()
    }

    /// The value of `name` in the annotation at `place`, if it is a macro.
    pub(super) fn macro_value(&self, place: &Span, name: &str) -> Result<Option<Number>, String> {
        let source = self.source;
        if !source.questions.is_intricate(name) {
            let mut definitions = source.outline.macros.iter().filter(|m| m.name == name && m.parameters.is_none());
            let live = definitions.rfind(|definition| self.is_live(definition.offset));
            return Ok(live.and_then(|definition| Number::parse(&plain_number(source, definition)?)));
        }
        match self.answer(place, name) {
            Some(Answer::Number(number)) => Ok(Some(number)),
            Some(Answer::Undefined) => Ok(None),
            Some(Answer::NoNumber) => Err(format!("the compiler makes no fixed number of the macro {name}")),
            None => Err(format!("annotations may use at most {MAX_QUESTIONS} computed macros and sums of them")),
        }
    }

    /// `text` with the compiler's value for each sum in which a macro binds to its neighbours.
    pub(super) fn with_bound_macros(&self, place: &Span, text: &str) -> Result<String, String> {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for sum in self.source.questions.sums(text) {
            let answers = [&sum.as_written, &sum.parenthesised].map(|expression| self.answer(place, expression));
            let [Some(Answer::Number(as_written)), Some(parenthesised)] = answers else { continue };
            let is_inside_an_edit = edits.iter().any(|(span, _)| span.contains(&sum.span.start));
            if is_inside_an_edit || matches!(parenthesised, Answer::Number(number) if agree(number, as_written)) {
                continue;
            }
            if !sum.constant {
                let (name, written) = (&sum.macros[0], &text[sum.span]);
                return Err(format!(
                    "the macro {name} has no parentheses, so C would take it apart in `{written}`: write ({name})"
                ));
            }
            edits.push((sum.span, format!("({as_written})")));
        }
        Ok(splice(text, edits))
    }
}

fn agree(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Whole(a), Number::Whole(b)) => a == b,
        _ => (a.real() - b.real()).abs() <= ROUNDING * a.real().abs(),
    }
}
