//! Places a driver's finding in the user's file, and explains the classic ones.

use super::log::{Entry, Spot};
use crate::{
    finding::{Code, Finding},
    help,
    plan::types::Type,
    source::{
        Source,
        lex::{self, Kind, Token, splice},
        rewrite::float_literal,
        text::closest,
    },
};

/// Words from GLSL, HLSL and CUDA, and what OpenCL C calls them.
const RENAMED: &[(&str, &str)] = &[
    ("lerp", "mix"),
    ("inversesqrt", "rsqrt"),
    ("__global__", "kernel"),
    ("__shared__", "local"),
    ("__constant__", "constant"),
    ("__device__", "static"),
    ("atomicAdd", "atomic_add"),
    ("sinf", "sin"),
    ("cosf", "cos"),
    ("sqrtf", "sqrt"),
    ("expf", "exp"),
    ("powf", "pow"),
    ("fabsf", "fabs"),
    ("floorf", "floor"),
    ("fminf", "fmin"),
    ("fmaxf", "fmax"),
];
const CUDA_INDICES: &[(&str, &str)] = &[
    ("threadIdx", "get_local_id"),
    ("blockIdx", "get_group_id"),
    ("blockDim", "get_local_size"),
    ("gridDim", "get_num_groups"),
];
/// Words with no one-to-one replacement.
const ADVICE: &[(&[&str], &str)] = &[
    (&["mod"], "This is GLSL. OpenCL C has fmod(x, y), which keeps the sign of x; GLSL's mod is x - y * floor(x / y)."),
    (&["mat2", "mat3", "mat4"], "OpenCL C has no matrices. Keep the rows as vectors, and use dot()."),
    (&["gl_FragCoord", "fragCoord"], "This is GLSL. The pixel is (int2)(get_global_id(0), get_global_id(1))."),
    (
        &["gl_FragColor", "fragColor"],
        "This is GLSL. Take `write_only image2d_t out`, and call write_imagef(out, pixel, colour).",
    ),
    (&["texture", "texture2D"], "This is GLSL. Use read_imagef(image, sampler, position)."),
    (&["saturate"], "Write clamp(x, 0.0f, 1.0f)."),
    (
        &["uniform", "iTime", "iResolution", "iMouse"],
        "Values reach a kernel as its arguments: add `float time`, `float2 resolution` or `float2 mouse`.",
    ),
    (&["reflect"], "This is GLSL. Write v - 2.0f * dot(v, n) * n."),
];

pub fn explain(source: &Source, entry: &Entry) -> Finding {
    let finding =
        Finding { severity: entry.severity, ..Finding::error(Code::Compiler, entry.message.trim_matches('"')) };
    let mentions =
        |name: &str| source.outline.code.iter().find(|token| source.word(token) == name).map_or(0, |token| token.start);
    match &entry.spot {
        Spot::Position(line, column) => match source.offset(*line, *column) {
            Some(offset) => Line::at(source, offset).explain(finding.at(source.place(offset))),
            None => finding.at(source.place(0)),
        },
        Spot::Missing(name) if name.contains("_image") => {
            let sampled = super::lints::sampled_read_write(source, &[]).into_iter().next().and_then(|lint| lint.span);
            finding
                .at(sampled.unwrap_or(source.place(mentions(name))))
                .hint("This driver lacks that call for this kind of image.")
        }
        Spot::Missing(name) => {
            finding.at(source.place(mentions(name))).hint("Define it in this file or in a header that it includes.")
        }
        Spot::Kernel(name) => {
            finding.at(source.place(mentions(name))).hint("Make its local or constant arrays smaller.")
        }
        Spot::Unknown if entry.message.contains("cvta.const") => finding.at(source.place(mentions("constant"))).hint(
            "NVIDIA cannot pass a struct from constant memory by value in a file whose kernels take constant pointers. \
             Pass a pointer to the struct, or make those arguments `global const`.",
        ),
        Spot::Unknown => finding.at(source.place(0)),
    }
}

/// The line of a finding.
struct Line<'a> {
    source: &'a Source,
    tokens: &'a [Token],
    words: Vec<&'a str>,
    offset: usize,
    /// The index of the token that the driver points at.
    at: usize,
}

