//! One file in the editor: its text, selection and undo steps, and how it stands to the disk.

use crate::{
    source::text,
    storage::{
        self, encoding,
        files::{self, MAX_TEXT_BYTES},
    },
};
use anyhow::{Context, ensure};
use std::{
    io,
    ops::Range,
    path::PathBuf,
    time::{Duration, Instant},
};

/// Typing with longer pauses than this makes separate undo steps.
const BURST: Duration = Duration::from_millis(800);
const MAX_UNDO_BYTES: usize = 16 << 20;

pub struct Document {
    pub path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
    /// The text of the file, when it was last read or written.
    saved: String,
    /// Its bytes then, which tell the encoding and the line endings.
    saved_bytes: Vec<u8>,
    /// The file has changed, and so has the text. The user must choose.
    pub conflict: bool,
    /// The selection, as byte offsets: where it began, and where the caret is.
    pub anchor: usize,
    pub caret: usize,
    undo: Vec<Edit>,
    redo: Vec<Edit>,
    /// When the last step grew, while it may still grow.
    growing: Option<Instant>,
    /// Counts the changes of the text.
    pub version: u64,
}

/// `old` was replaced with `new`, at `at`.
struct Edit {
    at: usize,
    old: String,
    new: String,
}

impl Document {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let saved_bytes = files::read(&path, MAX_TEXT_BYTES)?.into_owned();
        let document = Self::new(encoding::decode(&saved_bytes), path);
        Ok(Self { saved_bytes, ..document })
    }

    pub fn new(text: String, path: PathBuf) -> Self {
        let (line_starts, saved) = (text::line_starts(&text), text.clone());
        Self {
            path,
            text,
            line_starts,
            saved,
            saved_bytes: Vec::new(),
            conflict: false,
            anchor: 0,
            caret: 0,
            undo: Vec::new(),
            redo: Vec::new(),
            growing: None,
            version: 0,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn saved(&self) -> &str {
        &self.saved
    }

    pub fn is_dirty(&self) -> bool {
        self.text != self.saved
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The line that holds `offset`, from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// A line without its end. Lines past the last count as the last.
    pub fn line(&self, line: usize) -> Range<usize> {
        let line = line.min(self.line_count() - 1);
        self.line_starts[line]..self.line_starts.get(line + 1).map_or(self.text.len(), |next| next - 1)
    }

    /// The offset of a line and a column in characters, both from 0.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let range = self.line(line);
        self.text[range.clone()].char_indices().nth(column).map_or(range.end, |(at, _)| range.start + at)
    }

    pub fn column_of(&self, offset: usize) -> usize {
        self.text[self.line(self.line_of(offset)).start..offset].chars().count()
    }

    pub fn selection(&self) -> Range<usize> {
        self.anchor.min(self.caret)..self.anchor.max(self.caret)
    }

    pub fn select(&mut self, range: Range<usize>) {
        (self.anchor, self.caret) = (range.start, range.end);
    }

    /// Replaces `range` as one undo step, and leaves the caret after the new text.
    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        self.growing = None;
        self.type_over(range, new);
        self.growing = None;
    }

    /// The same, but joined to the last step if it continues that.
    pub fn type_over(&mut self, range: Range<usize>, new: &str) {
        let edit = Edit { at: range.start, old: self.text[range.clone()].into(), new: new.into() };
        self.select(range.start + new.len()..range.start + new.len());
        if edit.old == edit.new {
            return;
        }
        self.apply(range.clone(), new);
        self.redo.clear();
        let recent = self.growing.replace(Instant::now()).is_some_and(|at| at.elapsed() < BURST);
        match self.undo.last_mut().filter(|last| recent && range.end == last.at + last.new.len()) {
            Some(last) if range.start >= last.at => last.new.replace_range(range.start - last.at.., new),
            Some(last) if last.new.is_empty() => {
                (last.at, last.old, last.new) = (edit.at, edit.old + &last.old, edit.new)
            }
            _ => self.undo.push(edit),
        }
        while self.undo.len() > 1
            && self.undo.iter().map(|edit| edit.old.len() + edit.new.len() + 64).sum::<usize>() > MAX_UNDO_BYTES
        {
            self.undo.remove(0);
        }
    }

    fn apply(&mut self, range: Range<usize>, new: &str) {
        self.text.replace_range(range, new);
        self.line_starts = text::line_starts(&self.text);
        self.version += 1;
    }

    /// Takes the last step back, or with `again` does the last undone one again.
    pub fn undo(&mut self, again: bool) {
        let Some(Edit { at, old, new }) = (if again { &mut self.redo } else { &mut self.undo }).pop() else { return };
        self.apply(at..at + new.len(), &old);
        self.select(at + old.len()..at + old.len());
        (if again { &mut self.undo } else { &mut self.redo }).push(Edit { at, old: new, new: old });
        self.growing = None;
    }

    /// Replaces the whole text as one undo step. The caret stays on its line.
    pub fn set_text(&mut self, new: &str) {
        let (line, column) = (self.line_of(self.caret), self.column_of(self.caret));
        let same = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| {
            a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum::<usize>()
        };
        let head = same(&mut self.text.chars(), &mut new.chars());
        let tail = same(&mut self.text[head..].chars().rev(), &mut new[head..].chars().rev());
        self.replace(head..self.text.len() - tail, &new[head..new.len() - tail]);
        self.select(self.offset(line, column)..self.offset(line, column));
    }

    /// Brings back unsaved text, which was typed over `base`.
    pub fn restore(&mut self, text: &str, base: &str) {
        // Release 0.2.0 kept replacement characters for stray bytes.
        let is_lossy = base.contains(char::REPLACEMENT_CHARACTER) && self.saved != base;
        let exact = is_lossy.then(|| encoding::with_strays_of(&self.saved, base, text)).flatten();
        self.conflict = self.saved != base && self.saved != text && exact.is_none();
        self.set_text(exact.as_deref().unwrap_or(text));
        self.version += 1;
    }

    /// Looks at the file. A clean text follows it, and a dirty one is in conflict with it.
    pub fn follow_disk(&mut self) -> io::Result<()> {
        self.saved_bytes = files::read(&self.path, MAX_TEXT_BYTES)?.into_owned();
        let disk = encoding::decode(&self.saved_bytes);
        if disk == self.saved {
            return Ok(());
        }
        if !self.is_dirty() {
            self.set_text(&disk);
        }
        self.conflict = self.text != disk;
        self.saved = disk;
        self.version += 1;
        Ok(())
    }

    /// Gives up the unsaved text, as a step that can be undone.
    pub fn revert(&mut self) {
        self.set_text(&self.saved.clone());
        self.conflict = false;
    }

    /// The text in the file's own encoding.
    pub fn bytes(&self) -> Vec<u8> {
        encoding::encode_like(&self.saved_bytes, &self.text)
    }

    /// Writes the file, unless it holds changes that the user has not seen. One that is gone is made anew.
    pub fn save(&mut self) -> anyhow::Result<()> {
        match self.follow_disk() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => storage::make_folder_for(&self.path)?,
            read => read.context("what is on disk cannot be read, so it is not replaced")?,
        }
        ensure!(!self.conflict, "it has changed on disk; choose above the editor which text to keep");
        let bytes = self.bytes();
        storage::write(&self.path, &bytes)?;
        self.saved_bytes = bytes;
        self.saved = self.text.clone();
        self.version += 1;
        Ok(())
    }
}
