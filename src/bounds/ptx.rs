//! Reads as much of PTX as the checks need: functions, statements and variables.

/// A state space. The number is its name in `check.ptx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global = 1,
    Const = 2,
    Shared = 3,
    Local = 4,
    /// Any of the others, as the address says.
    Generic = 5,
}

/// PTX without comments and debug information.
pub struct Text {
    code: String,
    /// From each offset of `code` on, the line of the source. 0 is none.
    lines: Vec<(usize, usize)>,
}

pub struct Module<'a> {
    pub functions: Vec<Function<'a>>,
    /// What follows the last function.
    pub rest: &'a str,
    /// Those outside functions.
    pub variables: Vec<Variable<'a>>,
    /// It has generic addresses of constant memory. The assembler refuses those in some programs.
    pub generic_constants: bool,
}

pub struct Function<'a> {
    /// All since the function before.
    pub before: &'a str,
    /// From the keyword to the name.
    pub head: &'a str,
    pub name: &'a str,
    /// The declaration of each.
    pub parameters: Vec<&'a str>,
    /// Between the parameters and the body.
    pub directives: &'a str,
    /// `None` for a prototype. The last statement is empty.
    pub body: Option<Vec<Statement<'a>>>,
}

pub struct Statement<'a> {
    /// The braces and labels before it.
    pub lead: &'a str,
    /// From the guard on, without the semicolon.
    pub text: &'a str,
    /// The predicate after `@`.
    pub guard: Option<&'a str>,
    /// With its suffixes, as `ld.global.v4.f32`.
    pub opcode: &'a str,
    pub operands: Vec<&'a str>,
    pub line: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    pub bytes: i64,
}

impl Space {
    pub const ALL: [Self; 5] = [Self::Global, Self::Const, Self::Shared, Self::Local, Self::Generic];

    pub fn name(self) -> &'static str {
        ["global", "const", "shared", "local", "generic"][self as usize - 1]
    }

    /// The space that an opcode or a declaration names.
    pub fn of(text: &str) -> Self {
        let named = |word| Self::ALL.into_iter().find(|space| space.name() == word);
        text.split('.').skip(1).find_map(|word| named(word.split([' ', '\t', ':']).next()?)).unwrap_or(Self::Generic)
    }
}

impl Text {
    pub fn clean(ptx: &str) -> Self {
        let ptx = ptx.trim_end_matches('\0');
        let (ptx, files) = ptx.split_at(ptx.find("\t.file").unwrap_or(ptx.len()));
        let own = files.lines().find(|line| line.contains("<kernel>")).and_then(|line| line.split_whitespace().nth(1));
        let mut text = Self { code: String::with_capacity(ptx.len()), lines: Vec::new() };
        for line in ptx.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code)) {
            let mut words = line.split_whitespace();
            match words.next() {
                Some(".loc") => {
                    let number =
                        words.next().filter(|&file| Some(file) == own).and_then(|_| words.next()?.parse().ok());
                    text.lines.push((text.code.len(), number.unwrap_or(0)));
                }
                Some(_) => text.code.extend([line, "\n"]),
                None => {}
            }
        }
        text
    }

    /// `None` if a bracket is not closed.
    pub fn parse(&self) -> Option<Module<'_>> {
        let (code, mut functions, mut at) = (&self.code, Vec::new(), 0);
        let starts_function =
            |at: &usize| [".func", ".entry"].iter().any(|keyword| first_word(&code[*at..]) == *keyword);
        while let Some(start) = code[at..].match_indices('.').map(|(dot, _)| at + dot).find(starts_function) {
            let end = start + code[start..].find(['{', ';'])?;
            let (signature, directives) = code[start..end].rsplit_once(')')?;
            let (head, parameters) = signature.rsplit_once('(')?;
            let close = if code[end..].starts_with('{') { end + closing(&code[end..])? } else { end };
            functions.push(Function {
                before: &code[at..start],
                head,
                name: head.trim_end().rsplit([' ', '\t', ')']).next()?,
                parameters: operands(parameters),
                directives,
                body: (close > end).then(|| self.statements(end + 1, close)),
            });
            at = close + 1;
        }
        let variables =
            functions.iter().flat_map(|function| function.before.lines()).filter_map(Variable::declared).collect();
        Some(Module { functions, rest: &code[at..], variables, generic_constants: code.contains("cvta.const") })
    }

    fn statements(&self, mut at: usize, end: usize) -> Vec<Statement<'_>> {
        let body = &self.code[at..end];
        // A function of the driver's library has no lines, and must not inherit the last one's.
        let lines = &self.lines[self.lines.partition_point(|&(from, _)| from < at)..];
        let statement = |piece| {
            let (lead, text) = split_lead(piece);
            let known = lines.partition_point(|&(from, _)| from <= at + lead.len());
            at += piece.len() + 1;
            let guard = text.strip_prefix('@').map(|guarded| guarded.split_whitespace().next().unwrap_or_default());
            let instruction = text[guard.map_or(0, |guard| 1 + guard.len())..].trim_start();
            let opcode = first_word(instruction);
            let line = lines[..known].last().map_or(0, |&(_, line)| line);
            Statement { lead, text, guard, opcode, operands: operands(&instruction[opcode.len()..]), line }
        };
        body.split(';').map(statement).collect()
    }
}

