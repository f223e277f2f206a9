//! Variants of a source: the draft, whose float literals live in a buffer, and the one in which
//! only a chosen work-item prints.

use super::{
    Source,
    annotation::Word,
    lex::{self, Kind, Token, is_name, splice},
    outline::Macro,
    proof::reach::{Reach, has_program_variables},
};
use crate::finding::Fix;
use std::{collections::HashSet, ops::Range};

/// The hidden last argument of every function in a draft.
pub const LITERALS: &str = "kp_literals";
/// Drivers compile the exact forms of these anew at each call, which is much of a build's time. A
/// draft calls their `native_` forms, which differ in precision only.
const NATIVE: [&str; 6] = ["sin", "cos", "exp", "exp2", "log", "log2"];
/// The bytes that each literal takes in the buffer.
const SLOT: usize = 8;

/// A source with its float literals lifted out.
#[derive(Clone, Debug)]
pub struct Lifted {
    /// The same for all sources that differ only in those literals.
    pub key: u64,
    /// The buffer that holds them.
    pub literals: Vec<u8>,
    /// The kernels that the draft leaves out, because an earlier build has them.
    pub omitted: Vec<String>,
    edits: Vec<(Range<usize>, String)>,
}

/// A decimal float literal's value and whether it is a `float`, not a `double`.
pub fn float_literal(word: &str) -> Option<(f64, bool)> {
    let digits = word.strip_suffix(['f', 'F']);
    let number = digits.unwrap_or(word);
    let value: f64 = number.parse().ok().filter(|_| number.contains(['.', 'e', 'E']))?;
    Some((value, digits.is_some()))
}

impl Lifted {
    /// `doubles` says whether a literal without a suffix is a `double` on the device.
    pub fn of(source: &Source, doubles: bool) -> Self {
        let doubles = doubles && !source.options.iter().any(|option| option == "-cl-single-precision-constant");
        let outline = &source.outline;
        let mut lifter = Lifter {
            source,
            doubles,
            pasting: pasting_macros(source),
            literals: Vec::new(),
            lifted: Vec::new(),
            fixed: HashSet::new(),
        };
        let directives =
            lex::directives(&source.tokens).filter(|line| line.get(1).is_none_or(|word| source.word(word) != "define"));
        let outside = outline.globals.iter().cloned().chain(outline.functions.iter().map(|f| f.head.start..f.close));
        let pinned = directives.flatten().chain(outside.flat_map(|range| &outline.code[range]));
        lifter.fixed.extend(pinned.map(|token| source.word(token)));
        // A build carries the compiler's values for the macros in annotations.
        lifter.fixed.extend(source.questions.all.iter().flat_map(|question| &question.macros).map(String::as_str));
        for body in outline.functions.iter().filter_map(|function| function.body.clone()) {
            lifter.lift(&outline.code[body]);
        }
        let fixed = reach(source, std::mem::take(&mut lifter.fixed));
        for definition in outline.macros.iter().filter(|m| !fixed.contains(&*m.name)) {
            if !lifter.pasting.contains(&*definition.name)
                && !definition.body.iter().any(|token| source.word(token).ends_with("kernel"))
            {
                lifter.lift(&definition.body);
            }
        }

        let mut edits = lifter.lifted;
        edits.sort_by_key(|(range, _)| range.start);
        let mut pending = edits.iter().peekable();
        let key = source.key_of(source.tokens.iter().filter_map(|token| {
            while pending.next_if(|(range, _)| range.end <= token.start).is_some() {}
            match pending.peek().filter(|(range, _)| range.start <= token.start) {
                Some((range, new)) => (range.start == token.start).then_some((token, &**new)),
                None => Some((token, source.word(token))),
            }
        }));
        lifter.literals.resize(lifter.literals.len().max(SLOT), 0);
        Self { key, literals: lifter.literals, omitted: Vec::new(), edits }
    }

    pub fn without(&self, omitted: Vec<String>) -> Self {
        Self { key: super::key((self.key, &omitted)), omitted, ..self.clone() }
    }

    /// The draft of the source that this was made from.
    pub fn text(&self, source: &Source) -> String {
        let outline = &source.outline;
        let defined = defined(source);
        let mut edits = self.edits.clone();
        for function in outline.functions.iter().filter(|function| defined.contains(&*function.name)) {
            let (open, close) = (outline.code[function.head.end], outline.code[function.close]);
            let declaration = format!("__global const float *restrict {LITERALS}");
            edits.push(match function.arguments.is_empty() {
                true => (open.end..close.start, declaration),
                false => (close.start..close.start, format!(", {declaration}")),
            });
        }
        let only_floats = !source
            .tokens
            .iter()
            .any(|token| source.word(token).starts_with("double") || source.word(token).starts_with("half"));
        for tokens in bodies(source) {
            let costly = |word: &str| only_floats && NATIVE.contains(&word) && !defined.contains(word);
            edits.extend(
                calls(source, tokens, costly)
                    .into_iter()
                    .map(|(name, _)| (tokens[name].start..tokens[name].start, "native_".into())),
            );
            for (name, close) in calls(source, tokens, |word| defined.contains(word)) {
                let comma = if close == name + 2 { "" } else { ", " };
                edits.push((tokens[close].start..tokens[close].start, format!("{comma}{LITERALS}")));
            }
        }
        for span in self.omitted.iter().filter_map(|kernel| Some(source.span_of(source.function(kernel, &[])?))) {
            edits.retain(|(edit, _)| !span.contains(&edit.start));
            edits.push((span, String::new()));
        }
        splice(&source.text, edits)
    }
}

