//! `@word arguments` in comments.

use super::{lex::Token, text::closest};
use crate::{
    finding::{Code, Finding, Span},
    paths,
};
use std::{ops::Range, path::PathBuf};

/// What an annotation may stand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Value,
    Memory,
    /// Any argument.
    Argument,
    Kernel,
    File,
    /// Only presets and the command line.
    Override,
}

macro_rules! words {
    ($($word:ident $name:literal $scope:ident $least:literal $most:literal $usage:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Word { $($word),* }

        impl Word {
            pub const ALL: &[Self] = &[$(Self::$word),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$word => $name),* }
            }

            pub fn scope(self) -> Scope {
                match self { $(Self::$word => Scope::$scope),* }
            }

            /// How the word is written, for hints.
            pub fn usage(self) -> &'static str {
                match self { $(Self::$word => concat!("@", $name, $usage)),* }
            }

            fn arity(self) -> (usize, usize) {
                match self { $(Self::$word => ($least, $most)),* }
            }
        }
    };
}

words! {
    Default "default" Value 1 4096 " V…",
    Range "range" Value 2 2 " LO HI",
    Log "log" Value 0 0 "",
    Color "color" Value 0 0 "",
    Toggle "toggle" Value 0 0 "",
    Choice "choice" Value 1 256 " a b c",
    Button "button" Value 0 0 "",
    Group "group" Value 1 8 " NAME",
    Pan "pan" Value 0 0 "",
    Zoom "zoom" Value 0 0 "",
    Is "is" Value 1 16 " EXPR… or @is param",
    Bind "bind" Argument 1 1 " NAME",
    Sampler "sampler" Argument 1 3 " nearest|linear edge|border|repeat|mirror normalized",
    Size "size" Memory 1 3 " EXPR [EXPR]",
    Format "format" Memory 1 1 " rgba8|rgba16f|rgba32f|r8|r32f|rgba8ui…",
    Fill "fill" Memory 1 65536 " V… or @fill random [LO HI]",
    Load "load" Memory 1 5 " PATH [raw TYPE W H]",
    Previous "previous" Memory 1 1 " NAME",
    Layout "layout" Memory 1 1 " gray|rg|rgb|bgr|rgbx|bgrx|rgba",
    Show "show" Memory 0 1 " [LAYOUT|table]",
    Levels "levels" Memory 1 2 " LO HI or @levels auto",
    Linear "linear" Memory 0 0 "",
    Draw "draw" Memory 1 1 " points|lines|triangles",
    Colors "colors" Memory 1 1 " NAME",
    Indices "indices" Memory 1 1 " NAME",
    PointSize "point_size" Memory 1 1 " PIXELS",
    Global "global" Kernel 1 3 " EXPR [EXPR [EXPR]]",
    Local "local" Kernel 1 3 " EXPR [EXPR [EXPR]]",
    Pad "pad" Kernel 0 0 "",
    Once "once" Kernel 0 0 "",
    Repeat "repeat" Kernel 1 1 " EXPR",
    Skip "skip" Kernel 0 0 "",
    Options "options" File 1 256 " -cl-std=CL2.0 -DN=4",
    Canvas "canvas" File 2 2 " W H",
    Restart "restart" File 0 0 "",
    Unchecked "unchecked" File 0 0 "",
    No "no" Override 1 1 " WORD",
}

/// Documentation tags that look like slips for our words, and are not.
const FOREIGN: &[&str] = &[
    "par", "post", "pre", "if", "in", "id", "see", "since", "line", "link", "li", "note", "log", "return", "include",
    "ingroup", "image", "file", "code", "ref", "sa", "fn", "ns", "name", "warn", "pkg",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub word: Word,
    pub arguments: Vec<String>,
    pub place: Span,
}

/// What one comment, or one override, says.
#[derive(Clone, Debug, Default)]
pub struct Note {
    pub annotations: Vec<Annotation>,
    /// The words that belong to no annotation.
    pub prose: String,
    pub problems: Vec<Finding>,
}

