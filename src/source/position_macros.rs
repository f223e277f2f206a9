//! Makes `__LINE__` and `__FILE__` those of the user's files, and not of the flattened text.
//!
//! `#line` cannot do that: NVIDIA ignores it, and the other drivers' logs would no longer fit the line
//! map. So a use in code becomes its value. A use in a macro's body becomes a macro of ours, which is
//! defined anew above each line that may expand it.

use super::{
    Segment, Source,
    lex::{self, Kind, Token},
};
use crate::{finding::Span, paths};
use std::{collections::HashSet, ops::Range};

const LINE: &str = "__LINE__";
const FILE: &str = "__FILE__";
const OUR_LINE: &str = "KP__LINE";
const OUR_FILE: &str = "KP__FILE";

type Edits = Vec<(Range<usize>, String)>;

/// Changes the text and the segments of a source that has nothing else yet.
pub fn resolve(source: &mut Source) {
    if source.text.contains(LINE) || source.text.contains(FILE) {
        let edits = edits(source);
        apply(source, edits);
    }
}

fn edits(source: &Source) -> Edits {
    let all = lex::lex(&source.text);
    let code = |line: &[Token]| -> Vec<&str> {
        line.iter().filter(|token| token.kind != Kind::Comment).map(|token| source.word(token)).collect()
    };
    let (mut macros, mut in_a_macro) = (HashSet::new(), false);
    let (mut edits, mut previous_end) = (Edits::new(), 0);
    for line in all.chunk_by(|before, after| !ends_line(source, before, after)) {
        let words = code(line);
        let defined = if let ["#", "define", name, ..] = words[..] { Some(name) } else { None };
        let only_tests = matches!(words[..], ["#", "ifdef" | "ifndef" | "undef", ..]);
        // Pasting can make any macro's name, so every macro counts as one that may lead to ours.
        let expands = line.iter().find(|token| macros.contains(source.word(token)));
        if let Some(token) = expands.filter(|_| in_a_macro && defined.is_none() && !only_tests) {
            // Above the comments that stand over the line, since those belong to it.
            edits.push((previous_end..previous_end, definitions(&source.place(token.start))));
        }
        for token in line.iter().filter(|token| matches!(source.word(token), LINE | FILE) && !only_tests) {
            let new = match (source.word(token), defined) {
                (LINE, Some(_)) => OUR_LINE.into(),
                (_, Some(_)) => OUR_FILE.into(),
                (LINE, None) => source.place(token.start).line.to_string(),
                (_, None) => file_literal(&source.place(token.start)),
            };
            in_a_macro |= defined.is_some();
            edits.push((token.start..token.end, new));
        }
        macros.extend(defined);
        if let Some(last) = line.last().filter(|_| !words.is_empty()) {
            previous_end = last.end;
        }
    }
    edits
}

/// Whether a line ends between two neighbouring tokens. A backslash before the end joins two lines.
fn ends_line(source: &Source, before: &Token, after: &Token) -> bool {
    let gap = &source.text[before.end..after.start];
    gap.matches('\n').count() > gap.matches('\\').count()
}

fn definitions(place: &Span) -> String {
    let (line, file) = (place.line, file_literal(place));
    format!("\n#undef {OUR_LINE}\n#define {OUR_LINE} {line}\n#undef {OUR_FILE}\n#define {OUR_FILE} {file}")
}

/// The file as findings name it, as a string of C.
fn file_literal(place: &Span) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '?' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", paths::display(&place.file).chars().map(escape).collect::<String>())
}

/// Each new text stands for the place where its edit begins. The edits are in order.
fn apply(source: &mut Source, edits: Edits) {
    let mut segments = Vec::new();
    let mut old_segments = source.segments.iter().peekable();
    let mut growth = 0_isize;
    for (range, new) in &edits {
        while let Some(old) = old_segments.next_if(|old| old.start <= range.start) {
            segments.push(Segment { start: old.start.saturating_add_signed(growth), ..*old });
        }
        let start = range.start.saturating_add_signed(growth);
        segments.push(Segment { start, generated: true, ..source.segment_from(range.start) });
        segments.push(Segment { start: start + new.len(), ..source.segment_from(range.end) });
        growth += new.len() as isize - range.len() as isize;
    }
    segments.extend(old_segments.map(|old| Segment { start: old.start.saturating_add_signed(growth), ..*old }));
    source.text = lex::splice(&source.text, edits);
    source.segments = segments;
}
