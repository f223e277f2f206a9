//! Replaces each `#include` with its file. Drivers mishandle `-I`, and their caches miss header edits.
//!
//! Conditionals are left to the driver. So whatever is only wrong in a live arm, such as a missing
//! header, becomes an `#error` line.

use super::{
    Segment, Source,
    file::{FileReader, SourceFile},
    lex::{self, Kind, Token},
    options::Define,
    outline::include_guard,
};
use crate::{
    finding::{Code, Finding},
    paths,
};
use std::{
    collections::{HashMap, HashSet},
    io,
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
};

const MAX_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 8 << 20;
const MAX_INCLUDES: usize = 10_000;

pub fn flatten(
    path: &Path,
    files: &dyn FileReader,
    folders: &[PathBuf],
    defines: &[Define],
) -> Result<Source, Finding> {
    let mut flattener = Flattener {
        files,
        folders,
        source: Source::default(),
        scans: Vec::new(),
        open: Vec::new(),
        settled: HashSet::new(),
        wrapped: HashSet::new(),
        includes: 0,
        bodies: HashMap::new(),
        searched: 0,
    };
    let root = flattener
        .read(path)
        .map_err(|error| Finding::error(Code::File, format!("cannot read {}: {error}", paths::display(path))))??;
    for define in defines {
        flattener.generate(root, 0, &define.lines);
    }
    flattener.emit(root, true)?;
    Ok(flattener.source)
}

struct Flattener<'a> {
    files: &'a dyn FileReader,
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
    /// The bodies that each macro gets in the first `searched` bytes of the text.
    bodies: HashMap<String, HashSet<String>>,
    searched: usize,
}

/// The directives of one file that flattening acts on.
#[derive(Default)]
struct Scan {
    cuts: Vec<(Range<usize>, Cut)>,
    guard: Option<String>,
    once: bool,
}

/// What takes the place of a stretch of the file.
enum Cut {
    Nothing,
    Include(Include),
    /// Whether the header in `__has_include(…)` is found. The driver would look elsewhere.
    HasInclude {
        name: String,
        quoted: bool,
    },
}

struct Include {
    /// What follows the word: `"x.h"`, `<x.h>` or a macro.
    argument: String,
    conditional: bool,
}

/// The name in `"x.h"` or `<x.h>`, and whether it is quoted.
fn header_name(argument: &str) -> Option<(String, bool)> {
    let (name, _) = argument.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
    Some((name.replace('\\', "/"), argument.starts_with('"')))
}