/// A comment of a flattened text.
#[derive(Debug)]
pub struct Comment {
    pub span: Range<usize>,
    /// Code stands before it on its line.
    pub trailing: bool,
    pub note: Note,
}

impl Comment {
    /// `locate` tells where bytes of `flattened` came from.
    pub(super) fn of(flattened: &str, token: &Token, locate: impl Fn(Range<usize>) -> Span) -> Self {
        let text = token.text(flattened);
        let inside = text[2..].strip_suffix("*/").filter(|_| text.starts_with("/*")).unwrap_or(&text[2..]);
        let start = token.start + 2;
        let note = Note::parse(inside, |bytes| locate(start + bytes.start..start + bytes.end));
        Self { span: token.start..token.end, trailing: !token.first, note }
    }
}

impl Annotation {
    /// Where a path that is written in this annotation leads.
    pub fn path(&self, written: &str) -> PathBuf {
        paths::beside(&self.place.file, written.replace('\\', "/"))
    }

    /// Those of its arguments that are expressions.
    pub fn expressions(&self) -> &[String] {
        use Word::{Canvas, Default, Fill, Global, Is, Levels, Load, Local, PointSize, Range, Repeat, Size};
        match self.word {
            Default | Range | Is | Size | Fill | Levels | PointSize | Global | Local | Repeat | Canvas => {
                &self.arguments
            }
            Load => self.arguments.get(3..).unwrap_or_default(),
            _ => &[],
        }
    }

    /// An error at this annotation, with its usage as the hint.
    pub fn error(&self, message: impl std::fmt::Display) -> Finding {
        Finding::error(Code::Annotation, format!("@{}: {message}", self.word.name()))
            .at(self.place.clone())
            .hint(format!("Write {}. Two blanks set a description apart.", self.word.usage()))
    }
}

impl std::fmt::Display for Annotation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "@{}", self.word.name())?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {}", quote(argument)))
    }
}

/// Writes `argument` so that it parses as one argument.
pub fn quote(argument: &str) -> String {
    match field_end(argument) == argument.len() && !argument.starts_with(['@', '\'', '"']) {
        true => argument.into(),
        false if argument.contains('"') => format!("'{argument}'"),
        false => format!("\"{argument}\""),
    }
}

/// Applies `overrides` word by word: each replaces the written ones, and `@no WORD` removes them.
pub fn overlay(mut annotations: Vec<Annotation>, overrides: &[Annotation]) -> Vec<Annotation> {
    for new in overrides {
        if new.word == Word::No {
            let name = new.arguments[0].trim_start_matches('@');
            annotations.retain(|old| !old.word.name().eq_ignore_ascii_case(name));
        } else {
            annotations.retain(|old| old.word != new.word);
            annotations.push(new.clone());
        }
    }
    annotations
}

/// A run of text without blanks.
struct Field<'a> {
    text: &'a str,
    offset: usize,
    /// Two blanks, or a tab, stand before it.
    apart: bool,
}

impl Field<'_> {
    fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

impl Note {
    /// Parses a comment's inside. `locate` finds bytes of `text`.
    pub fn parse(text: &str, locate: impl Fn(Range<usize>) -> Span) -> Self {
        let mut note = Self::default();
        let mut prose = Vec::new();
        let mut line_start = 0;
        for line in text.split_inclusive('\n') {
            let content = line.trim_start_matches([' ', '\t', '*', '/', '!', '<']);
            let mut fields = fields(content, line_start + line.len() - content.len()).peekable();
            line_start += line.len();
            while let Some(field) = fields.next() {
                let Some(word) = note.word(&field, &locate) else {
                    prose.push(field.text);
                    continue;
                };
                let (least, most) = word.arity();
                let mut arguments = Vec::new();
                let mut end = field.end();
                loop {
                    let stretches = word == Word::Levels && arguments != ["auto"];
                    let enough = arguments.len() >= least + usize::from(stretches);
                    let belongs = |next: &Field| !(next.text.starts_with('@') || next.apart && enough);
                    match fields.next_if(|next| arguments.len() < most && belongs(next)) {
                        Some(next) => {
                            arguments.push(unquote(next.text).to_owned());
                            end = next.end();
                        }
                        None => break,
                    }
                }
                let annotation = Annotation { word, arguments, place: locate(field.offset..end) };
                if annotation.arguments.len() < least {
                    let plural = if least == 1 { "" } else { "s" };
                    note.problems.push(annotation.error(format!("needs at least {least} argument{plural}")));
                } else {
                    note.annotations.push(annotation);
                }
            }
        }
        note.prose = prose.join(" ");
        note
    }

