//! Whether a kernel may read, and whether it may write, the memory behind each of its arguments.

use super::{
    positions::{self, ArgumentSet, Store},
    words::{Treatment, Words},
};
use crate::source::{
    Source,
    expansion::Expander,
    lex::is_name,
    outline::{Function, LiveArms},
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    rc::Rc,
};

/// How deeply helpers are followed.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    pub may_read: bool,
    pub may_write: bool,
    /// The arguments that may decide which elements are written.
    pub positions_follow: ArgumentSet,
}

impl Access {
    pub const UNKNOWN: Self = Self { may_read: true, may_write: true, positions_follow: ArgumentSet::ALL };
}

/// Examines the functions of one source, each once.
pub struct Accesses<'a> {
    expander: Expander<'a>,
    /// The live definitions. An overloaded function has several.
    functions: HashMap<&'a str, Vec<&'a Function>>,
    /// The members and the types that are arrays. Naming one gives a pointer, with no `&` in sight.
    arrays: HashSet<&'a str>,
    has_array_types: bool,
    known: HashMap<&'a str, Option<Rc<[Access]>>>,
    depth: usize,
}

/// What one mention of a pointer or an image does.
enum Mention<'a> {
    /// With the words that say where it writes, if it may.
    Access {
        may_read: bool,
        written_at: Option<Range<usize>>,
        start: usize,
    },
    /// A new variable points into the same memory.
    Alias(&'a str),
    Unknown,
}

impl<'a> Accesses<'a> {
    pub fn new(source: &'a Source, live: &'a LiveArms) -> Self {
        let outline = &source.outline;
        let mut functions: HashMap<_, Vec<_>> = HashMap::new();
        for function in outline.functions.iter().filter(|function| function.body.is_some()) {
            if source.is_live(source.offset_of(function), live) {
                functions.entry(&*function.name).or_default().push(function);
            }
        }
        let expander = Expander::new(source, live);
        let (mut arrays, mut has_array_types) = (HashSet::new(), false);
        for global in &outline.globals {
            let declaration = expander.expand(global.clone());
            arrays.extend(declaration.words.windows(2).filter(|pair| pair[1] == "[").map(|pair| pair[0]));
            has_array_types |= declaration.words.contains(&"typedef") && declaration.words.last() == Some(&"]");
        }
        Self { expander, functions, arrays, has_array_types, known: HashMap::new(), depth: 0 }
    }

    /// One for each argument of the function. `None` if nothing is certain.
    pub fn of(&mut self, name: &str) -> Option<Rc<[Access]>> {
        let (&name, definitions) = self.functions.get_key_value(name)?;
        let &[function] = &definitions[..] else { return None };
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        // Meanwhile nothing is certain, so that recursion ends.
        self.known.insert(name, None);
        self.depth += 1;
        let accesses = if self.depth > MAX_DEPTH { None } else { self.examine(function) };
        self.depth -= 1;
        self.known.insert(name, accesses.clone());
        accesses
    }

