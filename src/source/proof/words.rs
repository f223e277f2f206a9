//! A function's body as words, and what C does with a name or an element among them.

use crate::source::lex::{self, is_name};
use std::ops::Range;

/// The words after which a statement or an operand begins, although they are names.
const LEADING_KEYWORDS: [&str; 4] = ["else", "do", "return", "case"];

pub struct Words<'a> {
    pub all: Vec<&'a str>,
    pub partner: Vec<usize>,
}

/// What is done with something that can be assigned to.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    Read,
    Assigned,
    /// Read and assigned, as by `+=`.
    Updated,
    /// Its address may be taken.
    Addressed,
}

impl<'a> Words<'a> {
    pub fn new(all: Vec<&'a str>) -> Self {
        Self { partner: lex::partners(&all), all }
    }

    /// Empty outside the body.
    pub fn at(&self, at: usize) -> &'a str {
        self.all.get(at).copied().unwrap_or_default()
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.at(at.wrapping_sub(1))
    }

    /// The index after the word at `at`, or after the brackets that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.partner.get(at).map_or(at, |&partner| partner.max(at)) + 1
    }

    /// Whether a variable or a function is named at `at`, and not a member.
    pub fn is_variable(&self, at: usize) -> bool {
        is_name(self.at(at)) && !matches!(self.before(at), "." | "->")
    }

    /// Whether the word at `at` is a name that an operand or a type ends with.
    pub fn is_plain_name(&self, at: usize) -> bool {
        is_name(self.at(at)) && !LEADING_KEYWORDS.contains(&self.at(at))
    }

    /// The index of the comma, semicolon or closing bracket that ends the expression at `at`.
    pub fn expression_end(&self, mut at: usize) -> usize {
        while !matches!(self.at(at), "," | ";" | ")" | "]" | "}" | "") {
            at = self.after(at);
        }
        at
    }

    /// `operand` with the members, indices and parentheses that belong to it.
    pub fn whole_operand(&self, operand: Range<usize>) -> Range<usize> {
        let Range { mut start, mut end } = operand;
        loop {
            let is_enclosed = self.before(start) == "(" && self.partner[start - 1] == end;
            match self.at(end) {
                "." | "->" => end = (end + 2).min(self.all.len()),
                "[" => end = self.after(end),
                ")" if is_enclosed && !self.is_plain_name(start.wrapping_sub(2)) => (start, end) = (start - 1, end + 1),
                _ => return start..end,
            }
        }
    }

    /// What is done with a [whole operand](Self::whole_operand).
    pub fn treatment(&self, operand: &Range<usize>) -> Treatment {
        let (before, after) = (self.before(operand.start), self.at(operand.end));
        let is_comparison = matches!(after, "==" | "!=" | "<=" | ">=");
        if after == "=" {
            Treatment::Assigned
        } else if after.ends_with('=') && !is_comparison
            || [before, after].iter().any(|word| matches!(*word, "++" | "--"))
        {
            Treatment::Updated
        } else if before == "&" && !self.ends_operand(operand.start.wrapping_sub(2)) {
            Treatment::Addressed
        } else {
            Treatment::Read
        }
    }

    /// A closing parenthesis may end a cast, so it does not count.
    fn ends_operand(&self, at: usize) -> bool {
        self.is_plain_name(at) || self.at(at) == "]" || self.at(at).starts_with(|c: char| c.is_ascii_digit())
    }

    /// For an argument that begins at `start`: the index of the function's name, and all the arguments.
    pub fn call_around(&self, start: usize) -> Option<(usize, Vec<Range<usize>>)> {
        let mut open = start.checked_sub(1)?;
        while !matches!(self.at(open), "(" | "[" | "{" | ";") {
            open = self.partner[open].min(open).checked_sub(1)?;
        }
        let name = open.checked_sub(1).filter(|&name| self.at(open) == "(" && self.is_plain_name(name))?;
        Some((name, lex::split(&self.all, &self.partner, open + 1..self.partner[open], &[","])))
    }
}