    /// The word that `field` names, noting a near miss.
    fn word(&mut self, field: &Field, locate: impl Fn(Range<usize>) -> Span) -> Option<Word> {
        let name = field.text.strip_prefix('@')?.to_lowercase();
        if let Some(word) = Word::ALL.iter().find(|word| word.name() == name) {
            return Some(*word);
        }
        let plain = name.len() >= 3 && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let names = Word::ALL.iter().map(|word| word.name());
        if plain
            && !FOREIGN.contains(&&*name)
            && let Some(known) = closest(&name, names)
        {
            let place = locate(field.offset..field.end());
            self.problems.push(
                Finding::warning(Code::Annotation, format!("{} is not an annotation", field.text))
                    .hint(format!("Did you mean @{known}?"))
                    .fix(place.clone(), field.text, format!("@{known}"))
                    .at(place),
            );
        }
        None
    }
}

fn fields(line: &str, base: usize) -> impl Iterator<Item = Field<'_>> {
    let mut at = 0;
    let annotated = line.contains('@');
    std::iter::from_fn(move || {
        let rest = line[at..].trim_start();
        let gap = &line[at..line.len() - rest.len()];
        let offset = line.len() - rest.len();
        let length = if annotated { field_end(rest) } else { rest.trim_end().len() };
        at = offset + length;
        let apart = gap.chars().count() > 1 || gap == "\t";
        (length > 0).then(|| Field { text: &rest[..length], offset: base + offset, apart })
    })
}

/// The length of the first field: up to a blank that no quotes or parentheses enclose.
fn field_end(text: &str) -> usize {
    if let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\''))
        && let Some(end) = text[1..].find(quote)
    {
        return end + 2;
    }
    let first_blank = text.find(char::is_whitespace).unwrap_or(text.len());
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '(' => depth += 1,
            ')' => depth -= 1,
            '@' if at > first_blank => return first_blank,
            _ if c.is_whitespace() && depth <= 0 => return at,
            _ if at > first_blank + 1024 => return first_blank,
            _ => {}
        }
    }
    if depth > 0 { first_blank } else { text.len() }
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use crate::source::Source;

    fn check(comment: &str, annotations: &[&str], prose: &str, problems: usize) {
        let source = Source::fixture(comment);
        let note = &source.comments[0].note;
        assert_eq!(note.annotations.iter().map(|a| a.to_string()).collect::<Vec<_>>(), annotations);
        assert_eq!((&*note.prose, note.problems.len()), (prose, problems));
    }

    #[test]
    fn reads_words_arguments_and_prose() {
        check("// @RANGE -1  1 @default 1 2  The 3 of it.", &["@range -1 1", "@default 1 2"], "The 3 of it.", 0);
        check("/* @size max(1, width) 2\n * Cells. */", &["@size max(1, width) 2"], "Cells.", 0);
        check("// @load \"a b.png\" @levels 0  1", &["@load \"a b.png\"", "@levels 0 1"], "", 0);
        check("// @param x by a@b.org", &[], "@param x by a@b.org", 0);
        check("// @rnage 0 1", &[], "@rnage 0 1", 1);
        check("// @range 0", &[], "", 1);
    }
}
