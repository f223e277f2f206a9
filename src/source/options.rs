//! What `@options` and `-D` may say.
//!
//! A driver hands its options to a whole compiler, some of whose switches write files or load
//! plug-ins. So a driver only sees the ones listed here. Macros and header folders never reach it:
//! they shape the text.

use super::{
    annotation::Annotation,
    lex::{self, Kind},
    text::closest,
};
use crate::finding::Finding;
use regex::Regex;
use std::{ops::Range, path::PathBuf, sync::LazyLock};

/// The options that take no value.
const SWITCHES: &[&str] = &[
    // The specification and its extensions.
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-g",
    "-w",
    "-Werror",
    // NVIDIA.
    "-cl-nv-verbose",
    "-nv-line-info",
    // AMD.
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-O4",
    "-O5",
    "-mcumode",
    "-mno-cumode",
    "-mno-wavefrontsize64",
    "-mwavefrontsize64",
    // Intel.
    "-cl-intel-128-GRF-per-thread",
    "-cl-intel-256-GRF-per-thread",
    "-cl-intel-enable-auto-large-GRF-mode",
    "-cl-intel-greater-than-4GB-buffer-required",
    "-cl-intel-no-prera-scheduling",
    // Arm.
    "-cl-arm-non-uniform-work-group-size",
    // Apple.
    "-cl-auto-vectorize-disable",
    "-cl-auto-vectorize-enable",
];

static WITH_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"-cl-std=(?i:cl|clc\+\+)[0-9.]{0,4}",
        r"-cl-nv-(?:maxrregcount|opt-level)=[0-9]{1,4}",
        r"-cl-nv-cstd=CL[0-9]\.[0-9]",
    ];
    Regex::new(&format!("^(?:{})$", shapes.join("|"))).expect("a valid pattern")
});

static MACRO_HEAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<name>[A-Za-z_$][A-Za-z0-9_$]*)(?:\([A-Za-z0-9_$,. ]*\))?$").expect("a valid pattern")
});

/// All that a file's `@options` say.
#[derive(Debug, Default, PartialEq)]
pub struct Options {
    /// For the driver.
    pub switches: Vec<String>,
    pub defines: Vec<Define>,
    pub folders: Vec<PathBuf>,
}

/// A macro from outside the text, as lines that do nothing but define it.
#[derive(Clone, Debug, PartialEq)]
pub struct Define {
    pub lines: String,
}

impl Define {
    /// Reads `NAME`, `NAME=VALUE` or `NAME(ARGUMENTS)=VALUE`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (head, value) = text.split_once('=').unwrap_or((text, "1"));
        let head = head.trim();
        let name = &MACRO_HEAD.captures(head).ok_or_else(|| format!("{head:?} is no name for a macro"))?["name"];
        let value = value.replace(|c: char| c.is_control() && c != '\t', " ");
        // A comment in it would be read for annotations, or run on into the file.
        let comments = lex::lex(&value).into_iter().filter(|token| token.kind == Kind::Comment);
        let value = lex::splice(&value, comments.map(|comment| (comment.start..comment.end, " ".into())).collect());
        // The blank line ends a value that ends in a backslash.
        Ok(Self { lines: format!("#undef {name}\n#define {head} {value}\n") })
    }

    fn removing(name: &str) -> Result<Self, String> {
        let plain = MACRO_HEAD.captures(name).is_some_and(|parts| &parts["name"] == name);
        plain
            .then(|| Self { lines: format!("#undef {name}") })
            .ok_or_else(|| format!("{name:?} is no name for a macro"))
    }
}

impl Options {
    pub fn add(&mut self, annotation: &Annotation) -> Result<(), Finding> {
        for (_, option) in split(&annotation.arguments) {
            let refuse = |why| annotation.error(why).hint("Write -DNAME, -DNAME=VALUE or -DNAME=\"A VALUE\".");
            if let Some(folder) = option.strip_prefix("-I") {
                self.folders.push(annotation.path(folder));
            } else if let Some(definition) = option.strip_prefix("-D") {
                self.defines.push(Define::parse(definition).map_err(refuse)?);
            } else if let Some(name) = option.strip_prefix("-U") {
                self.defines.push(Define::removing(name).map_err(refuse)?);
            } else if SWITCHES.contains(&&*option) || WITH_VALUE.is_match(&option) {
                self.switches.push(option);
            } else {
                return Err(unknown(annotation, &option));
            }
        }
        Ok(())
    }
}

fn unknown(annotation: &Annotation, option: &str) -> Finding {
    let hint = match closest(option, SWITCHES.iter().copied()).filter(|_| option.len() > 4) {
        Some(near) => format!("Did you mean {near}?"),
        None if !option.starts_with('-') => "Two blanks set a description apart from the options.".into(),
        None => "A compiler's other options can write files, so only these are passed on: -D, -U, -I, those of the \
                 OpenCL specification, and the vendors' that the kernel format lists."
            .into(),
    };
    annotation.error(format!("`{}` is not an option that kernelpad knows", option.escape_debug())).hint(hint)
}

/// Each option as one word, with the arguments that it is made of: `-I lib` and `-DSUM="1 + 2"` are several.
pub fn split(arguments: &[String]) -> Vec<(Range<usize>, String)> {
    let (mut options, mut next) = (Vec::new(), 0);
    while let Some(mut option) = arguments.get(next).cloned() {
        let first = next;
        next += 1;
        if matches!(&*option, "-D" | "-U" | "-I") && next < arguments.len() {
            option += &arguments[next];
            next += 1;
        }
        let value_at = if option.starts_with("-I") { Some(2) } else { option.find('=').map(|at| at + 1) };
        if let Some(at) = value_at.filter(|&at| option[at..].starts_with('"')) {
            let closes = |word: &str| word.ends_with('"') && !word.ends_with("\\\"");
            if !closes(&option[at + 1..])
                && let Some(more) = arguments[next..].iter().position(|word| closes(word))
            {
                option = format!("{option} {}", arguments[next..=next + more].join(" "));
                next += more + 1;
            }
            if closes(&option[at + 1..]) {
                option.pop();
                option.remove(at);
            }
        }
        options.push((first..next, option.replace("\\\"", "\"")));
    }
    options
}

#[cfg(test)]
mod tests {
    use crate::source::Source;

    #[test]
    fn macros_become_text_and_only_switches_reach_the_driver() {
        let source = Source::fixture(r#"// @options -D A -DB="1 + 2" -cl-std=CL2.0 -DC=\"c\" -UD -I"my lib" -w"#);
        assert_eq!(source.options, ["-cl-std=CL2.0", "-w"]);
        for line in ["#define A 1\n", "#define B 1 + 2\n", "#define C \"c\"\n", "#undef D\n"] {
            assert!(source.text.contains(line), "{line} is missing from {}", source.text);
        }
    }

    #[test]
    fn bounds_checks_stay_until_the_compiler_has_taken_the_arm_that_drops_them() {
        assert!(Source::fixture("// @unchecked").unchecked);
        let conditional = Source::fixture("#ifdef FAST\n// @unchecked\n#endif");
        assert!(!conditional.unchecked && conditional.conditional_options.len() == 1);
    }
}