    fn examine(&mut self, function: &'a Function) -> Option<Rc<[Access]>> {
        let Expander { source, live, .. } = self.expander;
        let body = self.expander.expand(function.body.clone()?);
        let live_arguments = function.arguments.iter().filter(|argument| source.is_live(argument.offset, live));
        let names: Vec<_> = live_arguments.map(|argument| &*argument.name).collect();
        let is_beyond_us = |word: &&str| matches!(*word, "asm" | "__asm" | "__asm__" | "goto");
        let is_renamed = names.iter().chain([&&*function.name]).any(|name| self.expander.is_macro(name));
        if !body.is_exact || is_renamed || body.words.iter().any(is_beyond_us) || names.len() > ArgumentSet::CAPACITY {
            return None;
        }
        let words = Words::new(body.words);
        let mut pointers: HashMap<_, _> =
            names.iter().enumerate().map(|(index, &name)| (name, ArgumentSet::only(index))).collect();
        let mut accesses = vec![Access::default(); names.len()];
        let mut stores = Vec::new();
        for at in (0..words.all.len()).filter(|&at| words.is_variable(at)) {
            let Some(&targets) = pointers.get(words.at(at)) else { continue };
            match self.mention(&words, at) {
                Mention::Alias(alias) => *pointers.entry(alias).or_default() |= targets,
                Mention::Unknown => targets.indices().for_each(|index| accesses[index] = Access::UNKNOWN),
                Mention::Access { may_read, written_at, start } => {
                    for index in targets.indices() {
                        accesses[index].may_read |= may_read;
                        accesses[index].may_write |= written_at.is_some();
                    }
                    stores.extend(written_at.map(|position| Store { start, position, targets }));
                }
            }
        }
        // An argument that is never read passes nothing on. To a value, every use is an unknown one.
        let is_read = |&(index, _): &(usize, &&str)| accesses[index].may_read;
        let inputs = names.iter().enumerate().filter(is_read).map(|(index, &name)| (name, ArgumentSet::only(index)));
        for (targets, deciding) in positions::deciding_arguments(&words, inputs.collect(), &pointers, &stores) {
            targets.indices().for_each(|index| accesses[index].positions_follow |= deciding);
        }
        Some(accesses.into())
    }