/// The names of the functions that have a body. In a draft, these take the literals.
pub fn defined(source: &Source) -> HashSet<&str> {
    source.outline.functions.iter().filter(|function| function.body.is_some()).map(|function| &*function.name).collect()
}

/// Those of `kernels` that are sure to mean the same in both sources, and that nothing else calls.
pub fn unchanged_kernels<'a>(old: &Source, new: &Source, kernels: impl Iterator<Item = &'a str>) -> Vec<String> {
    let plain = new.outline.arms.iter().all(|arm| arm.known == Some(true));
    if !plain || old.interface_key() != new.interface_key() || has_program_variables(new, &[]) {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|source| Reach::new(source, &[]));
    let is_alone = |name: &str| {
        let text = new.function(name, &[]).map(|function| &new.text[new.span_of(function)]);
        let mentions = new.tokens.iter().filter(|token| new.word(token) == name).count();
        mentions == 1 && text.is_some_and(|text| !text.contains('#'))
    };
    kernels.filter(|name| is_alone(name) && before.key_of(name) == after.key_of(name)).map(String::from).collect()
}

/// The tokens of each function's and each macro's body.
fn bodies(source: &Source) -> impl Iterator<Item = &[Token]> {
    let outline = &source.outline;
    let functions = outline.functions.iter().filter_map(|function| Some(&outline.code[function.body.clone()?]));
    functions.chain(outline.macros.iter().map(|definition| &definition.body[..]))
}

/// The indices of the name and the `)` of each call among `tokens` to a `wanted` function.
fn calls(source: &Source, tokens: &[Token], wanted: impl Fn(&str) -> bool) -> Vec<(usize, usize)> {
    let words: Vec<_> = tokens.iter().map(|token| source.word(token)).collect();
    let partner = lex::partners(&words);
    let opens = (1..words.len()).filter(|&at| words[at] == "(" && partner[at] > at && wanted(words[at - 1]));
    opens.map(|open| (open - 1, partner[open])).collect()
}

/// `names`, and every word in the macros that they lead to.
pub(super) fn reach<'a>(source: &'a Source, mut names: HashSet<&'a str>) -> HashSet<&'a str> {
    let mut waiting: Vec<&Macro> = source.outline.macros.iter().collect();
    loop {
        let reached: Vec<_> = waiting.extract_if(.., |definition| names.contains(&*definition.name)).collect();
        if reached.is_empty() {
            return names;
        }
        names.extend(reached.iter().flat_map(|definition| &definition.body).map(|token| source.word(token)));
    }
}

/// The macros that use `#` or `##`, themselves or through others.
fn pasting_macros(source: &Source) -> HashSet<&str> {
    let mut names = HashSet::from(["#", "##"]);
    loop {
        let pastes =
            |m: &&Macro| !names.contains(&*m.name) && m.body.iter().any(|token| names.contains(source.word(token)));
        let more: Vec<_> = source.outline.macros.iter().filter(pastes).map(|definition| &*definition.name).collect();
        if more.is_empty() {
            return names;
        }
        names.extend(more);
    }
}

struct Lifter<'a> {
    source: &'a Source,
    doubles: bool,
    pasting: HashSet<&'a str>,
    literals: Vec<u8>,
    lifted: Vec<(Range<usize>, String)>,
    /// Words that stand where a constant is needed.
    fixed: HashSet<&'a str>,
}

