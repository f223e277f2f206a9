//! What a kernel and its helpers do with their arguments. It only feeds guesses, which users see
//! and can override, so it reads words and does not parse C. What may be skipped is for [`proof`](super::proof) to say.

use super::{
    Source,
    expansion::{Expanded, Expander},
    lex::{self, is_name},
    outline::LiveArms,
};
use std::{collections::HashMap, ops::Range, rc::Rc};

/// How deeply helpers are followed.
const MAX_DEPTH: usize = 32;

/// What is done with one pointer or image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Use {
    pub read: bool,
    /// Written without atomics.
    pub written: bool,
    pub atomic: bool,
    /// Reached past its first element.
    pub indexed: bool,
    /// Indexed in steps of 2, 3 or 4.
    pub stride: Option<usize>,
    /// The last call of `read_image…` or `write_image…` on it: its suffix and offset.
    pub image_call: Option<(Suffix, usize)>,
    /// The offset of a call that reads it through a sampler.
    pub sampled: Option<usize>,
}

/// The suffix of an image function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    F,
    I,
    Ui,
}

impl Use {
    pub fn merge(&mut self, other: Self) {
        self.read |= other.read;
        self.written |= other.written;
        self.atomic |= other.atomic;
        self.indexed |= other.indexed;
        self.stride = self.stride.or(other.stride);
        self.image_call = self.image_call.or(other.image_call);
        self.sampled = self.sampled.or(other.sampled);
    }

    pub fn changes(&self) -> bool {
        self.written || self.atomic
    }
}

/// What a function does, its helpers included.
#[derive(Debug, Default)]
pub struct Summary {
    /// The highest dimension that it asks about, from 0.
    pub dimension: usize,
    /// It uses work-group functions.
    pub grouped: bool,
    pub uses: HashMap<String, Use>,
    arguments: Vec<String>,
}

/// Summarises the functions of one source, each once.
pub struct Usage<'a> {
    expander: Expander<'a>,
    summaries: HashMap<&'a str, Option<Rc<Summary>>>,
    depth: usize,
}

impl<'a> Usage<'a> {
    pub fn new(source: &'a Source, live: &'a LiveArms) -> Self {
        let summaries = source.outline.functions.iter().map(|f| (&*f.name, None)).collect();
        Self { expander: Expander::new(source, live), summaries, depth: 0 }
    }

    /// `None` where the definition is not in sight, as when a macro writes it.
    pub fn summary(&mut self, name: &str) -> Option<Rc<Summary>> {
        let (&name, known) = self.summaries.get_key_value(name)?;
        if known.is_some() || self.depth > MAX_DEPTH {
            return known.clone();
        }
        let Expander { source, live, .. } = self.expander;
        let function = source.function(name, live)?;
        // An empty summary stands in meanwhile, so that recursion ends.
        self.summaries.insert(name, Some(Rc::default()));
        let Expanded { words, offsets, .. } = self.expander.expand(function.body.clone()?);
        let arguments = function.arguments.iter().filter(|a| source.is_live(a.offset, live));
        self.depth += 1;
        let summary = Body::new(words, offsets).summarise(arguments.map(|a| &*a.name).collect(), self);
        self.depth -= 1;
        let summary = Some(Rc::new(summary));
        self.summaries.insert(name, summary.clone());
        summary
    }
}

/// The words of one function's body.
struct Body<'a> {
    words: Vec<&'a str>,
    offsets: Vec<usize>,
    partner: Vec<usize>,
    /// What each variable is first set to.
    values: HashMap<&'a str, Range<usize>>,
}