impl<'a> Line<'a> {
    fn at(source: &'a Source, offset: usize) -> Self {
        let tokens = source.tokens_on_line(offset);
        let at = tokens.partition_point(|token| token.end <= offset);
        Self { source, tokens, words: tokens.iter().map(|token| source.word(token)).collect(), offset, at }
    }

    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// Adds a fix that replaces the tokens `first..=last`.
    fn replace(&self, finding: Finding, first: usize, last: usize, new: String) -> Finding {
        let span = self.tokens[first].start..self.tokens[last].end;
        finding.fix(self.source.place(span.start), &self.source.text[span], new)
    }

    fn explain(&self, finding: Finding) -> Finding {
        let message = finding.message.clone();
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        if says(&["cannot find the header"]) {
            return finding.hint("\"x.h\" is looked for beside this file, then in the -I folders. The built-in library is <kernelpad/…>.");
        }
        if !finding.is_error() && !says(&["implicit declaration"]) {
            return finding;
        }
        let order = std::iter::once(self.at).chain(0..self.words.len());
        if let Some(explained) =
            self.typography(&finding).or_else(|| order.into_iter().find_map(|at| self.habit(&finding, at)))
        {
            return explained;
        }
        if says(&["read_write"]) {
            return finding.hint(super::lints::READ_WRITE_HINT);
        }
        if says(&["called object type"])
            && let Some(name) =
                self.words[..(self.at + 1).min(self.words.len())].iter().rfind(|word| lex::is_name(word))
            && help::entry(name).is_some()
        {
            return finding.hint(format!("A variable called `{name}` hides the built-in function here. Rename it."));
        }
        if says(&["requires cl_khr_fp64"]) {
            return finding.hint("This device has no doubles, like Intel's newer graphics and Apple's. Use float.");
        }
        if says(&["double", "ambiguous", "greater rank"])
            && let Some(explained) = self.doubles(&finding)
        {
            return explained;
        }
        if says(&["expected ';'"]) && self.at == self.tokens.len() {
            return finding.hint("A statement ends with a semicolon.").fix(self.source.place(self.offset), "", ";");
        }
        if says(&["ambiguous", "no matching function"]) {
            let usage = help::entry(self.word(self.at))
                .map_or(String::new(), |entry| format!(" It is {}.", entry.signature.trim()));
            return finding.hint(format!(
                "The arguments' types must agree exactly: write 1.0f for a float, and cast the rest.{usage}"
            ));
        }
        if says(&["undeclared", "unknown type", "implicit declaration", "is undefined"]) {
            let (source, word) = (self.source, self.word(self.at));
            let earlier = source
                .tokens
                .iter()
                .take_while(|token| token.start < self.offset)
                .filter(|token| token.kind == Kind::Name);
            let known = earlier.map(|token| source.word(token)).chain(help::entries().keys().map(String::as_str));
            return match closest(word, known.filter(|known| *known != word && known.len() > 2)) {
                _ if says(&["did you mean"]) || !message.contains(&format!("'{word}'")) && message.contains('\'') => {
                    finding
                }
                Some(near)
                    if help::entry(word).is_none()
                        && source.tokens.iter().filter(|token| source.word(token) == word).count() == 1 =>
                {
                    finding.hint(format!("Did you mean `{near}`?"))
                }
                _ if says(&["type", "function"]) => finding.hint(format!("Define `{word}` above its first use.")),
                _ => finding.hint(format!(
                    "Declare `{word}` before it is used. As an argument of the kernel, kernelpad gives it a value."
                )),
            };
        }
        finding
    }

    /// Characters that slides and word processors put in.
    fn typography(&self, finding: &Finding) -> Option<Finding> {
        let plain = |word: &str| match word {
            "“" | "”" | "„" => Some("\""),
            "‘" | "’" => Some("'"),
            "–" | "—" | "−" => Some("-"),
            "×" => Some("*"),
            "≤" => Some("<="),
            "≥" => Some(">="),
            "\u{a0}" => Some(" "),
            "\u{200b}" | "\u{feff}" => Some(""),
            _ => None,
        };
        let hint = "This line has typographic characters, as slides and word processors write them. Code needs plain quotes, dashes and blanks.";
        self.replace_each(finding.clone().hint(hint), |word| plain(word).map(str::to_owned))
    }

    fn doubles(&self, finding: &Finding) -> Option<Finding> {
        let hint = "A number such as 0.5 is a double, which does not mix with float vectors. Write 0.5f.";
        let is_double = |word: &str| !lex::is_name(word) && float_literal(word).is_some_and(|(_, single)| !single);
        self.replace_each(finding.clone().hint(hint), |word| is_double(word).then(|| format!("{word}f")))
    }