impl Lifter<'_> {
    fn lift(&mut self, tokens: &[Token]) {
        let source = self.source;
        let words: Vec<_> = tokens.iter().map(|token| source.word(token)).collect();
        let partner = lex::partners(&words);
        let mut at = 0;
        while at < words.len() {
            let before = |steps: usize| at.checked_sub(steps).map_or("(", |index| words[index]);
            let opens = |bracket| words.get(at + 1) == Some(&bracket);
            let needs_constants = match words[at] {
                "constant" | "__constant" | "static" | "case" => {
                    words[at..].iter().position(|word| matches!(*word, ";" | ":")).map(|n| at + n)
                }
                word if self.pasting.contains(word) && opens("(") => Some(partner[at + 1]),
                // The length of an array: two names, then a bracket.
                word if is_name(word)
                    && is_name(before(1))
                    && !matches!(before(1), "return" | "else")
                    && opens("[") =>
                {
                    Some(partner[at + 1])
                }
                _ => None,
            };
            if let Some(end) = needs_constants.filter(|&end| end > at) {
                self.fixed.extend(&words[at..end]);
                at = end;
            } else if let Some((_, single)) = float_literal(words[at]).filter(|_| tokens[at].kind == Kind::Number) {
                // The sign goes along, so that a number can be dragged through zero.
                let operand_before = matches!(before(2), ")" | "]" | "++" | "--")
                    || before(2).ends_with(|c: char| c.is_alphanumeric() || "_.'".contains(c));
                let signed = before(1) == "-" && at > 1 && (!operand_before || before(2) == "return");
                let digits = format!("{}{}", if signed { "-" } else { "" }, words[at].trim_end_matches(['f', 'F']));
                self.store(tokens[at - usize::from(signed)].start..tokens[at].end, &digits, single || !self.doubles);
            }
            at += 1;
        }
    }

    fn store(&mut self, span: Range<usize>, digits: &str, single: bool) {
        let slot = self.literals.len() / SLOT;
        // Parsed in its own type: rounding twice can differ from the compiler's once.
        let (bits, read) = match single {
            true => {
                (digits.parse::<f32>().map_or(0, |value| value.to_bits().into()), format!("({LITERALS}[{}])", 2 * slot))
            }
            false => (
                digits.parse::<f64>().map_or(0, f64::to_bits),
                format!("(((__global const double *){LITERALS})[{slot}])"),
            ),
        };
        self.literals.extend(u64::to_le_bytes(bits));
        self.lifted.push((span, read));
    }
}

/// The text in which `printf` only prints for the work-item at `pixel` of a picture `width` wide.
/// Lines stay where they are.
pub fn focus_printf(source: &Source, [x, y]: [usize; 2], width: usize) -> String {
    let chosen = format!(
        "((get_work_dim() == 1 ? get_global_id(0) == {} : get_global_id(0) == {x} && get_global_id(1) == {y}) ? ",
        y * width + x
    );
    let mut edits = Vec::new();
    for tokens in bodies(source) {
        for (name, close) in calls(source, tokens, |word| word == "printf") {
            edits.push((tokens[name].start..tokens[name].start, chosen.clone()));
            edits.push((tokens[close].end..tokens[close].end, " : 0)".into()));
        }
    }
    splice(&source.text, edits)
}

/// The edit that gives `kernel` this `@local` annotation, if its definition is in sight.
pub fn set_local(source: &Source, kernel: &str, annotation: &str) -> Option<Fix> {
    let function = source.function(kernel, &source.outline.arms_by_text())?;
    for comment in source.comments_above(function) {
        if let Some(old) = comment.note.annotations.iter().find(|old| old.word == Word::Local) {
            let text = &source.text[comment.span.clone()];
            let text = &text[text.to_ascii_lowercase().find("@local")?..];
            let end = old
                .arguments
                .iter()
                .try_fold("@local".len(), |at, argument| Some(at + text[at..].find(argument)? + argument.len()))?;
            return Some(Fix { span: old.place.clone(), old: text[..end].into(), new: annotation.into() });
        }
    }
    let first = &source.outline.code[function.head.start];
    Some(Fix {
        span: source.place(first.start),
        old: source.word(first).into(),
        new: format!("// {annotation}\n{}", source.word(first)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lifted(text: &str) -> Lifted {
        Lifted::of(&Source::fixture(text), true)
    }

    #[test]
    fn only_liftable_literals_leave_the_key_alone() {
        let text = "#define A 1.0f\n#define B 2.0f\n#define F(x) x##f\nconstant float c = B;\n\
                    float f(void) { constant float t[] = {3.0f}; return A * F(4.0) + 5.0f - 6.0; }";
        for (old, new, same) in
            [("1.0f", "1.5f", true), ("5.0f", "-5e3f", true), ("6.0", "7.0", true), ("6.0", "6.0f", false)]
                .into_iter()
                .chain(["2.0", "3.0", "4.0"].map(|old| (old, "9.0", false)))
        {
            assert_eq!(lifted(text).key == lifted(&text.replace(old, new)).key, same, "{old} to {new}");
        }
    }

    #[test]
    fn the_hidden_argument_reaches_helpers() {
        let source = Source::fixture("float f(void) { return -0.5f; }\nkernel void k(global float *o) { *o = f(); }");
        let draft = Lifted::of(&source, true);
        assert_eq!(draft.literals[..4], (-0.5f32).to_le_bytes());
        let text = draft.text(&source);
        assert!(text.contains("f(__global const float *restrict kp_literals) { return (kp_literals[0]); }"), "{text}");
        assert!(text.contains("*o = f(kp_literals);"), "{text}");
    }
}