impl<'a> Body<'a> {
    fn new(words: Vec<&'a str>, offsets: Vec<usize>) -> Self {
        let mut body = Self { partner: lex::partners(&words), words, offsets, values: HashMap::new() };
        for at in 1..body.words.len() {
            if body.words[at] == "=" && is_name(body.words[at - 1]) {
                let value = at + 1..body.expression_end(at + 1);
                body.values.entry(body.words[at - 1]).or_insert(value);
            }
        }
        body
    }

    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    fn before(&self, at: usize) -> &'a str {
        self.word(at.wrapping_sub(1))
    }

    fn expression_end(&self, mut at: usize) -> usize {
        while at < self.words.len() && !matches!(self.words[at], "," | ";" | ")" | "]" | "}") {
            at = self.partner[at].max(at) + 1;
        }
        at
    }

    fn summarise(&self, arguments: Vec<&'a str>, usage: &mut Usage) -> Summary {
        let mut summary =
            Summary { arguments: arguments.iter().map(|a| a.to_string()).collect(), ..Summary::default() };
        // Each argument, and each pointer made from one, leads to the argument.
        let mut roots: HashMap<&str, &str> = arguments.iter().map(|&a| (a, a)).collect();
        for (at, &word) in self.words.iter().enumerate().filter(|(_, word)| is_name(word)) {
            if let Some(&root) = roots.get(word).filter(|_| !matches!(self.before(at), "." | "->")) {
                let (found, alias) = self.classify(at, usage);
                summary.uses.entry(root.into()).or_default().merge(found);
                if let Some(alias) = alias {
                    roots.entry(alias).or_insert(root);
                }
            } else if self.word(at + 1) != "(" {
                continue;
            } else if let Some(helper) = usage.summary(word) {
                summary.dimension = summary.dimension.max(helper.dimension);
                summary.grouped |= helper.grouped;
            } else if ["get_global_", "get_local_", "get_group_id", "get_num_groups"]
                .iter()
                .any(|p| word.starts_with(p))
            {
                let asked = self.word(at + 2).trim_end_matches(['u', 'U']).parse().unwrap_or(0);
                summary.dimension = summary.dimension.max(asked).min(2);
                summary.grouped |= !word.starts_with("get_global_");
            }
        }
        summary
    }

    /// What the mention of an argument at `at` does, and the pointer that it is copied to.
    fn classify(&self, at: usize, usage: &mut Usage) -> (Use, Option<&'a str>) {
        let moved = matches!(self.before(at), "++" | "--" | "+") && !matches!(self.word(at + 1), "->" | "[");
        let mut found = Use { indexed: moved, ..Use::default() };
        let (mut start, mut next) = (at, at + 1);
        let (mut dereferenced, mut inside) = (self.before(at) == "*", false);
        loop {
            match self.word(next) {
                "[" if self.partner[next] > next => {
                    let index = next + 1..self.partner[next];
                    // A star before the name may be a product, so only an earlier index or field counts.
                    if !inside {
                        found.indexed |= self.words[index.clone()] != ["0"];
                        found.stride = found.stride.or(self.stride(index.clone(), 0));
                    }
                    (dereferenced, inside, next) = (true, true, index.end + 1);
                }
                "." | "->" => (dereferenced, inside, next) = (true, true, next + 2),
                "+" | "-" | "+=" if !dereferenced => {
                    let end = self.expression_end(next + 1);
                    (found.indexed, found.stride) = (true, self.stride(next + 1..end, 0));
                    next = end;
                }
                "++" | "--" if next == at + 1 => (found.indexed, next) = (true, next + 1),
                ")" if self.partner[next] < next && !is_name(self.before(self.partner[next])) => {
                    start = self.partner[next];
                    dereferenced |= self.before(start) == "*";
                    next += 1;
                }
                _ => break,
            }
        }
        if dereferenced && !self.takes_address(start) {
            let operator = self.word(next);
            let updates = matches!(operator, "++" | "--") || matches!(self.before(start), "++" | "--");
            let compound =
                operator.len() > 1 && operator.ends_with('=') && !matches!(operator, "==" | "!=" | "<=" | ">=");
            found.written = operator == "=" || compound || updates;
            found.read = operator != "=";
            return (found, None);
        }
        let alias = self.follow(start, &mut found, usage);
        (found, alias)
    }

    /// Whether a unary `&` stands before `at`.
    fn takes_address(&self, at: usize) -> bool {
        let cast = self.before(at.wrapping_sub(1)) == ")" && self.before(at.wrapping_sub(2)) == "*";
        self.before(at) == "&" && (cast || matches!(self.before(at - 1), "(" | "," | "="))
    }

    /// Follows a pointer outwards from `at`, to the call that takes it or the variable that keeps it.
    fn follow(&self, mut at: usize, found: &mut Use, usage: &mut Usage) -> Option<&'a str> {
        let mut position = 0;
        while at > 0 {
            at -= 1;
            match self.words[at] {
                ")" | "]" => at = self.partner[at].min(at),
                "," => position += 1,
                "=" if position == 0 => return Some(self.before(at)).filter(|name| is_name(name)),
                "(" if is_name(self.before(at)) => {
                    found.merge(self.call(at - 1, position, usage));
                    break;
                }
                ";" | "{" | "}" | "[" => break,
                _ => {}
            }
        }
        None
    }

    /// What the function named at `name` does with its argument at `position`.
    fn call(&self, name: usize, position: usize, usage: &mut Usage) -> Use {
        let function = self.words[name];
        if let Some(helper) = usage.summary(function) {
            return helper.arguments.get(position).and_then(|a| helper.uses.get(a)).copied().unwrap_or_default();
        }
        let mut found = Use::default();
        let arguments = lex::split(&self.words, &self.partner, name + 2..self.partner[name + 1], &[","]);
        let image = function.strip_prefix("read_image").or(function.strip_prefix("write_image"));
        if let Some(suffix) = image.filter(|_| position == 0) {
            let suffix = if suffix == "ui" {
                Suffix::Ui
            } else if suffix == "i" {
                Suffix::I
            } else {
                Suffix::F
            };
            found.image_call = Some((suffix, self.offsets[name]));
            found.written = function.starts_with("write");
            found.read = !found.written;
            found.sampled = (found.read && arguments.len() == 3).then_some(self.offsets[name]);
        } else if function.starts_with("atom") && position == 0 {
            (found.atomic, found.read) = (true, true);
        } else if (function.starts_with("vstore") || function.starts_with("vload")) && position + 1 == arguments.len() {
            (found.indexed, found.written) = (true, function.starts_with("vstore"));
            found.read = !found.written;
            let lanes = function.trim_start_matches(|c: char| !c.is_ascii_digit());
            found.stride = lanes.parse().ok().filter(|lanes| (2..=4).contains(lanes));
        } else if function.starts_with("async_work_group") && position < 2 {
            (found.indexed, found.written, found.read) = (true, position == 0, position == 1);
        }
        found
    }

    /// The step of an index such as `3 * i + 1`.
    fn stride(&self, index: Range<usize>, depth: usize) -> Option<usize> {
        if depth > 4 {
            return None;
        }
        let mut stride = None;
        for term in lex::split(&self.words, &self.partner, index, &["+", "-"]) {
            let factors = lex::split(&self.words, &self.partner, term.clone(), &["*"]);
            let step = match &factors[..] {
                _ if self.words[term.clone()].ends_with(&["<<", "2"]) => Some(4),
                [only] => {
                    let inner = self.inner(only.clone());
                    let step = inner.clone().and_then(|inner| self.stride(inner, depth + 1));
                    if step.is_none() && inner.is_some_and(|inner| self.words[inner].contains(&"get_global_id")) {
                        return None;
                    }
                    step
                }
                _ => factors.into_iter().find_map(|f| self.constant(f, 0).filter(|step| (2..=4).contains(step))),
            };
            stride = stride.max(step);
        }
        stride
    }

    /// What a variable is set to, or what parentheses hold.
    fn inner(&self, range: Range<usize>) -> Option<Range<usize>> {
        match self.words[range.clone()] {
            [name] => self.values.get(name).cloned(),
            ["(", .., ")"] if self.partner[range.start] == range.end - 1 => Some(range.start + 1..range.end - 1),
            _ => None,
        }
    }

    fn constant(&self, range: Range<usize>, depth: usize) -> Option<usize> {
        match self.words[range.clone()] {
            [word] if !is_name(word) => word.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok(),
            _ if depth < 3 => self.constant(self.inner(range)?, depth + 1),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `body` does with `p`, as letters for read, written, atomic and the stride.
    fn check(prelude: &str, body: &str, expected: &str) {
        let source = Source::fixture(&format!("{prelude}\nkernel void k(global uchar *p, int w) {{ {body} }}"));
        let found = Usage::new(&source, &[]).summary("k").expect("the kernel").uses["p"];
        let flags = [(found.read, "r"), (found.written, "w"), (found.atomic, "a")];
        let letters: String = flags.iter().filter(|(set, _)| *set).map(|(_, letter)| *letter).collect();
        assert_eq!(letters + &found.stride.map(|s| s.to_string()).unwrap_or_default(), expected, "{body}");
    }

    #[test]
    fn follows_writes_through_aliases_helpers_and_macros() {
        check("", "p[i] = 1;", "w");
        check("", "if (a) *p += 1;", "rw");
        check("", "x = 1 & p[i];", "r");
        check("", "x = a * p[3 * i];", "r3");
        check("", "x = a * (p)[3 * i];", "r3");
        check("", "*(p + i) = 1;", "w");
        check("", "((global uint *)p)[i] = 1;", "w");
        check("", "atomic_inc(&p[i]);", "ra");
        check("", "global uchar *q = p + 4 * i; q[1] = 2;", "w4");
        check("", "int at = (y * w + x) * 3; p[at + 1] = 0;", "w3");
        check("", "int x = get_global_id(0); p[y * 4 * w + x] = 0;", "w");
        check("void put(int i, global uchar *to) { vstore3(c, i, to); }", "put(1, p);", "w3");
        check("#define AT(i) p[(i) * N]\n#define N 4", "AT(1) = 2;", "w4");
    }
}
