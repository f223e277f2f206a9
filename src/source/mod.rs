//! Kernel text: files, flattened includes, the line map, tokens, annotations and call sites.
//!
//! Nothing here decides what a program means; the driver's compiler does. This module only finds
//! things in text, and keeps working on text that does not build.

pub mod annotation;
pub mod files;
mod flatten;
pub mod lex;
pub mod outline;
pub mod rewrite;
pub mod text;
pub mod usage;

use crate::diagnostics::Diagnostic;
use annotation::{Annotation, Comment, Word};
use files::Files;
use lex::{Kind, Token};
use outline::Outline;
use serde::Serialize;
use std::{
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    sync::Arc,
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
    /// Compiler options from `@options`.
    pub options: Vec<String>,
    /// `@unchecked`.
    pub unchecked: bool,
    segments: Vec<Segment>,
    line_starts: Vec<usize>,
}

/// One file of a [`Source`], with `\n` line endings.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: Vec<usize>,
}

/// A stretch of flattened text and where it came from.
#[derive(Debug)]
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
    /// `-D` definitions, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// File annotations from a preset or the command line.
    pub annotations: Vec<Annotation>,
}

impl Source {
    /// Reads `path` and all that it includes.
    pub fn load(path: &Path, files: &Files, environment: &Environment) -> Result<Self, Diagnostic> {
        let mut folders = environment.include_folders.clone();
        let (source, more_folders) = Self::load_with(path, files, &folders, environment)?;
        if more_folders.is_empty() {
            return Ok(source);
        }
        folders.extend(more_folders);
        Ok(Self::load_with(path, files, &folders, environment)?.0)
    }

    /// Also returns the `-I` folders named in `@options`, which no driver may see.
    fn load_with(
        path: &Path,
        files: &Files,
        folders: &[PathBuf],
        environment: &Environment,
    ) -> Result<(Self, Vec<PathBuf>), Diagnostic> {
        let mut source = flatten::flatten(path, files, folders, &environment.defines)?;
        source.line_starts = text::line_starts(&source.text);
        let (comments, tokens): (Vec<_>, _) = lex::lex(&source.text).into_iter().partition(|t| t.kind == Kind::Comment);
        source.tokens = tokens;
        source.outline = Outline::of(&source.text, &source.tokens);
        source.comments = comments.iter().map(|token| Comment::of(&source, token)).collect();

        let live = source.outline.arms_by_text();
        let mut more_folders = Vec::new();
        for annotation in source.file_annotations(&live, &environment.annotations) {
            source.unchecked |= annotation.word == Word::Unchecked;
            if annotation.word != Word::Options {
                continue;
            }
            let mut arguments = annotation.arguments.iter().cloned();
            while let Some(mut option) = arguments.next() {
                if option == "-I" || option == "-D" {
                    option += &arguments.next().unwrap_or_default();
                }
                match option.strip_prefix("-I") {
                    Some(folder) => more_folders.push(annotation.path(folder)),
                    None => source.options.push(option),
                }
            }
        }
        Ok((source, more_folders))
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
        let after = self.segments.partition_point(|s| s.start <= offset);
        match after.checked_sub(1).map(|index| &self.segments[index]) {
            Some(segment) => {
                let inside = if segment.generated { 0 } else { offset - segment.start };
                self.files[segment.file].place(segment.offset + inside)
            }
            None => self.files[0].place(0),
        }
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

    /// Hashes tokens, each with the spelling that stands for it, and the options.
    fn key_of<'a>(&self, tokens: impl Iterator<Item = (&'a Token, &'a str)>) -> u64 {
        let sees_lines = self.text.contains("__LINE__");
        let stringifies = self.outline.macros.iter().any(|m| m.body.iter().any(|t| self.word(t) == "#"));
        let mut hasher = Xxh3Default::new();
        let mut previous_end = 0;
        for (token, word) in tokens {
            // `#define F(x)` and `#define F (x)` differ only in a blank.
            let touches = (token.directive || stringifies) && token.start == previous_end;
            (word, token.directive, token.directive && token.first, touches).hash(&mut hasher);
            if sees_lines {
                self.line_of(token.start).hash(&mut hasher);
            }
            previous_end = token.end;
        }
        (&self.options, self.unchecked).hash(&mut hasher);
        hasher.finish()
    }
}

/// For each arm of a conditional, whether the compiler takes it.
pub type Live = [bool];

impl SourceFile {
    pub fn new(path: PathBuf, text: Arc<str>) -> Self {
        Self { line_starts: text::line_starts(&text), path, text }
    }

    /// The place of a byte offset in this file.
    pub fn place(&self, offset: usize) -> Place {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count() + 1;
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
