//! Where things are declared: functions and their arguments, structs, macros and conditional arms.

use super::lex::{self, Token, is_name};
use std::ops::Range;

/// How deeply struct definitions may nest before the inner ones count as opaque.
const MAX_NESTING: usize = 16;

/// For each arm of a conditional, whether the compiler takes it.
pub type LiveArms = [bool];

#[derive(Debug, Default)]
pub struct Outline {
    /// The tokens outside preprocessor lines. Ranges of indices below refer to them.
    pub code: Vec<Token>,
    pub functions: Vec<Function>,
    /// Every other declaration at file scope.
    pub globals: Vec<Range<usize>>,
    pub structs: Vec<Struct>,
    pub typedefs: Vec<Declarator>,
    pub macros: Vec<Macro>,
    /// The name and the offset of each `#undef`.
    pub undefs: Vec<(String, usize)>,
    pub arms: Vec<Arm>,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// From its first qualifier to its name.
    pub head: Range<usize>,
    pub arguments: Vec<Declarator>,
    /// The index of the `)` that ends its arguments.
    pub close: usize,
    /// Inside its braces; `None` for a prototype.
    pub body: Option<Range<usize>>,
}

/// An argument, a field or a typedef.
#[derive(Clone, Debug)]
pub struct Declarator {
    pub name: String,
    /// The offset of the name.
    pub offset: usize,
    /// The last word of its type, or the made-up name of a struct defined in place.
    pub type_name: String,
    pub pointer: bool,
    /// How many `[]` follow the name.
    pub rank: usize,
}

#[derive(Debug)]
pub struct Struct {
    pub name: String,
    /// The offsets of its braces.
    pub span: Range<usize>,
    pub fields: Vec<Declarator>,
    /// Such as an anonymous union, or what a macro declares.
    pub has_unnamed_members: bool,
}

#[derive(Debug)]
pub struct Macro {
    pub name: String,
    pub offset: usize,
    pub parameters: Option<Vec<String>>,
    pub body: Vec<Token>,
}

/// One branch of an `#if`.
#[derive(Debug)]
pub struct Arm {
    /// From the end of its directive to the next directive of its `#if`.
    pub span: Range<usize>,
    pub parent: Option<usize>,
    /// What the text alone says: `#if 0` is dead, and an include guard's first use is live.
    pub known: Option<bool>,
}

impl Outline {
    pub(super) fn of(text: &str, tokens: &[Token]) -> Self {
        let mut outline = Self { code: tokens.iter().filter(|t| !t.directive).copied().collect(), ..Self::default() };
        outline.read_directives(text, tokens);
        let code = std::mem::take(&mut outline.code);
        let words = outline.balanced_words(text, &code);
        Reader { partner: lex::partners(&words), words, code: &code, outline: &mut outline }.file();
        outline.code = code;
        outline
    }

    /// The innermost arm around `offset`.
    pub fn arm_at(&self, offset: usize) -> Option<usize> {
        let last = self.arms.partition_point(|arm| arm.span.start <= offset).checked_sub(1);
        std::iter::successors(last, |&arm| self.arms[arm].parent).find(|&arm| self.arms[arm].span.contains(&offset))
    }

    /// Which arms are live as far as the text says. The driver's probe knows better.
    pub fn arms_by_text(&self) -> Vec<bool> {
        let mut live: Vec<bool> = Vec::new();
        for arm in &self.arms {
            live.push(arm.known != Some(false) && arm.parent.is_none_or(|parent| live[parent]));
        }
        live
    }

    /// Whether the text alone says that the compiler sees `offset`.
    pub fn is_surely_live(&self, offset: usize) -> bool {
        let mut around = std::iter::successors(self.arm_at(offset), |&arm| self.arms[arm].parent);
        around.all(|arm| self.arms[arm].known == Some(true))
    }

