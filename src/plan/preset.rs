//! Presets, and the settings that they share with `--set`, `--annotate` and the window.

use super::{MAX_SIDE, number::Number};
use crate::{
    diagnostics::Diagnostic,
    source::{
        Environment, Place, SourceFile,
        annotation::{Annotation, Note, Word, overlay},
        files,
    },
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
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
    pub place: Option<Place>,
}

/// Annotations for an argument, a kernel, `kernel.argument` or [`WHOLE_FILE`].
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub target: String,
    pub text: String,
    /// Paths in `text` are relative to its file.
    pub place: Place,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stored<Key: Ord> {
    kernel: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    description: String,
    size: Option<Spanned<[usize; 2]>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    include: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    defines: Vec<String>,
    #[serde(default = "BTreeMap::new", skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<Key, Value>,
    #[serde(default = "BTreeMap::new", skip_serializing_if = "BTreeMap::is_empty")]
    annotate: BTreeMap<Key, Value>,
}

impl Preset {
    pub fn parse(file: &SourceFile) -> Result<Self, Diagnostic> {
        let stored: Stored<Spanned<String>> = toml::from_str(&file.text).map_err(|error| {
            let place = file.place(error.span().map_or(0, |span| span.start));
            let typographic =
                file.text.lines().nth(place.line - 1).is_some_and(|line| line.contains(['\u{a0}', '“', '”', '−']));
            let hint =
                typographic.then(|| "This line has a typographic quote, dash or blank. TOML needs plain ones.".into());
            Diagnostic {
                hint,
                ..Diagnostic::error(format!("this preset cannot be read: {}", error.message().trim())).at(place)
            }
        })?;
        let path = |written: &str| files::beside(&file.path, written.replace('\\', "/"));
        let size = stored.size.map(|size| {
            check_size(*size.get_ref()).map_err(|why| Diagnostic::error(why).at(file.place(size.span().start)))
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
                return Err(Diagnostic::error(format!("the annotations of `{target}` must be one string")).at(place));
            };
            settings.annotate.push(Override { target, text, place });
        }
        Ok(Self { kernel: path(&stored.kernel), title: stored.title, description: stored.description, settings })
    }

    /// The text of this preset, for a file at `path`.
    pub fn to_toml(&self, path: &Path) -> Result<String, toml::ser::Error> {
        let folder = path.parent().unwrap_or(path);
        let relative = |target: &Path| {
            let near = pathdiff::diff_paths(target, folder).unwrap_or_else(|| target.into());
            near.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        };
        let settings = &self.settings;
        let annotate = settings.annotate.iter().filter_map(|Override { target, .. }| {
            let mut all = settings.overrides(target);
            for load in all.iter_mut().filter(|annotation| annotation.word == Word::Load) {
                load.arguments[0] = relative(&load.path(&load.arguments[0]));
            }
            let removals = all.iter().filter(|annotation| annotation.word == Word::No).cloned();
            let kept: Vec<_> = removals.chain(overlay(Vec::new(), &all)).map(|a| a.to_string()).collect();
            (!kept.is_empty()).then(|| (target.clone(), Value::String(kept.join(" "))))
        });
        toml::to_string(&Stored {
            kernel: relative(&self.kernel),
            title: self.title.clone(),
            description: self.description.clone(),
            size: settings.size.map(|size| Spanned::new(0..0, size)),
            include: settings.include_folders.iter().map(|folder| relative(folder)).collect(),
            defines: settings.defines.clone(),
            values: settings.values.iter().map(|(name, given)| (name.clone(), given.value.clone())).collect(),
            annotate: annotate.collect(),
        })
    }
}

/// A table's entries, with inner tables spread out under dotted names.
fn entries(table: BTreeMap<Spanned<String>, Value>, file: &SourceFile) -> Vec<(String, Value, Place)> {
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

    pub fn environment(&self) -> Environment {
        Environment {
            include_folders: self.include_folders.clone(),
            defines: self.defines.clone(),
            annotations: self.overrides(WHOLE_FILE),
        }
    }
}

impl Override {
    /// One given on the command line or in the window. Its paths are relative to the working folder.
    pub fn typed(target: &str, text: &str) -> Self {
        let place = Place { file: files::absolute(Path::new("--annotate")), line: 1, column: 1 };
        Self { target: target.into(), text: text.into(), place }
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

    pub fn of(numbers: &[Number]) -> Self {
        let value = |&number: &Number| match number {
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
    pub(super) fn error(&self, name: &str, message: impl std::fmt::Display) -> Diagnostic {
        match &self.place {
            Some(place) => Diagnostic::error(format!("{name}: {message}")).at(place.clone()),
            None => Diagnostic::error(format!("--set {name}: {message}")),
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
