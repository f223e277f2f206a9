//! Which parts of a source a kernel cannot depend on, so that an edit of those leaves its results alone.

use super::words::Words;
use crate::{
    hash::key,
    source::{
        Source,
        expansion::Expander,
        lex::{self, Token, is_name},
        outline::LiveArms,
    },
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// The words of C that a declaration has beside what it declares. A vector's type ends in digits.
const TYPE_WORDS: [&str; 28] = [
    "void",
    "bool",
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "half",
    "float",
    "double",
    "signed",
    "unsigned",
    "size_t",
    "sampler_t",
    "const",
    "static",
    "constant",
    "__constant",
    "global",
    "__global",
    "volatile",
    "typedef",
    "struct",
    "union",
    "enum",
];

/// A source, cut into its macros, functions and other declarations.
pub struct Reach<'a> {
    source: &'a Source,
    /// In the order of the text.
    parts: Vec<Part<'a>>,
    /// By name, the parts that may declare it.
    declaring: HashMap<&'a str, Vec<usize>>,
    /// A macro opens or closes a block, so the cuts may be wrong.
    has_hidden_blocks: bool,
}

struct Part<'a> {
    offset: usize,
    words: Vec<&'a str>,
    /// `None` where that is not certain, so that every kernel depends on it.
    declares: Option<Vec<&'a str>>,
    /// Of a macro, whose words alone do not tell.
    takes_arguments: bool,
}

impl<'a> Reach<'a> {
    /// `live` must be the compiler's own word on each arm.
    pub fn new(source: &'a Source, live: &'a LiveArms) -> Self {
        let mut parts = declarations(&Expander::new(source, live));
        parts.extend(directives(source, live));
        parts.sort_by_key(|part| part.offset);
        let mut declaring: HashMap<_, Vec<_>> = HashMap::new();
        for (index, part) in parts.iter().enumerate() {
            for &name in part.declares.iter().flatten() {
                declaring.entry(name).or_default().push(index);
            }
        }
        let count = |tokens: &[Token], word| tokens.iter().filter(|token| source.word(token) == word).count();
        let has_hidden_blocks = source.outline.macros.iter().any(|m| count(&m.body, "{") != count(&m.body, "}"));
        Self { source, parts, declaring, has_hidden_blocks }
    }

    /// The same for two sources only if `kernel` means the same in both.
    pub fn key_of(&self, kernel: &str) -> u64 {
        match self.reached_by(kernel) {
            Some(is_reached) => {
                let reached = self.parts.iter().zip(is_reached).filter(|(_, is_reached)| *is_reached);
                let code: Vec<_> = reached.map(|(part, _)| (&part.words, part.takes_arguments)).collect();
                key((code, &self.source.options))
            }
            None => self.source.code_key(),
        }
    }

    /// For each part, whether `kernel` may depend on it. `None` if it may on any.
    fn reached_by(&self, kernel: &str) -> Option<Vec<bool>> {
        let mut waiting = self.declaring.get(kernel).filter(|_| !self.has_hidden_blocks)?.clone();
        waiting.extend((0..self.parts.len()).filter(|&index| self.parts[index].declares.is_none()));
        let mut is_reached = vec![false; self.parts.len()];
        let mut followed = HashSet::new();
        while let Some(index) = waiting.pop() {
            if std::mem::replace(&mut is_reached[index], true) {
                continue;
            }
            for &word in &self.parts[index].words {
                // Pasting can make any name.
                if word == "##" {
                    return None;
                }
                if followed.insert(word) {
                    waiting.extend(self.declaring.get(word).into_iter().flatten());
                }
            }
        }
        Some(is_reached)
    }
}

/// The `#define`s, `#undef`s and `#pragma`s that the compiler sees.
fn directives<'a>(source: &'a Source, live: &LiveArms) -> Vec<Part<'a>> {
    let in_function = function_spans(source);
    let mut parts = Vec::new();
    for line in lex::directives(&source.tokens).filter(|line| source.is_live(line[0].start, live)) {
        let (offset, words) = (line[0].start, Vec::from_iter(line.iter().map(|token| source.word(token))));
        let declares = match words[..] {
            [_, "define" | "undef", name, ..] => Some(vec![name]),
            // Their whole effect is in `live`.
            [_, "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif", ..] => continue,
            _ if in_function(offset) => continue,
            _ => None,
        };
        let takes_arguments = words.get(3) == Some(&"(") && line[3].start == line[2].end;
        parts.push(Part { offset, words, declares, takes_arguments });
    }
    parts
}