    fn read_directives(&mut self, text: &str, tokens: &[Token]) {
        let mut open: Vec<usize> = Vec::new();
        let lines: Vec<_> = lex::directives(tokens).collect();
        for (index, line) in lines.iter().enumerate() {
            let words: Vec<_> = line.iter().map(|token| token.text(text)).collect();
            let word = words.get(1).copied().unwrap_or_default();
            if matches!(word, "elif" | "else" | "endif")
                && let Some(arm) = open.pop()
            {
                self.arms[arm].span.end = line[0].start;
            }
            if matches!(word, "if" | "ifdef" | "ifndef" | "elif" | "else") {
                let next: Vec<_> = lines.get(index + 1).into_iter().copied().flatten().map(|t| t.text(text)).collect();
                let known = match (&words[1..], &next[..]) {
                    (["if", "0"], _) => Some(false),
                    (["ifndef", name], [_, "define", defined]) if name == defined => {
                        self.macros.iter().all(|m| m.name != *name).then_some(true)
                    }
                    _ => None,
                };
                self.arms.push(Arm { span: line[line.len() - 1].end..text.len(), parent: open.last().copied(), known });
                open.push(self.arms.len() - 1);
            } else if word == "undef" && words.len() > 2 {
                self.undefs.push((words[2].into(), line[0].start));
            } else if word == "define" && words.len() > 2 {
                let takes_arguments = words.get(3) == Some(&"(") && line[3].start == line[2].end;
                let close = words.iter().position(|&word| word == ")").filter(|&at| takes_arguments && at > 3);
                let names =
                    |close| words[4..close].iter().filter(|w: &&&str| is_name(w)).map(|w| w.to_string()).collect();
                self.macros.push(Macro {
                    name: words[2].into(),
                    offset: line[2].start,
                    parameters: close.map(names),
                    body: line[close.unwrap_or(2) + 1..].to_vec(),
                });
            }
        }
    }

    /// The words of `code`. Two arms may each open a bracket that closes once, after both: so the
    /// unpaired brackets of an `#else` or `#if 0` arm are blanked.
    fn balanced_words<'a>(&self, text: &'a str, code: &[Token]) -> Vec<&'a str> {
        let mut words: Vec<_> = code.iter().map(|token| token.text(text)).collect();
        for arm in &self.arms {
            let directive = text[..arm.span.start].rsplit('#').next().unwrap_or_default().trim_start();
            if directive.starts_with("el") || arm.known == Some(false) {
                let index = |offset| code.partition_point(|token| token.start < offset);
                let inside = &mut words[index(arm.span.start)..index(arm.span.end)];
                for (at, partner) in lex::partners(inside).into_iter().enumerate() {
                    if at == partner && matches!(inside[at], "{" | "}" | "(" | ")") {
                        inside[at] = "";
                    }
                }
            }
        }
        words
    }
}

/// The macro that guards a whole file, if one does.
pub(super) fn include_guard(text: &str, tokens: &[Token]) -> Option<String> {
    let words = |line: &[Token]| line.iter().map(|t| t.text(text)).filter(|w| !matches!(*w, "(" | ")")).collect();
    let lines: Vec<Vec<&str>> = lex::directives(tokens).map(words).collect();
    let (["#", "ifndef", name] | ["#", "if", "!", "defined", name]) = lines.first()?[..] else { return None };
    let mut depth = 0;
    let closes_at = lines.iter().position(|line| {
        depth += match line.get(1) {
            Some(&("if" | "ifdef" | "ifndef")) => 1,
            Some(&"endif") => -1,
            Some(&("else" | "elif")) if depth == 1 => -1,
            _ => 0,
        };
        depth == 0
    });
    let whole = tokens.first()?.directive && tokens.last()?.directive && closes_at == Some(lines.len() - 1);
    (whole && lines.get(1)?.starts_with(&["#", "define", name])).then(|| name.into())
}

struct Reader<'a> {
    words: Vec<&'a str>,
    partner: Vec<usize>,
    code: &'a [Token],
    outline: &'a mut Outline,
}