    /// Adds one fix for all the words of the line that `new` has a replacement for.
    fn replace_each(&self, finding: Finding, new: impl Fn(&str) -> Option<String>) -> Option<Finding> {
        let changes: Vec<_> = (0..self.words.len()).filter_map(|at| Some((at, new(self.words[at])?))).collect();
        let (first, last) = (changes.first()?.0, changes.last()?.0);
        let start = self.tokens[first].start;
        let edits =
            changes.into_iter().map(|(at, new)| (self.tokens[at].start - start..self.tokens[at].end - start, new));
        Some(self.replace(
            finding,
            first,
            last,
            splice(&self.source.text[start..self.tokens[last].end], edits.collect()),
        ))
    }

    /// Explains the word at `at`, if it comes from another language.
    fn habit(&self, finding: &Finding, at: usize) -> Option<Finding> {
        let (word, outline) = (*self.words.get(at)?, &self.source.outline);
        let defined = outline.functions.iter().any(|f| f.name == word)
            || outline.macros.iter().any(|m| m.name == word)
            || outline.typedefs.iter().any(|t| t.name == word);
        if defined {
            return None;
        }
        let called = self.word(at + 1) == "(";
        let blamed = at == self.at || finding.message.contains(&format!("'{word}'"));
        let hinted = |hint: String| finding.clone().hint(hint);
        let vector = |word: &str| {
            let spelled = [("vec", "float"), ("ivec", "int"), ("uvec", "uint"), ("make_", "")].into_iter();
            let name = spelled.filter_map(|(from, to)| Some(format!("{to}{}", word.strip_prefix(from)?))).next()?;
            Type::named(&name).map(|_| name)
        };
        if let Some(name) = vector(word).or_else(|| Type::named(word).filter(|_| called && blamed).map(|_| word.into()))
        {
            let hint = format!("OpenCL C calls this type {name}, and makes one with a cast: ({name})(…).");
            let spell = |at: usize, name: String| if self.word(at + 1) == "(" { format!("({name})") } else { name };
            let same =
                (at + 1..self.words.len()).find(|&later| self.words[later] == word && self.word(later + 1) == "(");
            let (last, mut new) = (same.unwrap_or(at), spell(at, name.clone()));
            if last > at {
                new = new + &self.source.text[self.tokens[at].end..self.tokens[last].start] + &spell(last, name);
            }
            return Some(self.replace(hinted(hint), at, last, new));
        }
        if let Some((_, function)) = CUDA_INDICES.iter().find(|(cuda, _)| *cuda == word).filter(|_| blamed) {
            let axis = ["x", "y", "z"].iter().position(|axis| *axis == self.word(at + 2))?;
            let hint =
                format!("This is CUDA. OpenCL C has {function}({axis}); the whole index is get_global_id({axis}).");
            return Some(self.replace(hinted(hint), at, at + 2, format!("{function}({axis})")));
        }
        if !blamed {
            return None;
        }
        if let Some((_, new)) = RENAMED.iter().find(|(old, _)| *old == word) {
            return Some(self.replace(hinted(format!("OpenCL C calls this `{new}`.")), at, at, new.to_string()));
        }
        let partner = lex::partners(&self.words);
        let close = partner.get(at + 1).copied().filter(|&close| called && close > at + 1);
        let arguments = close.map(|close| lex::split(&self.words, &partner, at + 2..close, &[","]).len());
        match (word, arguments, close) {
            ("__syncthreads", ..) => Some(self.replace(
                hinted("This is CUDA's word for a barrier.".into()),
                at,
                close?,
                "barrier(CLK_LOCAL_MEM_FENCE)".into(),
            )),
            ("atan", Some(2), _) => {
                Some(self.replace(hinted("With two arguments, it is atan2.".into()), at, at, "atan2".into()))
            }
            ("abs", ..) => {
                Some(self.replace(hinted("abs is for integers. Floats have fabs.".into()), at, at, "fabs".into()))
            }
            ("fract", Some(1), Some(close)) => {
                let inside = &self.source.text[self.tokens[at + 1].start..self.tokens[close].end];
                let hint = "OpenCL's fract takes a second argument, a pointer for the whole part. GLSL's fract(x) is x - floor(x).";
                Some(self.replace(hinted(hint.into()), at, close, format!("({inside} - floor{inside})")))
            }
            _ => ADVICE.iter().find(|(words, _)| words.contains(&word)).map(|(_, advice)| hinted(advice.to_string())),
        }
    }
}
