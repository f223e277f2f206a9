//! Preprocessing tokens of OpenCL C. Any text lexes.

use logos::Lexer;
use logos::Logos;
use std::ops::Range;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"([ \t\r\x0b\x0c]|\\[ \t]*\n)+")]
pub enum Kind {
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Name,
    #[regex(r"\.?[0-9]([eEpP][+-]|[0-9A-Za-z_.])*")]
    Number,
    #[regex(r#""([^"\\\n]|\\.|\\\n)*""#)]
    #[regex(r"'([^'\\\n]|\\.)+'")]
    Quoted,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    #[token("\n")]
    Newline,
    /// An operator, or any character that starts no other token.
    #[regex(r"(<<|>>|[-+*/%&|^<>=!])=|<<|>>|\+\+|--|->|&&|\|\||##")]
    #[regex(r"[^ \t\r\x0b\x0c\n]", priority = 0)]
    Symbol,
}

fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let end = rest.match_indices('\n').find(|&(at, _)| !rest[..at].trim_end_matches([' ', '\t']).ends_with('\\'));
    lexer.bump(end.map_or(rest.len(), |(at, _)| at));
}

fn block_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |at| at + 2));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// No code stands before it on its line.
    pub first: bool,
    /// It belongs to a preprocessor line.
    pub directive: bool,
}

impl Token {
    pub fn text<'a>(&self, text: &'a str) -> &'a str {
        &text[self.start..self.end]
    }
}

/// Every token of `text` but the line ends.
pub fn lex(text: &str) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let (mut first, mut directive) = (true, false);
    for (kind, span) in Kind::lexer(text).spanned() {
        let kind = kind.unwrap_or(Kind::Symbol);
        if kind == Kind::Newline {
            (first, directive) = (true, false);
            continue;
        }
        directive |= first && &text[span.clone()] == "#";
        tokens.push(Token { kind, start: span.start, end: span.end, first, directive });
        first &= kind == Kind::Comment;
    }
    tokens
}

/// The preprocessor lines among comment-free `tokens`, each beginning with its `#`.
pub fn directives(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.chunk_by(|_, next| !next.first).filter(|line| line[0].directive)
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// For each bracket among `words`, the index of its partner. Other words map to themselves.
pub fn partners(words: &[&str]) -> Vec<usize> {
    let mut partner: Vec<usize> = (0..words.len()).collect();
    let mut open: [Vec<usize>; 3] = Default::default();
    for (at, word) in words.iter().enumerate() {
        match *word {
            "(" => open[0].push(at),
            "[" => open[1].push(at),
            "{" => open[2].push(at),
            ")" | "]" | "}" => {
                if let Some(start) = open[usize::from(*word == "]") + 2 * usize::from(*word == "}")].pop() {
                    partner.swap(start, at);
                }
            }
            _ => {}
        }
    }
    partner
}

/// Cuts `range` at each of `separators` that stands outside brackets.
pub fn split(words: &[&str], partner: &[usize], range: Range<usize>, separators: &[&str]) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut at) = (Vec::new(), range.start, range.start);
    while at < range.end {
        if separators.contains(&words[at]) {
            parts.push(start..at);
            start = at + 1;
        }
        at = partner[at].max(at) + 1;
    }
    if start < range.end {
        parts.push(start..range.end);
    }
    parts
}

/// Applies edits that do not overlap.
pub fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = String::with_capacity(text.len() + 32 * edits.len());
    let mut copied = 0;
    for (range, new) in edits {
        result += &text[copied..range.start.max(copied)];
        result += &new;
        copied = copied.max(range.end);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_the_preprocessor_does() {
        let text = "a<<=1.5e-3f/*x*/\"//\" // y \\\n z\n#define F \\\n 'a' “";
        let tokens = lex(text);
        let words: Vec<_> = tokens.iter().map(|t| t.text(text)).collect();
        assert_eq!(words, ["a", "<<=", "1.5e-3f", "/*x*/", "\"//\"", "// y \\\n z", "#", "define", "F", "'a'", "“"]);
        assert_eq!(tokens.iter().filter(|t| t.directive).count(), 5);
    }
}