impl Reader<'_> {
    fn word(&self, at: usize) -> &str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// The index after the word at `at`, or after the brackets that it opens.
    fn after(&self, at: usize) -> usize {
        self.partner.get(at).map_or(at, |&partner| partner.max(at)) + 1
    }

    fn file(&mut self) {
        let (mut start, mut at, mut initialised) = (0, 0, false);
        while at < self.words.len() {
            let word = self.words[at];
            initialised |= word == "=";
            if word == ";" {
                let declared = self.declaration(start..at, 0);
                if self.words[start..at].contains(&"typedef") {
                    self.outline.typedefs.extend(declared);
                }
                self.outline.globals.push(start..at);
                (start, initialised) = (at + 1, false);
            } else if is_name(word) && self.word(at + 1) == "(" && !initialised && !word.starts_with("__attribute") {
                if let Some(end) = self.function(start, at) {
                    (start, at) = (end, end);
                    continue;
                }
                if at == start && self.code.get(self.after(at + 1)).is_some_and(|next| next.first) {
                    // A macro call that needs no semicolon.
                    start = self.after(at + 1);
                    self.outline.globals.push(at..start);
                }
            }
            at = self.after(at);
        }
    }

    /// Reads the function whose name is at `name`, and returns the index after it.
    fn function(&mut self, start: usize, name: usize) -> Option<usize> {
        let close = self.partner[name + 1];
        let mut next = close + 1;
        while self.word(next).starts_with("__attribute") {
            next = self.after(next + 1);
        }
        if start >= name || close <= name + 1 || self.words[start] == "typedef" {
            return None;
        }
        let body = match self.word(next) {
            "{" if self.partner[next] > next => Some(next + 1..self.partner[next]),
            "{" => Some(next + 1..self.words.len()),
            // The first of two heads, in arms of one `#if`, also lands here.
            ";" => None,
            _ => return None,
        };
        let end = body.as_ref().map_or(next, |body| body.end) + 1;
        let parts = lex::split(&self.words, &self.partner, name + 2..close, &[","]);
        let arguments = parts.into_iter().flat_map(|part| self.declaration(part, 0)).collect();
        let function = Function { name: self.words[name].into(), head: start..name + 1, arguments, close, body };
        self.outline.functions.push(function);
        Some(end)
    }

    /// The names that `type a, *b, c[2]` declares. Notes any struct that it defines.
    fn declaration(&mut self, range: Range<usize>, depth: usize) -> Vec<Declarator> {
        let mut type_name = String::new();
        let mut declared = Vec::new();
        for part in lex::split(&self.words, &self.partner, range, &[","]) {
            let (mut name, mut pointer, mut rank) = (None::<usize>, false, 0);
            let mut at = part.start;
            while at < part.end && !matches!(self.words[at], "=" | ":") {
                match self.words[at] {
                    "*" => pointer = true,
                    "[" => rank += 1,
                    "{" => {
                        let tag = name.take().map(|tag| self.words[tag]).filter(|tag| *tag != "struct");
                        type_name = tag.map_or_else(|| format!("struct at {at}"), str::to_owned);
                        if self.words[part.start..at].contains(&"struct") && depth < MAX_NESTING {
                            self.structure(type_name.clone(), at, depth);
                        }
                    }
                    "const" | "volatile" | "restrict" | "__restrict" | "__restrict__" => {}
                    word if is_name(word) && !word.starts_with("__attribute") => {
                        if let Some(previous) = name.replace(at) {
                            type_name = self.words[previous].into();
                        }
                    }
                    _ => {}
                }
                at = self.after(at);
            }
            if let Some(name) = name.filter(|_| !type_name.is_empty()) {
                let (offset, name) = (self.code[name].start, self.words[name].into());
                declared.push(Declarator { name, offset, type_name: type_name.clone(), pointer, rank });
            }
        }
        declared
    }

    fn structure(&mut self, name: String, open: usize, depth: usize) {
        let close = self.partner[open].max(open);
        let members = lex::split(&self.words, &self.partner, open + 1..close, &[";"]);
        let members = members.into_iter().filter(|member| !member.is_empty());
        let declared: Vec<_> = members.map(|member| self.declaration(member, depth + 1)).collect();
        let has_unnamed_members = declared.iter().any(Vec::is_empty);
        let fields = declared.into_iter().flatten().collect();
        self.outline.structs.push(Struct {
            name,
            span: self.code[open].start..self.code[close].start,
            fields,
            has_unnamed_members,
        });
    }
}
