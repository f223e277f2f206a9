//! What the compiler must be asked about the macros that annotations use.
//!
//! A macro that is one plain number needs no asking. Any other is asked for its value. A macro is text,
//! so its operators can also bind to its neighbours: with `#define W 62+2`, `W*W` is 188. To find that
//! out, a sum is asked twice, as it is written and with its macros in parentheses.

pub mod gather;

use super::lex::{self, Kind, Token};
use crate::finding::Span;
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

pub const MAX_QUESTIONS: usize = 256;
/// No longer expression is taken.
pub const MAX_EXPRESSION_TOKENS: usize = 256;

/// The value of an expression of C.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub expression: String,
    /// It only has an answer where all of these are defined.
    pub macros: Vec<String>,
    /// Where a later `#undef` may change the answer: the declaration above which to ask, counted over
    /// `Source::declarations`.
    pub site: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Questions {
    pub all: Vec<Question>,
    /// The index for an annotation's place and an expression.
    asked: HashMap<(Span, String), usize>,
    /// The macros that the compiler alone can judge.
    intricate: HashSet<String>,
    /// All that take no arguments.
    macros: HashSet<String>,
}

/// An annotation's expression, or what parentheses and commas set apart in it, where an intricate
/// macro has neighbours.
pub struct Sum {
    /// Its bytes in the annotation's argument.
    pub span: Range<usize>,
    /// Two expressions of C. Numbers stand in for anything that is no macro.
    pub as_written: String,
    pub parenthesised: String,
    /// Whether it is made of macros and numbers only.
    pub constant: bool,
    /// The intricate macros that stand directly in it.
    pub macros: Vec<String>,
}

impl Questions {
    /// Whether only the compiler can say what this macro is worth.
    pub fn is_intricate(&self, name: &str) -> bool {
        self.intricate.contains(name)
    }

    /// Where `expression` of the annotation at `place` is in [`Self::all`].
    pub fn index(&self, place: &Span, expression: &str) -> Option<usize> {
        self.asked.get(&(place.clone(), expression.into())).copied()
    }

    /// The sums of one argument of an annotation, each before those inside it.
    pub fn sums(&self, text: &str) -> Vec<Sum> {
        let tokens = lex::lex(text);
        let words: Vec<_> = tokens.iter().map(|token| token.text(text)).collect();
        if words.len() > MAX_EXPRESSION_TOKENS || !words.iter().any(|word| self.is_intricate(word)) {
            return Vec::new();
        }
        let partner = lex::partners(&words);
        let insides = (0..words.len()).filter(|&at| partner[at] > at).map(|at| at + 1..partner[at]);
        let groups = std::iter::once(0..words.len()).chain(insides);
        let parts = groups.flat_map(|group| lex::split(&words, &partner, group, &[","]));
        parts.filter(|part| part.len() > 1).filter_map(|part| self.sum(&tokens, &words, &partner, part)).collect()
    }

    fn sum(&self, tokens: &[Token], words: &[&str], partner: &[usize], part: Range<usize>) -> Option<Sum> {
        let span = tokens[part.start].start..tokens[part.end - 1].end;
        let (mut as_written, mut parenthesised, mut macros) = (Vec::new(), Vec::new(), Vec::new());
        let (mut at, mut depth, mut constant) = (part.start, 0, true);
        while at < part.end {
            let (mut word, next) = (words[at].to_owned(), words.get(at + 1).copied().unwrap_or_default());
            match (tokens[at].kind, &*word) {
                (Kind::Name, name) if next == "(" || next == "." || !self.macros.contains(name) => {
                    (word, constant) = (format!("{}L", 7919 + 998 * at), false);
                    at = if next == "(" { partner[at + 1].max(at) } else { at };
                    while words.get(at + 1) == Some(&".") {
                        at += 2;
                    }
                }
                (Kind::Name | Kind::Number, _) | (_, "+" | "-" | "*" | "/") => {}
                (_, "(") if partner[at] > at => depth += 1,
                (_, ")") if depth > 0 => depth -= 1,
                // It is no expression, and its parser will say so.
                _ => return None,
            }
            let is_bare_macro = depth == 0 && self.is_intricate(&word);
            macros.extend(is_bare_macro.then(|| word.clone()));
            parenthesised.push(if is_bare_macro { format!("({word})") } else { word.clone() });
            as_written.push(word);
            at += 1;
        }
        let (as_written, parenthesised) = (as_written.join(" "), parenthesised.join(" "));
        (!macros.is_empty()).then_some(Sum { span, as_written, parenthesised, constant, macros })
    }
}
