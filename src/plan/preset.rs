//! Presets, and the settings that they share with `--set`, `--annotate` and the window.

use super::{
    MAX_SIDE,
    number::{Number, Scalar},
    parameter::Parameter,
};
use crate::{
    finding::{Code, Finding, Span},
    paths,
    source::{
        annotation::{Annotation, Note},
        file::{FileReader, SourceFile},
        load::Environment,
        options::Define,
    },
};
use serde::Deserialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};
use toml::{Spanned, Value};

/// The `[annotate]` key of file annotations.
pub const WHOLE_FILE: &str = "*";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    pub kernel: PathBuf,
    pub title: String,
    pub description: String,
    pub settings: Settings,
}

/// Everything that is said about a kernel from outside its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub size: Option<[usize; 2]>,
    /// By name; a struct's fields have dots in theirs.
    pub values: BTreeMap<String, Given>,
    /// Later ones win.
    pub annotate: Vec<Override>,
    pub include_folders: Vec<PathBuf>,
    pub defines: Vec<String>,
    /// Images that would hold bytes by default hold floats, as an EXR file needs.
    pub precise: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub value: Value,
    /// `None` on the command line.
    pub place: Option<Span>,
}

/// Annotations for an argument, a kernel, `kernel.argument` or [`WHOLE_FILE`].
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub target: String,
    pub text: String,
    /// Paths in `text` are relative to its file.
    pub place: Span,
    /// It was made in the window, so no file or command line has it.
    pub from_window: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    kernel: toml::Spanned<String>,
    #[serde(default)]
    title: String,
    #[serde(default)]
    description: String,
    size: Option<Spanned<[usize; 2]>>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    defines: Vec<String>,
    #[serde(default)]
    values: BTreeMap<Spanned<String>, Value>,
    #[serde(default)]
    annotate: BTreeMap<Spanned<String>, Value>,
}

const BACKSLASHES: &str =
    r"In double quotes, a backslash begins an escape. Write a path as 'C:\kernels\k.cl', or with slashes.";

impl Preset {
    pub fn parse(file: &SourceFile, files: &dyn FileReader) -> Result<Self, Finding> {
        let stored: Stored = toml::from_str(&file.text).map_err(|error| {
            let place = file.place(error.span().map_or(0, |span| span.start));
            let line = file.text.lines().nth(place.line - 1).unwrap_or_default();
            let hint = if line.contains(['\u{a0}', '“', '”', '−']) {
                Some("This line has a typographic quote, dash or blank. TOML needs plain ones.".into())
            } else {
                line.contains('\\').then(|| BACKSLASHES.into())
            };
            Finding {
                hint,
                ..Finding::error(Code::Preset, format!("this preset cannot be read: {}", error.message().trim()))
                    .at(place)
            }
        })?;
        if stored.kernel.get_ref().contains(char::is_control) {
            let finding =
                Finding::error(Code::Preset, format!("the kernel's path is read as {:?}", stored.kernel.get_ref()));
            return Err(finding.at(file.place(stored.kernel.span().start)).hint(BACKSLASHES));
        }
        let path = |written: &str| files.resolve(&paths::beside(&file.path, written.replace('\\', "/")));
        let size = stored.size.map(|size| {
            check_size(*size.get_ref())
                .map_err(|why| Finding::error(Code::Preset, why).at(file.place(size.span().start)))
        });
        let mut settings = Settings {
            size: size.transpose()?,
            include_folders: stored.include.iter().map(|folder| path(folder)).collect(),
            defines: stored.defines,
            ..Settings::default()
        };
        for (name, value, place) in entries(stored.values, file) {
            settings.values.insert(name, Given { value, place: Some(place) });
        }
        for (target, value, place) in entries(stored.annotate, file) {
            let Value::String(text) = value else {
                return Err(
                    Finding::error(Code::Preset, format!("the annotations of `{target}` must be one string")).at(place)
                );
            };
            settings.annotate.push(Override { target, text, place, from_window: false });
        }
        Ok(Self {
            kernel: path(stored.kernel.get_ref()),
            title: stored.title,
            description: stored.description,
            settings,
        })
    }
}

/// A table's entries, with inner tables spread out under dotted names.
fn entries(table: BTreeMap<Spanned<String>, Value>, file: &SourceFile) -> Vec<(String, Value, Span)> {
    let located = table.into_iter().map(|(key, value)| (file.place(key.span().start), spread(key.into_inner(), value)));
    located.flat_map(|(place, all)| all.into_iter().map(move |(name, value)| (name, value, place.clone()))).collect()
}

pub(super) fn spread(name: String, value: Value) -> Vec<(String, Value)> {
    match value {
        Value::Table(table) => {
            table.into_iter().flat_map(|(key, value)| spread(format!("{name}.{key}"), value)).collect()
        }
        value => vec![(name, value)],
    }
}

