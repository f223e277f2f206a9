//! Replaces each `#include` with its file. Drivers mishandle `-I`, and their caches miss header edits.
//!
//! Conditionals are left to the driver. So whatever is only wrong in a live arm, such as a missing
//! header, becomes an `#error` line.

use super::{
    Segment, Source, SourceFile,
    files::{self, Files},
    lex::{self, Kind, Token},
    outline::include_guard,
};
use crate::diagnostics::Diagnostic;
use std::{
    collections::HashSet,
    io,
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
};

const MAX_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 8 << 20;
const MAX_INCLUDES: usize = 10_000;

pub fn flatten(path: &Path, files: &Files, folders: &[PathBuf], defines: &[String]) -> Result<Source, Diagnostic> {
    let mut flattener = Flattener {
        files,
        folders,
        source: Source::default(),
        scans: Vec::new(),
        open: Vec::new(),
        settled: HashSet::new(),
        wrapped: HashSet::new(),
        includes: 0,
    };
    let root = flattener
        .read(path)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", files::display(path))))??;
    for define in defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        let bare = name.split('(').next().unwrap_or(name);
        flattener.generate(root, 0, &format!("#undef {bare}\n#define {name} {}", value.replace('\n', " ")));
    }
    flattener.emit(root, true)?;
    Ok(flattener.source)
}

struct Flattener<'a> {
    files: &'a Files,
    folders: &'a [PathBuf],
    source: Source,
    scans: Vec<Rc<Scan>>,
    /// The files being emitted, outermost first.
    open: Vec<usize>,
    /// Guarded files that the compiler is sure to have seen.
    settled: HashSet<usize>,
    /// `#pragma once` files that have been emitted inside a generated guard.
    wrapped: HashSet<usize>,
    includes: usize,
}

/// The directives of one file that flattening acts on.
#[derive(Default)]
struct Scan {
    cuts: Vec<(Range<usize>, Option<Include>)>,
    guard: Option<String>,
    once: bool,
}

struct Include {
    name: String,
    quoted: bool,
    conditional: bool,
}

