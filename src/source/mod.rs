//! Kernel text: files, flattened includes, the line map, tokens, annotations and call sites.
//!
//! Nothing here decides what a program means; the driver's compiler does. This module only finds
//! things in text, and keeps working on text that does not build.

pub mod annotation;
pub mod files;
mod flatten;
pub mod lex;
pub mod options;
pub mod outline;
mod position_macros;
pub mod questions;
pub mod rewrite;
pub mod text;
pub mod usage;

use crate::diagnostics::Diagnostic;
use annotation::{Annotation, Comment, Word};
use files::Files;
use lex::{Kind, Token};
use options::{Define, Options};
use outline::Outline;
use questions::Questions;
use serde::Serialize;
use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    sync::Arc,
};
use xxhash_rust::xxh3::Xxh3Default;

/// `@options` can find headers that have more `@options`, this many times over.
const MAX_READINGS: usize = 8;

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
    pub conditional_options: Vec<(Place, usize)>,
    pub questions: Questions,
    segments: Vec<Segment>,
    line_starts: Vec<usize>,
}

/// One file of a [`Source`], with `\n` line endings.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: Vec<usize>,
    /// The offsets of the bytes that begin no character, so that a column needs no walk along its line.
    inner_bytes: Vec<u32>,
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

/// A position in a user's file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// What shapes a [`Source`] besides its files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// `-I` folders.
    pub include_folders: Vec<PathBuf>,
    /// From `-D` and a preset's `defines`.
    pub defines: Vec<Define>,
    /// File annotations from a preset or the command line.
    pub annotations: Vec<Annotation>,
    /// Their annotations for anything, whose macros need values too.
    pub overrides: Vec<Annotation>,
    /// Those of [`Source::conditional_options`] whose arms the compiler has found live.
    pub live_options: BTreeSet<Place>,
}

impl Source {
    /// Reads `path` and all that it includes.
    pub fn load(path: &Path, files: &Files, environment: &Environment) -> Result<Self, Diagnostic> {
        let (mut options, mut live) = (Options::default(), environment.live_options.clone());
        for _ in 0..MAX_READINGS {
            let folders = [&environment.include_folders[..], &options.folders].concat();
            let defines = [&options.defines[..], &environment.defines].concat();
            let mut source = Self::read(path, files, &folders, &defines)?;
            let found = source.read_options(&environment.annotations, &mut live)?;
            if (&found.folders, &found.defines) == (&options.folders, &options.defines) {
                source.options = found.switches;
                source.questions = Questions::of(&source, &environment.overrides);
                return Ok(source);
            }
            options = found;
        }
        let start = Place { file: path.into(), line: 1, column: 1 };
        Err(Diagnostic::error("the @options of the headers keep changing which headers are found").at(start))
    }

    fn read(path: &Path, files: &Files, folders: &[PathBuf], defines: &[Define]) -> Result<Self, Diagnostic> {
        let mut source = flatten::flatten(path, files, folders, defines)?;
        position_macros::resolve(&mut source);
        source.line_starts = text::line_starts(&source.text);
        let (comments, tokens): (Vec<_>, _) = lex::lex(&source.text).into_iter().partition(|t| t.kind == Kind::Comment);
        source.tokens = tokens;
        source.outline = Outline::of(&source.text, &source.tokens);
        source.comments = comments.iter().map(|token| Comment::of(&source, token)).collect();
        Ok(source)
    }

    /// The `@options` that count. `live` has the places of those that are known to, and gains more. One that
    /// has counted stays, though its own macros may close its arm.
    fn read_options(&mut self, overrides: &[Annotation], live: &mut BTreeSet<Place>) -> Result<Options, Diagnostic> {
        let shapes_build = |annotation: &&Annotation| matches!(annotation.word, Word::Options | Word::Unchecked);
        let by_text = self.outline.arms_by_text();
        let mut conditional = Vec::new();
        let mut written = Vec::new();
        for comment in &self.comments {
            let offset = comment.span.start;
            for annotation in comment.note.annotations.iter().filter(shapes_build) {
                if self.outline.is_surely_live(offset) {
                    live.insert(annotation.place.clone());
                } else if self.is_live(offset, &by_text) {
                    conditional.push((annotation.place.clone(), offset));
                }
                written.push(annotation.clone());
            }
        }
        let (mut options, mut undecided) = (Options::default(), BTreeSet::new());
        for annotation in annotation::overlay(written, overrides).iter().filter(shapes_build) {
            if !live.contains(&annotation.place) && !overrides.contains(annotation) {
                undecided.insert(annotation.place.clone());
            } else if annotation.word == Word::Options {
                options.add(annotation)?;
            } else {
                self.unchecked = true;
            }
        }
        conditional.retain(|(place, _)| undecided.contains(place));
        self.conditional_options = conditional;
        Ok(options)
    }

    /// The annotations that apply to the whole file, after `overrides`.
    pub fn file_annotations(&self, live: &Live, overrides: &[Annotation]) -> Vec<Annotation> {
        let comments = self.comments.iter().filter(|c| self.is_live(c.span.start, live));
        let written = comments.flat_map(|c| &c.note.annotations).filter(|a| a.word.scope() == annotation::Scope::File);
        annotation::overlay(written.cloned().collect(), overrides)
    }

    /// Whether the compiler sees the text at `offset`.
    pub fn is_live(&self, offset: usize, live: &Live) -> bool {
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

    /// Where the flattened text at `offset` came from.
    pub fn place(&self, offset: usize) -> Place {
        let segment = self.segment_from(offset);
        self.files[segment.file].place(segment.offset)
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

/// For each arm of a conditional, whether the compiler takes it.
pub type Live = [bool];

impl SourceFile {
    pub fn new(path: PathBuf, text: Arc<str>) -> Self {
        let inner_bytes = (0..text.len()).filter(|&at| !text.is_char_boundary(at)).map(|at| at as u32).collect();
        Self { line_starts: text::line_starts(&text), inner_bytes, path, text }
    }

    /// The place of a byte offset in this file.
    pub fn place(&self, offset: usize) -> Place {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |offset: usize| offset - self.inner_bytes.partition_point(|&at| (at as usize) < offset);
        let column = characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        Place { file: self.path.clone(), line, column }
    }
}

/// A hash that is the same in every process and run.
pub fn key(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
impl Source {
    /// The source of one file that exists only in memory.
    pub(crate) fn fixture(text: &str) -> Self {
        let mut files = Files::default();
        files.set_buffer("/fixture.cl".into(), Some(text.into()));
        Self::load(Path::new("/fixture.cl"), &files, &Environment::default()).expect("a readable fixture")
    }
}