    fn mention(&mut self, words: &Words<'a>, at: usize) -> Mention<'a> {
        let Some(element) = element_at(words, at) else {
            let end = words.expression_end(at);
            let is_pointer = end == at + 1 || words.at(at + 1) == "+";
            return if is_pointer { self.pointer_use(words, at) } else { Mention::Unknown };
        };
        let operand = words.whole_operand(element);
        let is_array_member = |at: usize| !words.is_variable(at) && self.arrays.contains(words.at(at));
        let may_be_array = self.has_array_types || operand.clone().any(is_array_member);
        match words.treatment(&operand) {
            Treatment::Assigned => Mention::Access { may_read: false, start: operand.start, written_at: Some(operand) },
            Treatment::Read if !may_be_array => Mention::Access { may_read: true, written_at: None, start: at },
            Treatment::Addressed if words.expression_end(operand.end) == operand.end => {
                self.pointer_use(words, operand.start - 1)
            }
            _ => Mention::Unknown,
        }
    }

    /// What becomes of the pointer that the expression from `start` on gives.
    fn pointer_use(&mut self, words: &Words<'a>, start: usize) -> Mention<'a> {
        if words.before(start) == "=" {
            let name = start.wrapping_sub(2);
            let is_declaration =
                is_name(words.at(name)) && words.before(name) == "*" && words.is_plain_name(name.wrapping_sub(2));
            return if is_declaration { Mention::Alias(words.at(name)) } else { Mention::Unknown };
        }
        let Some((name, arguments)) = words.call_around(start) else { return Mention::Unknown };
        let Some(position) = arguments.iter().position(|argument| argument.start == start) else {
            return Mention::Unknown;
        };
        let access = |may_read, written_at| Mention::Access { may_read, written_at, start: name };
        let (function, end) = (words.at(name), words.after(name + 1));
        if self.functions.contains_key(function) {
            let accesses = self.of(function).filter(|accesses| accesses.len() == arguments.len());
            return match accesses.map(|accesses| accesses[position]) {
                None | Some(Access::UNKNOWN) => Mention::Unknown,
                Some(Access { may_read, may_write, .. }) => access(may_read, may_write.then_some(name..end)),
            };
        }
        let is = |prefix| function.starts_with(prefix);
        match (position, &arguments[..]) {
            (0, _) if is("get_image_") => access(false, None),
            (0, _) if is("read_image") => access(true, None),
            (0, [_, pixel, _]) if is("write_image") => access(false, Some(pixel.clone())),
            (1, [_, _]) if is("vload") => access(true, None),
            (2, [_, offset, _]) if is("vstore") => access(false, Some(offset.start..end)),
            _ => Mention::Unknown,
        }
    }
}

/// The words of `p[i]`, `p->x`, `*p` or `*(p + i)`, if the name at `at` stands in one of these.
fn element_at(words: &Words, at: usize) -> Option<Range<usize>> {
    match (words.before(at), words.at(at + 1)) {
        (_, "[" | "->") => Some(at..at + 1),
        (_, "++" | "--") => None,
        ("*", _) => Some(at - 1..at + 1),
        ("(", "+") if words.before(at - 1) == "*" => Some(at - 2..words.after(at - 1)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `body` may do with `p`: letters for read and write, and `t` if `time` may decide where it writes.
    #[track_caller]
    fn check(prelude: &str, body: &str, expected: &str) {
        let source =
            Source::fixture(&format!("{prelude}\nkernel void k(global int *p, float time, int w) {{ {body} }}"));
        let access = Accesses::new(&source, &[]).of("k").map_or(Access::UNKNOWN, |accesses| accesses[0]);
        let flags = [(access.may_read, "r"), (access.may_write, "w"), (access.positions_follow.contains(1), "t")];
        let letters: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, letter)| *letter).collect();
        assert_eq!(letters, expected, "{body}");
    }

    #[test]
    fn plain_reads_and_stores_are_proved() {
        check("", "int x = p[1] & p[2] + *p;", "r");
        check("", "p[i].x = 1; *(p + 2) = 1; (p[3]) = time;", "w");
        check("", "p[i] = p[i - 1];", "rw");
        check("", "global int *row = p + 4 * w; row[1] = time;", "w");
        check("", "vstore4(vload4(0, q) * time, i, p);", "w");
        check("#define AT(i) p[(i) * N]\n#define N 4", "AT(MIN(1, 2)) = 2;", "w");
        check("#define MAX(a, b) (a > b ? a : b)", "x = MAX(MAX(p[0], 1), 2);", "r");
        check("int get(global int *from) { return from[1]; }", "x = get(&p[3]);", "r");
    }

    #[test]
    fn anything_else_may_read_and_write() {
        for body in [
            "p[i] += 1;",
            "(p[i])++;",
            "--p->x;",
            "atomic_inc(p);",
            "x = *(global float *)&p[i];",
            "*p++ = 1;",
            "q = p;",
            "x = (w ? p : q)[0];",
            "sincos(1.0f, &(p[0]));",
            "unknown(p);",
            "f(p[0].many);",
        ] {
            check("struct s { int many[2]; };", body, "rwt");
        }
        check("#define JOIN(a, b) a##b", "x = JOIN(, p)[0]; p[0] = 1;", "rwt");
        check("#define CALL(...) f(__VA_ARGS__)", "CALL(1);", "rwt");
        check("#define A 1\n#undef A\n#define A p[0]++", "A;", "rwt");
        check("global int *same(global int *q) { return q; }", "same(p)[0]++;", "rwt");
        check("typedef int pair[2];", "f(p[0]);", "rwt");
    }

    #[test]
    fn time_is_followed_to_where_a_kernel_writes() {
        check("", "int i = get_global_id(0); if (i >= w) return; float c = sin(time); p[i] = c;", "w");
        check("", "float c = 0; for (int n = 0; n < time; n++) c += n; if (w) { p[0] = c; } else p[1] = c;", "w");
        for body in [
            "p[(int)time] = 1;",
            "int a = time; int b = a + 1; p[b] = 1;",
            "if (time > 1) p[0] = 1;",
            "if (time > 1) x = 1; else p[0] = 1;",
            "if (time > 1) return; p[0] = 1;",
            "int i = 0; if (time) i++; p[i] = 1;",
            "for (int i = 0; i < time; i++) p[i] = 1;",
            "time > 1 && (p[0] = 1);",
            "int i = 0; move(&i, time); p[i] = 1;",
            "int i = 0, *q = &i; *q = time; p[i] = 1;",
            "int at[1]; move(at, time); p[at[0]] = 1;",
            "int i = 0; do { p[i] = 1; i = time; } while (w--);",
            "global int *q = p + (int)time; *q = 1;",
        ] {
            check("", body, "wt");
        }
    }
}
