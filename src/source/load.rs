//! Makes a [`Source`] of a kernel file, with the `@options` that shape its text.

use super::{
    Source,
    annotation::{self, Annotation, Comment, Word},
    file::FileReader,
    flatten,
    lex::{self, Kind},
    options::{Define, Options},
    outline::Outline,
    position_macros, questions, text,
};
use crate::finding::{Code, Finding, Span};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// `@options` can find headers that have more `@options`, this many times over.
const MAX_READINGS: usize = 8;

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
    pub live_options: BTreeSet<Span>,
}

impl Source {
    /// Reads `path` and all that it includes.
    pub fn load(path: &Path, files: &dyn FileReader, environment: &Environment) -> Result<Self, Finding> {
        let (mut options, mut live) = (Options::default(), environment.live_options.clone());
        for _ in 0..MAX_READINGS {
            let folders = [&environment.include_folders[..], &options.folders].concat();
            let defines = [&options.defines[..], &environment.defines].concat();
            let mut source = Self::read(path, files, &folders, &defines)?;
            let found = source.read_options(&environment.annotations, &mut live)?;
            if (&found.folders, &found.defines) == (&options.folders, &options.defines) {
                source.options = found.switches;
                source.questions = questions::gather::gather(&source, &environment.overrides);
                return Ok(source);
            }
            options = found;
        }
        Err(Finding::error(Code::File, "the @options of the headers keep changing which headers are found")
            .at(Span::start_of(path)))
    }

    fn read(path: &Path, files: &dyn FileReader, folders: &[PathBuf], defines: &[Define]) -> Result<Self, Finding> {
        let mut source = flatten::flatten(path, files, folders, defines)?;
        position_macros::resolve(&mut source);
        source.line_starts = text::line_starts(&source.text);
        let (comments, tokens): (Vec<_>, _) = lex::lex(&source.text).into_iter().partition(|t| t.kind == Kind::Comment);
        source.tokens = tokens;
        source.outline = Outline::of(&source.text, &source.tokens);
        source.comments =
            comments.iter().map(|token| Comment::of(&source.text, token, |range| source.span(range))).collect();
        Ok(source)
    }

    /// The `@options` that count. `live` has the places of those that are known to, and gains more. One that
    /// has counted stays, though its own macros may close its arm.
    fn read_options(&mut self, overrides: &[Annotation], live: &mut BTreeSet<Span>) -> Result<Options, Finding> {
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
}

#[cfg(test)]
impl Source {
    /// The source of one file that exists only in memory.
    pub(crate) fn fixture(text: &str) -> Self {
        let files = OneFile(text.into());
        Self::load(Path::new("/fixture.cl"), &files, &Environment::default()).expect("a readable fixture")
    }
}

#[cfg(test)]
struct OneFile(std::sync::Arc<str>);

#[cfg(test)]
impl FileReader for OneFile {
    fn resolve(&self, path: &Path) -> PathBuf {
        path.into()
    }

    fn text(&self, _: &Path) -> std::io::Result<std::sync::Arc<str>> {
        Ok(self.0.clone())
    }
}
