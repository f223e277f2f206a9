//! Which of a kernel's arguments may decide where it writes.
//!
//! Where the time is not among them, each frame writes the same elements as the last, and leaves no trail.

use super::words::{Treatment, Words};
use std::{
    collections::HashMap,
    ops::{BitOr, BitOrAssign, Range},
};

/// Deeper blocks are taken as a whole.
const MAX_NESTING: usize = 32;

/// Some of a function's arguments, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ArgumentSet(u128);

impl ArgumentSet {
    pub const CAPACITY: usize = 128;
    pub const ALL: Self = Self(u128::MAX);

    pub fn only(index: usize) -> Self {
        Self(1 << index)
    }

    /// An index past the capacity is in any set that is not empty.
    pub fn contains(self, index: usize) -> bool {
        if index < Self::CAPACITY { self.0 >> index & 1 == 1 } else { self.0 != 0 }
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        let end = Self::CAPACITY - self.0.leading_zeros() as usize;
        (0..end).filter(move |&index| self.contains(index))
    }
}

impl BitOr for ArgumentSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for ArgumentSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// An expression that writes to the memory of `targets`.
pub struct Store {
    /// The index of its first word.
    pub start: usize,
    /// The words that say where.
    pub position: Range<usize>,
    pub targets: ArgumentSet,
}

/// For each store, its targets and the arguments that may decide whether and where it writes. `inputs` are
/// the names that carry the arguments' values, and `pointers` those that lead to their memory.
pub fn deciding_arguments<'a>(
    words: &Words<'a>,
    inputs: HashMap<&'a str, ArgumentSet>,
    pointers: &HashMap<&'a str, ArgumentSet>,
    stores: &[Store],
) -> Vec<(ArgumentSet, ArgumentSet)> {
    let mut by_start: HashMap<_, Vec<_>> = HashMap::new();
    for store in stores {
        by_start.entry(store.start).or_default().push(store);
    }
    let mut walk = Walk {
        words,
        pointers,
        stores: by_start,
        sources: inputs,
        returns: ArgumentSet::default(),
        decided: Vec::new(),
    };
    walk.block(0..words.all.len(), ArgumentSet::default(), 0);
    walk.decided
}

/// Goes through the statements in order. Only blocks and `if` are entered: a loop counts as one statement.
struct Walk<'w, 'a> {
    words: &'w Words<'a>,
    pointers: &'w HashMap<&'a str, ArgumentSet>,
    stores: HashMap<usize, Vec<&'w Store>>,
    /// The arguments that each name's value may come from.
    sources: HashMap<&'a str, ArgumentSet>,
    /// Those that may have decided a `return` so far.
    returns: ArgumentSet,
    decided: Vec<(ArgumentSet, ArgumentSet)>,
}

impl Walk<'_, '_> {
    /// `guard` has the arguments that may decide whether the block runs.
    fn block(&mut self, block: Range<usize>, guard: ArgumentSet, depth: usize) {
        let mut at = block.start;
        while at < block.end {
            at = self.statement(at, guard, depth);
        }
    }

    /// Returns the index after it.
    fn statement(&mut self, start: usize, guard: ArgumentSet, depth: usize) -> usize {
        let words = self.words;
        match words.at(start) {
            _ if depth > MAX_NESTING => {
                self.as_a_whole(start..words.all.len(), ArgumentSet::ALL, false);
                words.all.len()
            }
            "{" => {
                self.block(start + 1..words.partner[start], guard, depth + 1);
                words.after(start)
            }
            "if" => {
                let condition_end = words.after(start + 1);
                let guard = self.as_a_whole(start..condition_end, guard, false);
                let end = self.statement(condition_end, guard, depth + 1);
                if words.at(end) == "else" { self.statement(end + 1, guard, depth + 1) } else { end }
            }
            first => {
                let end = self.statement_end(start, depth);
                self.as_a_whole(start..end, guard, !matches!(first, "for" | "while" | "do" | "switch"));
                end
            }
        }
    }

    fn statement_end(&self, start: usize, depth: usize) -> usize {
        let words = self.words;
        match words.at(start) {
            _ if depth > MAX_NESTING => words.all.len(),
            "{" => words.after(start),
            "for" | "while" | "switch" | "__attribute__" | "_Pragma" => {
                self.statement_end(words.after(start + 1), depth + 1)
            }
            "do" => self.statement_end(self.statement_end(start + 1, depth + 1), depth + 1),
            "if" => {
                let end = self.statement_end(words.after(start + 1), depth + 1);
                if words.at(end) == "else" { self.statement_end(end + 1, depth + 1) } else { end }
            }
            _ => {
                let mut at = start;
                while !matches!(words.at(at), ";" | "") {
                    at = words.after(at);
                }
                at + 1
            }
        }
    }

    /// Lets all that `range` changes depend on all that it mentions, and returns that. A `plain` statement
    /// that begins with a store is sure to make it.
    fn as_a_whole(&mut self, range: Range<usize>, guard: ArgumentSet, is_plain: bool) -> ArgumentSet {
        let words = self.words;
        let variables = range.clone().filter(|&at| words.is_variable(at));
        for at in variables.clone().filter(|&at| self.escapes(at)).collect::<Vec<_>>() {
            self.sources.insert(words.at(at), ArgumentSet::ALL);
        }
        let reached = guard | self.returns;
        let everything = reached | self.sources_of(range.clone());
        for store in range.clone().filter_map(|at| self.stores.get(&at)).flatten() {
            let is_certain = is_plain && store.start == range.start;
            let deciding = if is_certain { reached | self.sources_of(store.position.clone()) } else { everything };
            self.decided.push((store.targets, deciding));
        }
        for at in variables {
            if words.at(at) == "return" {
                self.returns |= everything;
            } else if self.treatment(at) != Treatment::Read {
                *self.sources.entry(words.at(at)).or_default() |= everything;
            }
        }
        everything
    }

    fn sources_of(&self, range: Range<usize>) -> ArgumentSet {
        let variables = range.filter(|&at| self.words.is_variable(at));
        let sources = variables.filter_map(|at| self.sources.get(self.words.at(at)).copied());
        sources.fold(ArgumentSet::default(), BitOr::bitor)
    }

    /// What is done with the variable itself, and not with the memory that it leads to.
    fn treatment(&self, at: usize) -> Treatment {
        let leads_to_memory =
            self.pointers.contains_key(self.words.at(at)) && matches!(self.words.at(at + 1), "[" | "->");
        if leads_to_memory { Treatment::Read } else { self.words.treatment(&self.words.whole_operand(at..at + 1)) }
    }

    /// Whether the variable at `at` may from now on be changed under another name, as an array always may.
    fn escapes(&self, at: usize) -> bool {
        let operand = self.words.whole_operand(at..at + 1);
        let is_array = !self.pointers.contains_key(self.words.at(at)) && self.words.all[operand].contains(&"[");
        is_array || self.treatment(at) == Treatment::Addressed
    }
}
