//! The stored forms of unsaved work: text, and what was adjusted in the panels.

use super::keeper::Kept;
use crate::{
    finding::Span,
    paths,
    plan::{number::Number, preset::Override},
    session::core::values::MovedValue,
};
use serde::{Deserialize, Deserializer, Serialize};
use std::{collections::BTreeMap, path::PathBuf};

/// Of both file formats.
pub const VERSION: u32 = 1;

/// On Windows, release 0.2.0 stored paths that begin with `\\?\`.
fn plain_path<'de, D: Deserializer<'de>>(stored: D) -> Result<PathBuf, D::Error> {
    PathBuf::deserialize(stored).map(paths::plain)
}

/// One recovery file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsaved {
    pub version: u32,
    #[serde(deserialize_with = "plain_path")]
    pub path: PathBuf,
    /// The kernel or preset that was open.
    #[serde(deserialize_with = "plain_path")]
    pub target: PathBuf,
    pub text: String,
    /// The file's text that the edits began from.
    pub base: String,
}

impl Kept for Unsaved {
    const FOLDER: &str = "recovery";
}

/// The moved values and the overrides of one kernel or preset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjustments {
    pub version: u32,
    #[serde(deserialize_with = "plain_path")]
    pub target: PathBuf,
    pub values: BTreeMap<String, StoredValue>,
    pub overrides: Vec<StoredOverride>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredValue {
    /// As text, which holds any 64-bit integer and any double exactly.
    numbers: Vec<String>,
    /// What `@default` said. If it says something else now, that wins.
    pub default: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredOverride {
    name: String,
    text: String,
    /// Paths in `text` are relative to this file's folder.
    #[serde(deserialize_with = "plain_path")]
    beside: PathBuf,
}

impl Kept for Adjustments {
    const FOLDER: &str = "adjustments";
}

impl Adjustments {
    /// Takes over from `older` whatever these do not say otherwise.
    pub fn lay_over(&mut self, mut older: Self) {
        older.values.append(&mut self.values);
        older.overrides.retain(|old| !self.overrides.contains(old));
        older.overrides.append(&mut self.overrides);
        (self.values, self.overrides) = (older.values, older.overrides);
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.overrides.is_empty()
    }
}

impl From<MovedValue> for StoredValue {
    fn from(MovedValue { numbers, default }: MovedValue) -> Self {
        let spell = |number: &Number| match number {
            Number::Whole(whole) => whole.to_string(),
            Number::Real(real) => format!("{real:?}"),
        };
        Self { numbers: numbers.iter().map(spell).collect(), default }
    }
}

impl StoredValue {
    /// `None` if it holds something else than numbers.
    pub fn parse(&self) -> Option<MovedValue> {
        let numbers = self.numbers.iter().map(|text| Number::parse(text)).collect::<Option<_>>()?;
        Some(MovedValue { numbers, default: self.default.clone() })
    }
}

impl From<&Override> for StoredOverride {
    fn from(made: &Override) -> Self {
        Self { name: made.target.clone(), text: made.text.clone(), beside: made.place.file.clone() }
    }
}

impl From<StoredOverride> for Override {
    fn from(StoredOverride { name, text, beside }: StoredOverride) -> Self {
        Self { target: name, text, place: Span::start_of(beside), from_window: true }
    }
}
