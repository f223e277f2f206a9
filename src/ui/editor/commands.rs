//! Edits and movements that know about code. They need no window.

use crate::workspace::document::Document;
use std::ops::Range;

const INDENT: &str = "    ";

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word around `offset`, with an annotation's `@`.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    let before = text[..offset].trim_end_matches(is_word);
    before.strip_suffix('@').unwrap_or(before).len()..text.len() - text[offset..].trim_start_matches(is_word).len()
}

/// The offset one character, or one word, before or after `offset`.
pub fn neighbour(text: &str, offset: usize, forwards: bool, by_word: bool) -> usize {
    let mut letters: Box<dyn Iterator<Item = char>> =
        if forwards { Box::new(text[offset..].chars()) } else { Box::new(text[..offset].chars().rev()) };
    let mut distance = 0;
    if let Some(first) = letters
        .by_ref()
        .inspect(|c| distance += c.len_utf8())
        .find(|&c| !by_word || c != ' ')
        .filter(|&c| by_word && c != '\n')
    {
        distance += letters
            .take_while(|&c| is_word(c) == is_word(first) && !c.is_whitespace())
            .map(char::len_utf8)
            .sum::<usize>();
    }
    if forwards { offset + distance } else { offset - distance }
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn before_caret(document: &Document) -> &str {
    let start = document.selection().start;
    &document.text()[document.line(document.line_of(start)).start..start]
}

/// Starts a new line at the same depth, or one deeper after an opening brace.
pub fn new_line(document: &mut Document) {
    let (before, selection) = (before_caret(document), document.selection());
    let (indent, opens) = (indentation(before), before.trim_end().ends_with('{'));
    let line = format!(
        "\n{indent}{}",
        if !opens {
            ""
        } else if indent.contains('\t') {
            "\t"
        } else {
            INDENT
        }
    );
    let closing =
        if opens && document.text()[selection.end..].starts_with('}') { format!("\n{indent}") } else { String::new() };
    document.replace(selection.clone(), &(line.clone() + &closing));
    document.select(selection.start + line.len()..selection.start + line.len());
}

/// Types `text`. A closing brace that begins its line moves out one level.
pub fn insert(document: &mut Document, text: &str) {
    let (before, mut range) = (before_caret(document), document.selection());
    if text == "}" && before.trim().is_empty() {
        range.start -= before.len() - outdented(before).len();
    }
    document.type_over(range, text);
}

fn outdented(line: &str) -> &str {
    line.strip_prefix('\t')
        .unwrap_or_else(|| &line[(line.len() - line.trim_start_matches(' ').len()).min(INDENT.len())..])
}

/// The whole lines that the selection touches, without the last one's end.
pub fn selected_lines(document: &Document) -> Range<usize> {
    let selection = document.selection();
    let last = document.line_of(selection.end - usize::from(!selection.is_empty()));
    document.line(document.line_of(selection.start)).start..document.line(last).end
}

fn change_lines(document: &mut Document, change: impl Fn(&str) -> String) {
    let (range, selection) = (selected_lines(document), document.selection());
    let new = document.text()[range.clone()].split('\n').map(change).collect::<Vec<_>>().join("\n");
    document.replace(range.clone(), &new);
    let caret =
        document.text().floor_char_boundary((selection.start + new.len()).saturating_sub(range.len()).max(range.start));
    document.select(if selection.is_empty() { caret..caret } else { range.start..range.start + new.len() });
}

pub fn indent(document: &mut Document, out: bool) {
    match out {
        true => change_lines(document, |line| outdented(line).into()),
        false if document.selection().is_empty() => {
            insert(document, &INDENT[document.column_of(document.caret) % INDENT.len()..])
        }
        false => change_lines(document, |line| if line.is_empty() { String::new() } else { format!("{INDENT}{line}") }),
    }
}

pub fn toggle_comment(document: &mut Document) {
    let mark = if crate::paths::extension(&document.path) == "toml" { "#" } else { "//" };
    let lines = || document.text()[selected_lines(document)].lines().filter(|line| !line.trim().is_empty());
    let (commented, depth) = (
        lines().all(|line| line.trim_start().starts_with(mark)),
        lines().map(|line| indentation(line).len()).min().unwrap_or(0),
    );
    change_lines(document, |line| match line.trim_start().strip_prefix(mark) {
        _ if line.trim().is_empty() => line.into(),
        Some(rest) if commented => format!("{}{}", indentation(line), rest.strip_prefix(' ').unwrap_or(rest)),
        _ => format!("{}{mark} {}", &line[..depth], &line[depth..]),
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` is the caret, or two of them a selection.
    fn check(before: &str, edit: impl Fn(&mut Document), after: &str) {
        let mut document = Document::new(before.replace('|', ""), "a.cl".into());
        let start = before.find('|').expect("a caret");
        document.select(start..before.rfind('|').expect("a caret").saturating_sub(1).max(start));
        edit(&mut document);
        assert_eq!(document.text(), after);
        document.undo(false);
        assert_eq!(document.text(), before.replace('|', ""), "one undo step");
    }

    #[test]
    fn lines_indent_and_comment() {
        check("  if (a) {|}", new_line, "  if (a) {\n      \n  }");
        check("{\n    |", |document| insert(document, "}"), "{\n}");
        check("a|b\nc|d\ne", |document| indent(document, false), "    ab\n    cd\ne");
        check("|  a\n\n    é|", toggle_comment, "  // a\n\n  //   é");
        check("  // |a", toggle_comment, "  a");
    }
}