/// Tells whether an offset lies inside a function.
fn function_spans(source: &Source) -> impl Fn(usize) -> bool {
    let spans: Vec<_> = source.outline.functions.iter().map(|function| source.span_of(function)).collect();
    move |offset| spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.contains(&offset))
}

/// The functions, the other declarations, and each word of code that belongs to neither.
fn declarations<'a>(expander: &Expander<'a>) -> Vec<Part<'a>> {
    let Expander { source, live, .. } = *expander;
    let code = &source.outline.code;
    let mut ranges: Vec<(Range<usize>, Option<Vec<&str>>)> = Vec::new();
    for function in &source.outline.functions {
        let last = function.body.as_ref().map_or(function.close, |body| body.end.min(code.len() - 1));
        let declares = (!expander.is_macro(&function.name)).then(|| vec![&*function.name]);
        ranges.push((function.head.start..last + 1, declares));
    }
    for global in source.outline.globals.iter().filter(|global| !global.is_empty()) {
        ranges.push((global.clone(), declared_names(expander, global.clone())));
    }
    let mut is_covered = vec![false; code.len()];
    for (range, _) in &ranges {
        is_covered[range.clone()].fill(true);
    }
    let strays = (0..code.len()).filter(|&at| !is_covered[at] && source.word(&code[at]) != ";");
    ranges.extend(strays.map(|at| (at..at + 1, None)));

    let part = |(range, declares): (Range<usize>, _)| {
        let (offset, end) = (code[range.start].start, code[range.end - 1].end);
        let index_of = |offset| source.tokens.partition_point(|token| token.start < offset);
        let tokens = source.tokens[index_of(offset)..index_of(end)].iter();
        let words = tokens.filter(|token| source.is_live(token.start, live)).map(|token| source.word(token));
        Part { offset, words: words.collect(), declares, takes_arguments: false }
    };
    ranges.into_iter().map(part).collect()
}

/// Every name outside the initialisers and lengths, but for those of types that are only used.
fn declared_names<'a>(expander: &Expander<'a>, declaration: Range<usize>) -> Option<Vec<&'a str>> {
    let expanded = expander.expand(declaration);
    let words = Words::new(expanded.words);
    let is_typedef = words.all.contains(&"typedef");
    let is_type = |name: &str| {
        let is_own_type = !is_typedef && expander.source.outline.typedefs.iter().any(|typedef| typedef.name == name);
        is_own_type
            || TYPE_WORDS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit())) && is_built_in_width(name)
    };
    let mut names = Vec::new();
    let mut at = 0;
    while at < words.all.len() {
        let word = words.at(at);
        if is_name(word) && !is_type(word) {
            names.push(word);
        }
        at = match word {
            "=" => words.expression_end(at + 1),
            "[" => words.after(at),
            _ => at + 1,
        };
    }
    expanded.is_exact.then_some(names)
}

/// Whether the digits that `name` ends with, if any, are a vector's. `half1` is a name like any other.
fn is_built_in_width(name: &str) -> bool {
    matches!(name.trim_start_matches(|c: char| !c.is_ascii_digit()), "" | "2" | "3" | "4" | "8" | "16")
}