impl Flattener<'_> {
    /// The index of the file at `path`, read once.
    fn read(&mut self, path: &Path) -> io::Result<Result<usize, Finding>> {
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

    fn emit(&mut self, file: usize, certain: bool) -> Result<(), Finding> {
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
        for (span, cut) in &scan.cuts {
            self.copy(file, copied..span.start);
            copied = span.end;
            match cut {
                Cut::Nothing => {}
                Cut::Include(include) => self.include(file, span.start, include, certain && !include.conditional)?,
                Cut::HasInclude { name, quoted } => {
                    let answer = if self.find(file, name, *quoted).is_ok() { " 1 " } else { " 0 " };
                    self.insert(file, span.start, answer);
                }
            }
        }
        self.copy(file, copied..self.source.files[file].text.len());
        self.open.pop();
        // The blank line ends a last line that ends in a backslash.
        let end = self.source.files[file].text.trim_end().len();
        self.generate(file, end, if wrapped { "\n#endif" } else { "" });
        Ok(())
    }

    fn include(&mut self, from: usize, at: usize, include: &Include, certain: bool) -> Result<(), Finding> {
        let refuse =
            |this: &Self, why: String| Err(Finding::error(Code::File, why).at(this.source.files[from].place(at)));
        self.includes += 1;
        if self.includes > MAX_INCLUDES || self.source.text.len() > MAX_EXPANDED_BYTES {
            let mib = MAX_EXPANDED_BYTES >> 20;
            return refuse(self, format!("the includes expand to more than {mib} MiB or {MAX_INCLUDES} files"));
        }
        if self.open.len() > MAX_DEPTH {
            return refuse(self, format!("includes are nested more than {MAX_DEPTH} deep"));
        }
        let argument = &include.argument;
        if let Some((name, quoted)) = header_name(argument) {
            return self.include_named(from, at, &name, quoted, certain);
        }
        // The driver must not see it: it would read the header itself, and no cache would know of that.
        let Some((name, quoted)) = self.only_definition(argument).and_then(|body| header_name(&body)) else {
            let why = format!("write the name of this header out, or define {argument} once, as a name in quotes");
            self.error_if_live(from, at, &why);
            return Ok(());
        };
        self.generate(from, at, &format!("#ifdef {argument}"));
        self.include_named(from, at, &name, quoted, false)?;
        self.generate(from, at, "#else");
        self.error_if_live(from, at, &format!("{argument} is not defined here"));
        self.generate(from, at, "#endif");
        Ok(())
    }

    /// The body of the macro `name`, if the text so far gives it only one.
    fn only_definition(&mut self, name: &str) -> Option<String> {
        let text = &self.source.text[self.searched..];
        let mut tokens = lex::lex(text);
        tokens.retain(|token| token.kind != Kind::Comment);
        for line in lex::directives(&tokens) {
            if let [_, word, name, body @ ..] = line
                && word.text(text) == "define"
            {
                let body = body.iter().map(|token| token.text(text)).collect();
                self.bodies.entry(name.text(text).into()).or_default().insert(body);
            }
        }
        self.searched = self.source.text.len();
        self.bodies.get(name).filter(|bodies| bodies.len() == 1)?.iter().next().cloned()
    }

    fn error_if_live(&mut self, from: usize, at: usize, why: &str) {
        self.generate(from, at, &format!("#error \"{}\"", why.replace(['"', '\\', '\n'], " ")));
    }

    fn include_named(
        &mut self,
        from: usize,
        at: usize,
        name: &str,
        quoted: bool,
        certain: bool,
    ) -> Result<(), Finding> {
        let file = match self.find(from, name, quoted) {
            Ok(file) => file?,
            Err(why) => {
                self.error_if_live(from, at, &why);
                return Ok(());
            }
        };
        let scan = &self.scans[file];
        if self.open.contains(&file) && !scan.once && scan.guard.is_none() {
            self.error_if_live(from, at, &format!("{name} includes itself: add #pragma once to it"));
        } else if !self.open.contains(&file) && !self.settled.contains(&file) {
            self.generate(from, at, "");
            self.emit(file, certain)?;
        }
        Ok(())
    }

    fn find(&mut self, from: usize, name: &str, quoted: bool) -> Result<Result<usize, Finding>, String> {
        let beside = quoted.then(|| paths::beside(&self.source.files[from].path, name));
        let in_folders = self.folders.iter().map(|folder| folder.join(name));
        let library = paths::beside(&paths::built_in("kernels/include/-"), name);
        let candidates: Vec<_> =
            beside.into_iter().chain(in_folders).chain([library]).map(|path| self.files.resolve(&path)).collect();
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
        self.insert(file, offset, &if lines.is_empty() { "\n".into() } else { format!("\n{lines}\n") });
    }

    /// The same within a line.
    fn insert(&mut self, file: usize, offset: usize, text: &str) {
        let source = &mut self.source;
        source.segments.push(Segment { start: source.text.len(), file, offset, generated: true });
        source.text.push_str(text);
    }
}

/// Each `__has_include("x.h")` among the tokens of a directive.
fn header_tests(text: &str, line: &[Token]) -> Vec<(Range<usize>, Cut)> {
    let calls = line.split_inclusive(|token| token.text(text) == ")").filter_map(|piece| {
        let start = piece.iter().rposition(|token| token.text(text) == "__has_include")?;
        let [word, _, first, .., close] = &piece[start..] else { return None };
        let (name, quoted) = header_name(&text[first.start..close.start])?;
        Some((word.start..close.end, Cut::HasInclude { name, quoted }))
    });
    calls.collect()
}

fn scan(file: &SourceFile) -> Result<Scan, Finding> {
    let text = &*file.text;
    if let Some(at) = text.find('\0') {
        return Err(Finding::error(Code::File, "this is not a text file: it holds a zero byte")
            .at(file.place(at))
            .hint("Save it as UTF-8, or as UTF-16 with a byte-order mark."));
    }
    let mut tokens = lex::lex(text);
    let unclosed = |token: &&Token| token.text(text).strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"));
    if let Some(comment) = tokens.last().filter(unclosed) {
        return Err(Finding::error(Code::File, "this comment never ends")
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
        if matches!(word.text(text), "if" | "elif") {
            scan.cuts.extend(header_tests(text, rest));
        }
        match word.text(text) {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth -= 1,
            "pragma" if argument == "once" => {
                scan.once = true;
                scan.cuts.push((span, Cut::Nothing));
            }
            // Drivers that obey it would report lines that the line map does not know.
            "line" => scan.cuts.push((span, Cut::Nothing)),
            "include" | "include_next" | "import" => {
                scan.cuts.push((span, Cut::Include(Include { argument: argument.into(), conditional: depth > 0 })));
            }
            _ => {}
        }
    }
    Ok(scan)
}
