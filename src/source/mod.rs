//! Kernel text: files, flattened includes, the line map, tokens, annotations and call sites.
//!
//! Nothing here decides what a program means; the driver's compiler does. This module only finds
//! things in text, and keeps working on text that does not build.

pub mod annotation;
mod expansion;
pub mod file;
mod flatten;
pub mod lex;
pub mod load;
mod lookup;
pub mod options;
pub mod outline;
mod position_macros;
pub mod proof;
pub mod questions;
pub mod rewrite;
pub mod text;
pub mod usage;

use crate::{finding::Span, hash::key};
use annotation::{Annotation, Comment};
use file::SourceFile;
use lex::Token;
use outline::{LiveArms, Outline};
use questions::Questions;
use std::{
    hash::{Hash, Hasher},
    ops::Range,
    path::{Path, PathBuf},
};
use xxhash_rust::xxh3::Xxh3Default;

/// A kernel file with its includes flattened into one text.
#[derive(Debug, Default)]
pub struct Source {
    /// What the driver compiles.
    pub text: String,
    /// Every file read, the kernel file first.
    pub files: Vec<SourceFile>,
    /// Paths where an include was looked for and not found.
    pub missing: Vec<PathBuf>,
    /// The tokens of `text`, without comments.
    pub tokens: Vec<Token>,
    /// The comments of `text`, with their annotations.
    pub comments: Vec<Comment>,
    /// Functions, structs, macros and conditional arms.
    pub outline: Outline,
    /// The driver's options from `@options`. Macros and header folders are in the text already.
    pub options: Vec<String>,
    /// `@unchecked`.
    pub unchecked: bool,
    /// The place and offset of each `@options` and `@unchecked` that is left out until the compiler has
    /// said whether its `#if` arm is live.
    pub conditional_options: Vec<(Span, usize)>,
    pub questions: Questions,
    segments: Vec<Segment>,
    line_starts: Vec<usize>,
}

/// A stretch of flattened text and where it came from.
#[derive(Clone, Copy, Debug, Default)]
struct Segment {
    start: usize,
    file: usize,
    offset: usize,
    /// Generated text maps as a whole to the directive that it stands for.
    generated: bool,
}

impl Source {
    /// The annotations that apply to the whole file, after `overrides`.
    pub fn file_annotations(&self, live: &LiveArms, overrides: &[Annotation]) -> Vec<Annotation> {
        let comments = self.comments.iter().filter(|c| self.is_live(c.span.start, live));
        let written = comments.flat_map(|c| &c.note.annotations).filter(|a| a.word.scope() == annotation::Scope::File);
        annotation::overlay(written.cloned().collect(), overrides)
    }

    /// Whether the compiler sees the text at `offset`.
    pub fn is_live(&self, offset: usize, live: &LiveArms) -> bool {
        self.outline.arm_at(offset).is_none_or(|arm| live.get(arm).copied().unwrap_or(true))
    }

    /// The text of a token.
    pub fn word(&self, token: &Token) -> &str {
        token.text(&self.text)
    }

    /// The kernel file's path.
    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    /// Every path whose change would change this source.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|file| &file.path).chain(&self.missing).cloned()
    }

    /// Where the token or the word at `offset` of the flattened text came from.
    pub fn place(&self, offset: usize) -> Span {
        if let Ok(index) = self.tokens.binary_search_by_key(&offset, |token| token.start) {
            return self.span(offset..self.tokens[index].end);
        }
        let segment = self.segment_from(offset);
        self.files[segment.file].place(segment.offset)
    }

    /// Where some bytes of the flattened text came from.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let segment = self.segment_from(bytes.start);
        let file = &self.files[segment.file];
        if segment.generated {
            file.place(segment.offset)
        } else {
            file.span(segment.offset..segment.offset + bytes.len())
        }
    }

    /// The rest of the segment that holds `offset`.
    fn segment_from(&self, offset: usize) -> Segment {
        let after = self.segments.partition_point(|segment| segment.start <= offset);
        let Some(segment) = after.checked_sub(1).map(|index| self.segments[index]) else { return Segment::default() };
        let inside = if segment.generated { 0 } else { offset - segment.start };
        Segment { start: offset, offset: segment.offset + inside, ..segment }
    }

    /// The offset of a driver's line and byte column, if the line exists.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let end = self.line_starts.get(line).map_or(self.text.len(), |next| next - 1);
        Some(self.text.floor_char_boundary(start.saturating_add(column.saturating_sub(1)).min(end)))
    }

    /// The line of the flattened text that holds `offset`, from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// The tokens on the line that holds `offset`.
    pub fn tokens_on_line(&self, offset: usize) -> &[Token] {
        let line = self.line_of(offset);
        let first = self.tokens.partition_point(|t| self.line_of(t.start) < line);
        let end = self.tokens.partition_point(|t| self.line_of(t.start) <= line);
        &self.tokens[first..end]
    }

    /// For each line, the index of the first token that is not above it.
    pub fn first_tokens(&self) -> Vec<usize> {
        self.line_starts.iter().map(|&start| self.tokens.partition_point(|token| token.start < start)).collect()
    }

    /// Identifies the program: comments and spacing do not count, unless it can see them.
    pub fn code_key(&self) -> u64 {
        self.key_of(self.tokens.iter().map(|token| (token, self.word(token))))
    }

    /// The same for all edits inside functions.
    pub fn interface_key(&self) -> u64 {
        let globals = self.outline.globals.iter().flat_map(|range| &self.outline.code[range.clone()]);
        let tokens = self.tokens.iter().filter(|token| token.directive).chain(globals);
        key((tokens.map(|token| self.word(token)).collect::<Vec<_>>(), &self.options, self.unchecked))
    }

    /// Hashes tokens, each with the spelling that stands for it, and all else that a build depends on.
    fn key_of<'a>(&self, tokens: impl Iterator<Item = (&'a Token, &'a str)>) -> u64 {
        let stringifies = self.outline.macros.iter().any(|m| m.body.iter().any(|t| self.word(t) == "#"));
        let mut hasher = Xxh3Default::new();
        let mut previous_end = 0;
        for (token, word) in tokens {
            // `#define F(x)` and `#define F (x)` differ only in a blank.
            let touches = (token.directive || stringifies) && token.start == previous_end;
            (word, token.directive, token.directive && token.first, touches).hash(&mut hasher);
            previous_end = token.end;
        }
        (&self.options, self.unchecked, &self.questions.all).hash(&mut hasher);
        hasher.finish()
    }
}
