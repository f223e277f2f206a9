//! One file of a source, and where its text comes from.

use super::text;
use crate::finding::Span;
use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The only way in which a source reaches its files.
pub trait FileReader {
    /// The one spelling of `path`.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// The text at `path`, with `\n` line endings.
    fn text(&self, path: &Path) -> io::Result<Arc<str>>;
}

/// Its text has `\n` line endings.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    line_starts: Vec<usize>,
    /// The offsets of the bytes that begin no character, so that a column needs no walk along its line.
    inner_bytes: Vec<u32>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: Arc<str>) -> Self {
        let inner_bytes = (0..text.len()).filter(|&at| !text.is_char_boundary(at)).map(|at| at as u32).collect();
        Self { line_starts: text::line_starts(&text), inner_bytes, path, text }
    }

    /// The span of the word, or else the character, that begins at a byte offset.
    pub fn place(&self, offset: usize) -> Span {
        let offset = self.text.floor_char_boundary(offset);
        let rest = &self.text[offset..];
        let word_length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        self.span(offset..offset + word_length.max(1))
    }

    /// The span of some bytes, as far as they lie on one line.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(bytes.start);
        let line = self.line_starts.partition_point(|&line_start| line_start <= start);
        let line_end = self.line_starts.get(line).map_or(self.text.len(), |next| next - 1);
        let end = self.text.ceil_char_boundary(bytes.end.clamp(start, line_end));
        let characters_before = |offset: usize| offset - self.inner_bytes.partition_point(|&at| (at as usize) < offset);
        let column_of = |offset| characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        Span { file: self.path.clone(), line, column: column_of(start), end_column: column_of(end) }
    }
}
