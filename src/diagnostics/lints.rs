//! Mistakes that some or all compilers accept, or refuse without saying why.

use crate::{
    finding::{Code, Finding},
    plan::types::{Type, lane_name},
    source::{
        Source,
        lex::{self, Token, is_name},
        outline::{Function, LiveArms},
        usage::Usage,
    },
};
use std::collections::{HashMap, HashSet};

pub const READ_WRITE_HINT: &str = "A read_write image cannot be read through a sampler, and many devices have no read_write images at all. \
     Take two images: read the read_only one, marked `// @previous NAME`, and write the write_only one.";

/// `failed` says that the build failed, which makes some suspicions certain.
pub fn check(source: &Source, live: &LiveArms, failed: bool) -> Vec<Finding> {
    let mut found = sampled_read_write(source, live);
    let functions =
        || source.outline.functions.iter().filter(|function| source.is_live(source.offset_of(function), live));
    for function in functions() {
        found.extend(plain_inline(source, function));
        found.extend(vectors(source, function, live));
    }
    found.extend(repeating_samplers(source, live));
    if failed {
        let defined: HashSet<_> =
            functions().filter(|function| function.body.is_some()).map(|function| &*function.name).collect();
        for declared in functions().filter(|function| !defined.contains(&*function.name)) {
            let offset = source.offset_of(declared);
            if source.tokens.iter().any(|token| token.start != offset && source.word(token) == declared.name) {
                let message = format!("`{}` is declared and called, but never defined", declared.name);
                found.push(
                    Finding::error(Code::Lint, message)
                        .at(source.place(offset))
                        .hint("Give it a body, or include the header that has one."),
                );
            }
        }
    }
    found
}

pub fn sampled_read_write(source: &Source, live: &LiveArms) -> Vec<Finding> {
    if !source.text.contains("read_write") {
        return Vec::new();
    }
    let (code, mut usage) = (&source.outline.code, Usage::new(source, live));
    let mut found = Vec::new();
    for function in &source.outline.functions {
        let qualifiers =
            code[function.head.end..function.close].iter().filter(|token| source.word(token).ends_with("read_write"));
        for argument in
            qualifiers.filter_map(|token| function.arguments.iter().find(|argument| argument.offset > token.start))
        {
            let sampled = usage.summary(&function.name).and_then(|summary| summary.uses.get(&argument.name)?.sampled);
            if let Some(offset) = sampled.filter(|_| source.is_live(argument.offset, live)) {
                let message = format!("`{}` is a read_write image, and is read through a sampler", argument.name);
                found.push(Finding::error(Code::Lint, message).at(source.place(offset)).hint(READ_WRITE_HINT));
            }
        }
    }
    found
}

fn repeating_samplers(source: &Source, live: &LiveArms) -> impl Iterator<Item = Finding> {
    let statements = source.outline.code.split(|token| source.word(token) == ";");
    statements.filter_map(move |tokens| {
        let find = |ending: &str| {
            tokens.iter().find(|token| source.word(token).ends_with(ending) && source.word(token).starts_with("CLK_"))
        };
        let repeat =
            find("_REPEAT").filter(|token| find("COORDS_FALSE").is_some() && source.is_live(token.start, live))?;
        let finding = Finding::warning(
            Code::Lint,
            "OpenCL only repeats normalised coordinates, so what this sampler reads is undefined",
        );
        Some(
            finding
                .at(source.place(repeat.start))
                .hint("Use CLK_NORMALIZED_COORDS_TRUE, or wrap the coordinates yourself."),
        )
    })
}

fn plain_inline(source: &Source, function: &Function) -> Option<Finding> {
    let head = &source.outline.code[function.head.clone()];
    let has = |wanted: &[&str]| head.iter().find(|token| wanted.contains(&source.word(token)));
    let inline =
        has(&["inline"]).filter(|_| has(&["static", "extern", "kernel", "__kernel", "always_inline"]).is_none())?;
    let place = source.place(inline.start);
    Some(
        Finding::warning(Code::Lint, format!("plain `inline` gives `{}` no body of its own", function.name))
            .hint("The build fails wherever the compiler decides not to inline it. Write `static inline`.")
            .fix(place.clone(), "inline", "static inline")
            .at(place),
    )
}

/// Vector literals without their cast, and `[]` on vectors.
fn vectors(source: &Source, function: &Function, live: &LiveArms) -> Vec<Finding> {
    let Some(body) = &function.body else { return Vec::new() };
    let all = &source.outline.code[function.head.end..body.end];
    let tokens: Vec<&Token> = all.iter().filter(|token| source.is_live(token.start, live)).collect();
    let words: Vec<_> = tokens.iter().map(|token| source.word(token)).collect();
    let partner = lex::partners(&words);
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    // The type and lanes of each variable that is a plain vector.
    let mut declared: HashMap<&str, (&str, usize)> = HashMap::new();
    let mut found = Vec::new();
    for at in 1..words.len() {
        let place = || source.place(tokens[at].start);
        if is_name(words[at])
            && (is_name(words[at - 1]) && !matches!(words[at - 1], "return" | "else")
                || words[at - 1] == "*" && word(at + 1) == "=")
        {
            let vector =
                words[at - 1].ends_with(|c: char| c.is_ascii_digit()).then(|| Type::named(words[at - 1])).flatten();
            match vector.filter(|_| word(at + 1) != "[") {
                Some(vector) => declared.insert(words[at], (words[at - 1], vector.fields[0].lanes)),
                None => declared.remove(words[at]),
            };
        } else if words[at] == "["
            && !matches!(word(at.wrapping_sub(2)), "." | "->")
            && let Some(&(_, lanes)) = declared.get(words[at - 1])
        {
            let finding = Finding::warning(
                Code::Lint,
                format!("`{}` is a vector, and only some compilers take [] on one", words[at - 1]),
            )
            .at(place());
            found.push(match word(at + 1).parse().ok().filter(|&lane| lane < lanes && partner[at] == at + 2) {
                Some(lane) => {
                    let new = format!(".{}", lane_name(lane, lanes));
                    finding.hint(format!("Write {}{new}.", words[at - 1])).fix(
                        place(),
                        &source.text[tokens[at].start..tokens[at + 2].end],
                        new,
                    )
                }
                None => finding.hint("Name its lanes as .x, .y, .z and .w, or copy them into an array."),
            });
        } else if words[at] == "("
            && partner[at] > at
            && matches!(words[at - 1], "=" | "+=" | "*=" | "return" | "+" | "-" | "*" | "/" | ",")
        {
            let parts = lex::split(&words, &partner, at + 1..partner[at], &[","]);
            let has_effects =
                words[at..partner[at]].iter().any(|word| matches!(*word, "=" | "+=" | "-=" | "++" | "--"));
            if parts.len() < 2 || has_effects {
                continue;
            }
            let finding =
                Finding::warning(Code::Lint, "without a cast, this is not a vector: only its last value counts")
                    .at(place());
            found.push(
                match declared
                    .get(word(at.wrapping_sub(2)))
                    .filter(|(_, lanes)| *lanes == parts.len() && words[at - 1].ends_with('='))
                {
                    Some((name, _)) => {
                        finding.hint(format!("Write ({name})(…).")).fix(place(), "(", format!("({name})("))
                    }
                    None => finding.hint(format!("Put its type in front, as in (float{})(…).", parts.len())),
                },
            );
        }
    }
    found
}