/// Whether the program has variables of its own that outlast a kernel, as OpenCL C 2.0 allows.
pub fn has_program_variables(source: &Source, live: &LiveArms) -> bool {
    let expander = Expander::new(source, live);
    let is_fixed = |words: &[&str]| {
        let is_constant = |word: &&str| matches!(*word, "constant" | "__constant" | "typedef" | "sampler_t");
        words.iter().any(is_constant) || words.contains(&"const") && !words.contains(&"*")
    };
    let at_file_scope = source.outline.globals.iter().any(|global| {
        let words = expander.expand(global.clone()).words;
        let declarator = words.split(|word| *word == "=").next().unwrap_or_default();
        let is_only_a_type = matches!(declarator, [] | [_] | ["struct" | "union" | "enum", _] | [.., "}"]);
        !is_only_a_type && !declarator.contains(&"(") && !is_fixed(declarator)
    });
    let is_static_variable = |statement: &[Token]| {
        let words: Vec<_> = statement.iter().map(|token| source.word(token)).collect();
        words.contains(&"static")
            && words.iter().any(|word| matches!(*word, "global" | "__global"))
            && !is_fixed(&words)
    };
    let bodies = source.outline.functions.iter().filter_map(|function| function.body.clone());
    let mut statements = bodies.flat_map(|body| source.outline.code[body].split(|token| source.word(token) == ";"));
    at_file_scope || statements.any(is_static_variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "#define SIDE 4\n#define SPEED 2\n#define CALL(...) helper(__VA_ARGS__)\n\
        typedef short cell; typedef char other; enum { DARK, LIGHT }; struct pair { int a; int b; };\n\
        constant float gain = 1.5f, drag = 3; constant cell table[SIDE] = {1}; constant cell rules[2] = {7};\n\
        float helper(float x) { struct pair p = {1, 2}; return p.a * gain; }\n\
        float unused(float x) { return 8; }\n\
        kernel void seed(global cell *out) { *out = CALL(LIGHT, 5) + table[0]; }\n\
        kernel void step(global other *out) {\n#pragma unroll 6\n for (;;) *out += SPEED * rules[0] * unused(9); }";

    fn key_of_seed(text: &str) -> u64 {
        Reach::new(&Source::fixture(text), &[]).key_of("seed")
    }

    #[test]
    fn every_edit_that_can_reach_a_kernel_changes_its_key() {
        for (old, new) in [
            ("SIDE 4", "SIDE 5"),
            ("short", "long"),
            ("DARK, ", "DARK, DIM, "),
            ("int a; int b;", "int b; int a;"),
            ("1.5f", "2.5f"),
            ("{1}", "{2}"),
            ("{1, 2}", "{3, 2}"),
            (", 5)", ", 6)"),
            ("CALL(...)", "CALL (...)"),
            ("#define SPEED", "#pragma OPENCL FP_CONTRACT OFF\n#define SPEED"),
            ("#define SPEED", "#define gain drag\n#define SPEED"),
            ("#define SPEED", "// @options -cl-mad-enable\n#define SPEED"),
            ("float unused", "#undef SIDE\nfloat unused"),
        ] {
            assert!(TEXT.contains(old));
            assert_ne!(key_of_seed(TEXT), key_of_seed(&TEXT.replacen(old, new, 1)), "{old} to {new}");
        }
    }

    #[test]
    fn no_other_edit_does_unless_names_are_pasted() {
        let pasting = TEXT.replace("helper(__VA_ARGS__)", "hel##per(__VA_ARGS__)");
        for (old, new) in [
            ("SPEED 2", "SPEED 3"),
            ("char other", "int other"),
            ("{7}", "{8}"),
            ("return 8", "return 0"),
            ("unroll 6", "unroll 2"),
            ("unused(9)", "1"),
            ("float unused", "constant int more = 1; float unused"),
        ] {
            assert!(TEXT.contains(old));
            assert_eq!(key_of_seed(TEXT), key_of_seed(&TEXT.replacen(old, new, 1)), "{old} to {new}");
            assert_ne!(key_of_seed(&pasting), key_of_seed(&pasting.replacen(old, new, 1)), "{old} to {new}");
        }
    }

    #[test]
    fn only_a_variable_that_kernels_can_change_is_a_program_variable() {
        let has = |text: &str| has_program_variables(&Source::fixture(text), &[]);
        assert!(!has(TEXT) && !has("const sampler_t s = 1; struct node; const float k = 2; float f(void);"));
        assert!(has("global int count;") && has("int seen[4] = {0};") && has("void f(void) { static global int n; }"));
    }
}