impl<'a> Function<'a> {
    pub fn is_kernel(&self) -> bool {
        self.head.starts_with(".entry")
    }

    pub fn statements(&self) -> &[Statement<'a>] {
        self.body.as_deref().unwrap_or_default()
    }
}

impl<'a> Statement<'a> {
    /// The opcode without its suffixes.
    pub fn verb(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    pub fn has(&self, suffix: &str) -> bool {
        self.opcode.split('.').any(|word| word == suffix)
    }

    /// What stands in square brackets.
    pub fn bracketed(&self) -> Option<&'a str> {
        self.operands.iter().find_map(|operand| operand.strip_prefix('[')?.strip_suffix(']'))
    }

    /// The register or name in square brackets, and the number that is added to it.
    pub fn address(&self) -> Option<(&'a str, i64)> {
        let inside = self.bracketed()?;
        let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
        Some((base.trim(), offset.trim().parse().ok()?))
    }

    /// The function that it calls.
    pub fn callee(&self) -> Option<&'a str> {
        self.operands.iter().copied().find(|operand| self.verb() == "call" && !operand.starts_with('('))
    }
}

impl<'a> Variable<'a> {
    /// Reads `.shared .align 4 .b8 tile[256]`. Samplers and images have no size, and are no variables.
    pub fn declared(declaration: &'a str) -> Option<Self> {
        let declaration = declaration.split(['=', ';']).next()?.trim();
        let (kind, last) = declaration.rsplit_once([' ', '\t']).filter(|_| declaration.starts_with('.'))?;
        let mut parts = last.split(['[', ']']).filter(|part| !part.is_empty());
        let name = parts.next()?;
        let bytes = parts.try_fold(bytes_of(kind)?, |bytes, count| bytes.checked_mul(count.parse().ok()?))?;
        Some(Self { name, space: Space::of(kind), bytes })
    }
}

/// The size of the type that an opcode or a declaration names, with all its lanes.
pub fn bytes_of(text: &str) -> Option<i64> {
    let number = |letters: &[char]| {
        text.split('.').find_map(|word| word.trim().strip_prefix(letters)?.split(':').next()?.parse::<i64>().ok())
    };
    number(&['b', 's', 'u', 'f'])?.checked_mul(number(&['v']).unwrap_or(1)).map(|bits| bits / 8)
}

/// Splits at the commas that no bracket encloses.
pub fn operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        letter == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| letter.is_whitespace() || "([{".contains(letter)).next().unwrap_or_default()
}

/// Where the brace that `text` begins with closes.
fn closing(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// Splits the braces and labels off a statement.
fn split_lead(piece: &str) -> (&str, &str) {
    let mut rest = piece;
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || "{}".contains(letter));
        let unnamed = rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_$".contains(letter));
        match unnamed.strip_prefix(':') {
            Some(after) => rest = after,
            None => return piece.split_at(piece.len() - rest.len()),
        }
    }
}
