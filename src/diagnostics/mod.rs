//! Driver logs and faults become located findings with hints.
//!
//! One [`Diagnostic`] feeds the editor, the terminal and JSON.

pub mod fault;
mod hints;
mod lints;
pub mod log;
pub mod oclgrind;
pub mod stray;

use crate::source::{Live, Place, Source, files};
use serde::Serialize;
use std::{
    collections::{HashMap, HashSet},
    fmt,
};

/// More findings than this help nobody.
const MAX_FINDINGS: usize = 100;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Place>,
    /// The likely cause, or the next step.
    pub hint: Option<String>,
    /// An edit that is sure to be right.
    pub fix: Option<Box<Fix>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Replaces `old`, which begins at `place`, with `new`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub place: Place,
    pub old: String,
    pub new: String,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), place: None, hint: None, fix: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn fix(self, place: Place, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { fix: Some(Box::new(Fix { place, old: old.into(), new: new.into() })), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// `path:line:column: severity: message`, which editors can jump to.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Place { file, line, column }) = &self.place {
            write!(f, "{}:{line}:{column}: ", files::display(file))?;
        }
        write!(f, "{}: {}", self.severity, self.message)
    }
}

/// Puts errors first, and replaces all that is beyond the limit with one finding that counts it.
pub fn most_pressing(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    findings.sort_by_key(|finding| finding.severity);
    if let [first_left_out, _, ..] = findings.get(MAX_FINDINGS..).unwrap_or_default() {
        let message = format!("{} more findings are left out, from this one on", findings.len() - MAX_FINDINGS);
        let count = Diagnostic { message, hint: None, fix: None, ..first_left_out.clone() };
        findings.splice(MAX_FINDINGS.., [count]);
    }
    findings
}

/// All that there is to say about one build. A `failure` always yields an error, whatever the log.
pub fn of_build(source: &Source, live: &Live, driver_log: &str, failure: Option<&str>) -> Vec<Diagnostic> {
    let entries = log::parse(driver_log);
    let mut found: Vec<_> = entries
        .iter()
        .filter(|e| failure.is_some() || e.severity == Severity::Warning)
        .map(|e| hints::explain(source, e))
        .collect();
    let line = |finding: &Diagnostic| finding.place.as_ref().map(|place| (place.file.clone(), place.line));
    let mut worst_on_line = HashMap::new();
    for (index, finding) in found.iter().enumerate() {
        let worst = worst_on_line.entry(line(finding)).or_insert(index);
        if finding.severity < found[*worst].severity {
            *worst = index;
        }
    }
    for lint in lints::check(source, live, failure.is_some()) {
        // Where the driver objects to the same line, its finding stands, with our explanation.
        match worst_on_line.get(&line(&lint)).map(|&index| &mut found[index]) {
            Some(finding) if finding.severity <= lint.severity => (finding.hint, finding.fix) = (lint.hint, lint.fix),
            _ => {
                worst_on_line.insert(line(&lint), found.len());
                found.push(lint);
            }
        }
    }
    if let Some(failure) = failure.filter(|_| !found.iter().any(Diagnostic::is_error)) {
        let said =
            driver_log.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or("the driver's log is empty");
        found.push(Diagnostic::error(format!("the build failed with {failure}: {said}")).at(source.place(0)).hint(
            match failure.contains("OPTIONS") {
                true => "The driver refuses one of the @options.",
                false => "Another device's compiler may say more: try `kernelpad check --all-devices`.",
            },
        ));
    }
    let mut seen = HashSet::new();
    found.retain(|finding| seen.insert((line(finding), finding.message.clone())));
    found.sort_by_key(|finding| finding.severity);
    found
}
