//! Finds the macros in annotations that only the compiler can judge.

use super::{MAX_QUESTIONS, Question, Questions};
use crate::{
    finding::Span,
    source::{
        Source,
        annotation::Annotation,
        lex,
        outline::Macro,
        rewrite::{float_literal, reach},
    },
};
use std::collections::{HashMap, HashSet};

/// The questions that the annotations of `source`, and `overrides`, raise.
pub fn gather(source: &Source, overrides: &[Annotation]) -> Questions {
    let mut questions = Questions::default();
    let last_undef: HashMap<_, _> = source.outline.undefs.iter().map(|(name, offset)| (&**name, *offset)).collect();
    for definition in source.outline.macros.iter().filter(|definition| definition.parameters.is_none()) {
        questions.macros.insert(definition.name.clone());
        let undone = last_undef.get(&*definition.name).is_some_and(|&offset| offset > definition.offset);
        if undone || plain_number(source, definition).is_none() {
            questions.intricate.insert(definition.name.clone());
        }
    }
    let written = (source.comments.iter())
        .flat_map(|comment| comment.note.annotations.iter().map(|annotation| (annotation, comment.span.start)));
    for (annotation, offset) in written.chain(overrides.iter().map(|annotation| (annotation, usize::MAX))) {
        for text in annotation.expressions() {
            questions.read(source, text, &annotation.place, offset);
        }
    }
    questions
}

impl Questions {
    fn read(&mut self, source: &Source, text: &str, place: &Span, offset: usize) {
        let names = |text: &str, among: &HashSet<String>| -> Vec<String> {
            let words = lex::lex(text).into_iter().map(|token| token.text(text));
            words.filter(|word| among.contains(*word)).map(String::from).collect()
        };
        let intricate = names(text, &self.intricate);
        if intricate.is_empty() || self.all.len() >= MAX_QUESTIONS {
            return;
        }
        let site = site(source, &intricate, offset);
        let sums = self.sums(text).into_iter().flat_map(|sum| [sum.as_written, sum.parenthesised]);
        for expression in intricate.into_iter().chain(sums) {
            let question = Question { macros: names(&expression, &self.macros), expression: expression.clone(), site };
            let index = self.all.iter().position(|known| *known == question).unwrap_or_else(|| {
                self.all.push(question);
                self.all.len() - 1
            });
            self.asked.insert((place.clone(), expression), index);
        }
    }
}

/// The text of a macro's body, if that is one number that reads the same in C and in an annotation.
pub fn plain_number(source: &Source, definition: &Macro) -> Option<String> {
    let words: Vec<_> = definition.body.iter().map(|token| source.word(token)).collect();
    let bare = if let ["(", inside @ .., ")"] = &words[..] { inside } else { &words[..] };
    let (["-", digits] | [digits]) = bare else { return None };
    let decimal = digits.parse::<u32>().is_ok() && (*digits == "0" || !digits.starts_with('0'));
    (decimal || float_literal(digits).is_some()).then(|| bare.concat())
}

/// The declaration on the line of `offset` or the next, if something that `names` lead to is undefined after that.
fn site(source: &Source, names: &[String], offset: usize) -> Option<usize> {
    let mut later = source.outline.undefs.iter().filter(|(_, at)| *at > offset).peekable();
    later.peek()?;
    let reached = reach(source, names.iter().map(String::as_str).collect());
    later.find(|(name, _)| reached.contains(&**name))?;
    source.declarations().iter().position(|span| source.line_of(span.end) >= source.line_of(offset))
}