impl Flattener<'_> {
    /// The index of the file at `path`, read once.
    fn read(&mut self, path: &Path) -> io::Result<Result<usize, Diagnostic>> {
        if let Some(index) = self.source.files.iter().position(|file| file.path == path) {
            return Ok(Ok(index));
        }
        let file = SourceFile::new(path.into(), self.files.text(path)?);
        Ok(scan(&file).map(|scan| {
            self.scans.push(Rc::new(scan));
            self.source.files.push(file);
            self.scans.len() - 1
        }))
    }

    fn emit(&mut self, file: usize, certain: bool) -> Result<(), Diagnostic> {
        let scan = self.scans[file].clone();
        let once = scan.once && !self.open.is_empty();
        // A first, unconditional inclusion needs no guard: later ones are left out.
        let wrapped = once && (!certain || self.wrapped.contains(&file));
        if certain && (scan.once || scan.guard.is_some()) {
            self.settled.insert(file);
        }
        if wrapped {
            self.wrapped.insert(file);
            self.generate(file, 0, &format!("#ifndef KERNELPAD_ONCE_{file}\n#define KERNELPAD_ONCE_{file}"));
        }
        self.open.push(file);
        let mut copied = 0;
        for (span, include) in &scan.cuts {
            self.copy(file, copied..span.start);
            copied = span.end;
            if let Some(include) = include {
                self.include(file, span.start, include, certain && !include.conditional)?;
            }
        }
        self.copy(file, copied..self.source.files[file].text.len());
        self.open.pop();
        // The blank line ends a last line that ends in a backslash.
        let end = self.source.files[file].text.trim_end().len();
        self.generate(file, end, if wrapped { "\n#endif" } else { "" });
        Ok(())
    }

    fn include(&mut self, from: usize, at: usize, include: &Include, certain: bool) -> Result<(), Diagnostic> {
        let refuse = |this: &Self, why: String| Err(Diagnostic::error(why).at(this.source.files[from].place(at)));
        self.includes += 1;
        if self.includes > MAX_INCLUDES || self.source.text.len() > MAX_EXPANDED_BYTES {
            let mib = MAX_EXPANDED_BYTES >> 20;
            return refuse(self, format!("the includes expand to more than {mib} MiB or {MAX_INCLUDES} files"));
        }
        if self.open.len() > MAX_DEPTH {
            return refuse(self, format!("includes are nested more than {MAX_DEPTH} deep"));
        }
        let name = include.name.replace('\\', "/");
        let file = match self.find(from, &name, include.quoted) {
            Ok(file) => file?,
            Err(why) => {
                self.generate(from, at, &format!("#error \"{}\"", why.replace(['"', '\\', '\n'], " ")));
                return Ok(());
            }
        };
        let scan = &self.scans[file];
        if self.open.contains(&file) && !scan.once && scan.guard.is_none() {
            self.generate(from, at, &format!("#error \"{name} includes itself: add #pragma once to it\""));
        } else if !self.open.contains(&file) && !self.settled.contains(&file) {
            self.generate(from, at, "");
            self.emit(file, certain)?;
        }
        Ok(())
    }

    fn find(&mut self, from: usize, name: &str, quoted: bool) -> Result<Result<usize, Diagnostic>, String> {
        let beside = quoted.then(|| files::beside(&self.source.files[from].path, name));
        let in_folders = self.folders.iter().map(|folder| files::absolute(&folder.join(name)));
        let library = files::beside(&files::built_in("kernels/include/-"), name);
        let candidates: Vec<_> = beside.into_iter().chain(in_folders).chain([library]).collect();
        for path in candidates {
            match self.read(&path) {
                Ok(file) => return Ok(file),
                Err(error) if error.kind() == io::ErrorKind::NotFound => self.source.missing.push(path),
                Err(error) => return Err(format!("cannot read the header {name}: {error}")),
            }
        }
        Err(format!("cannot find the header {name}"))
    }

    fn copy(&mut self, file: usize, range: Range<usize>) {
        let source = &mut self.source;
        source.segments.push(Segment { start: source.text.len(), file, offset: range.start, generated: false });
        source.text.push_str(&source.files[file].text[range]);
    }

    /// Adds whole lines that stand for the place `offset` in `file`.
    fn generate(&mut self, file: usize, offset: usize, lines: &str) {
        let source = &mut self.source;
        source.segments.push(Segment { start: source.text.len(), file, offset, generated: true });
        source.text.push('\n');
        if !lines.is_empty() {
            source.text.push_str(lines);
            source.text.push('\n');
        }
    }
}

fn scan(file: &SourceFile) -> Result<Scan, Diagnostic> {
    let text = &*file.text;
    if let Some(at) = text.find('\0') {
        return Err(Diagnostic::error("this is not a text file: it holds a zero byte")
            .at(file.place(at))
            .hint("Save it as UTF-8, or as UTF-16 with a byte-order mark."));
    }
    let mut tokens = lex::lex(text);
    let unclosed = |token: &&Token| token.text(text).strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"));
    if let Some(comment) = tokens.last().filter(unclosed) {
        return Err(Diagnostic::error("this comment never ends")
            .at(file.place(comment.start))
            .hint("Close it with */."));
    }
    tokens.retain(|token| token.kind != Kind::Comment);
    let mut scan = Scan { guard: include_guard(text, &tokens), ..Scan::default() };
    let mut depth = -i32::from(scan.guard.is_some());
    for line in lex::directives(&tokens) {
        let span = line[0].start..line[line.len() - 1].end;
        let [_, word, rest @ ..] = line else { continue };
        let argument = rest.first().map_or("", |first| &text[first.start..span.end]);
        match word.text(text) {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth -= 1,
            "pragma" if argument == "once" => {
                scan.once = true;
                scan.cuts.push((span, None));
            }
            // Drivers that obey it would report lines that the line map does not know.
            "line" => scan.cuts.push((span, None)),
            "include" => {
                let quoted = argument.starts_with('"');
                let inside = argument.strip_prefix(['"', '<']).and_then(|rest| rest.split_once(['"', '>']));
                if let Some((name, _)) = inside {
                    scan.cuts.push((span, Some(Include { name: name.into(), quoted, conditional: depth > 0 })));
                }
            }
            _ => {}
        }
    }
    Ok(scan)
}