pub fn check_size(size: [usize; 2]) -> Result<[usize; 2], String> {
    match size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        true => Ok(size),
        false => Err(format!("{}x{} is no usable size: each side must be 1 to {MAX_SIDE}", size[0], size[1])),
    }
}

impl Settings {
    /// Lays `other` over these.
    pub fn extend(&mut self, other: &Self) {
        self.size = other.size.or(self.size);
        self.values.extend(other.values.clone());
        self.annotate.extend_from_slice(&other.annotate);
        self.include_folders.extend_from_slice(&other.include_folders);
        self.defines.extend_from_slice(&other.defines);
        self.precise |= other.precise;
    }

    /// The annotations given for `target`, in order.
    pub fn overrides(&self, target: &str) -> Vec<Annotation> {
        self.annotate.iter().filter(|o| o.target == target).flat_map(|o| o.note().annotations).collect()
    }

    pub fn environment(&self) -> Result<Environment, Finding> {
        let define = |text: &String| Define::parse(text).map_err(|why| Finding::error(Code::Setting, why));
        Ok(Environment {
            include_folders: self.include_folders.clone(),
            defines: self.defines.iter().map(define).collect::<Result<_, _>>()?,
            annotations: self.overrides(WHOLE_FILE),
            overrides: self.annotate.iter().flat_map(|entry| entry.note().annotations).collect(),
            live_options: BTreeSet::new(),
        })
    }
}

impl Override {
    /// One that no file has. Its paths are relative to `folder`.
    pub fn typed(target: &str, text: &str, folder: &Path) -> Self {
        let place = Span::start_of(folder.join("--annotate"));
        Self { target: target.into(), text: text.into(), place, from_window: false }
    }

    pub fn note(&self) -> Note {
        Note::parse(&self.text, |_| self.place.clone())
    }
}

impl Given {
    /// The value of `--set NAME=V[,V…]`.
    pub fn typed(text: &str) -> Self {
        if let Ok(value @ Value::Array(_)) = text.parse() {
            return Self { value, place: None };
        }
        let parts = text.trim_matches(['[', ']', '(', ')']).split(',');
        Self { value: Value::Array(parts.map(|part| Value::String(part.trim().into())).collect()), place: None }
    }

    /// `numbers` as a person would write them for `parameter`.
    pub fn of(parameter: &Parameter, numbers: &[Number]) -> Self {
        let choice = |index: i128| {
            let word = parameter.choices().get(usize::try_from(index).ok()?)?;
            let reads_back = Number::parse(word).or_else(|| word_number(word, parameter.choices()));
            (reads_back == Some(Number::Whole(index))).then(|| Value::String(word.clone()))
        };
        let shortest =
            |number: Number| if parameter.scalar == Scalar::F64 { number } else { number.as_short_as_a_float() };
        let value = |&number: &Number| match shortest(number) {
            Number::Whole(index) if let Some(word) = choice(index) => word,
            Number::Whole(whole) => {
                i64::try_from(whole).map_or_else(|_| Value::String(whole.to_string()), Value::Integer)
            }
            Number::Real(real) => Value::Float(real),
        };
        let value = match numbers {
            [only] => value(only),
            _ => Value::Array(numbers.iter().map(value).collect()),
        };
        Self { value, place: None }
    }

    /// An error in the value of `name`.
    pub(super) fn error(&self, name: &str, message: impl std::fmt::Display) -> Finding {
        match &self.place {
            Some(place) => Finding::error(Code::Setting, format!("{name}: {message}")).at(place.clone()),
            None => Finding::error(Code::Setting, format!("--set {name}: {message}")),
        }
    }
}

/// The numbers in a value. A word among `choices` counts as its position.
pub(super) fn numbers(value: &Value, choices: &[String]) -> Result<Vec<Number>, String> {
    Ok(match value {
        Value::Integer(whole) => vec![Number::Whole((*whole).into())],
        Value::Float(real) => vec![Number::Real(*real)],
        Value::Boolean(on) => vec![usize::from(*on).into()],
        Value::String(word) => {
            let expected =
                if choices.is_empty() { "a number".into() } else { format!("one of {}", choices.join(", ")) };
            vec![
                Number::parse(word)
                    .or_else(|| word_number(word, choices))
                    .ok_or(format!("`{word}` is not {expected}"))?,
            ]
        }
        Value::Array(items) => items.iter().map(|item| numbers(item, choices)).collect::<Result<Vec<_>, _>>()?.concat(),
        other => return Err(format!("expected numbers, and found a {}", other.type_str())),
    })
}

/// The number that a choice, `true` or `false` stands for.
pub(super) fn word_number(word: &str, choices: &[String]) -> Option<Number> {
    let is = |name: &str| name.eq_ignore_ascii_case(word);
    let switch = || ["false", "true", "off", "on"].into_iter().position(is).map(|at| at % 2);
    choices.iter().position(|choice| is(choice)).or_else(switch).map(Number::from)
}
