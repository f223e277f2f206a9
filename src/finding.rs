//! What is wrong, and where. One [`Finding`] feeds the editor, the terminal and JSON.

use crate::paths;
use serde::Serialize;
use std::{fmt, path::PathBuf};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// `None` for what only the command line says.
    pub span: Option<Span>,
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

/// The kind of a finding. Programs tell findings apart by this, and never by their words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// A kernel file, header or preset cannot be read as text, or is past a limit.
    File,
    Preset,
    /// A value, macro or override that a preset, the command line or the window gives.
    Setting,
    Annotation,
    /// The file of a `@load`.
    Input,
    /// What the driver's compiler says.
    Compiler,
    /// A mistake that some compilers accept.
    Lint,
    /// The compiler crashed, or gave no answer.
    CompilerFault,
    NoKernel,
    /// Nothing can be passed to an argument, or its type is in doubt.
    Argument,
    MemorySize,
    /// A range, a work-group size or a number of dispatches.
    Range,
    /// What is to be shown or written cannot be.
    Output,
    OutOfBounds,
    /// A data race, or a divergent barrier.
    Race,
    Crash,
    Hang,
    /// An OpenCL call has failed, or the device is not to be had.
    Driver,
}

/// A stretch of one line in a user's file. Lines and columns count from 1, and columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    /// The column after its last character.
    pub end_column: usize,
}

/// Replaces `old`, which begins where `span` does, with `new`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub span: Span,
    pub old: String,
    pub new: String,
}

impl Span {
    /// The empty span at the start of `file`.
    pub fn start_of(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), line: 1, column: 1, end_column: 1 }
    }
}

impl Finding {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, message: message.into(), span: None, hint: None, fix: None }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn fix(self, span: Span, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { fix: Some(Box::new(Fix { span, old: old.into(), new: new.into() })), ..self }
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
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Span { file, line, column, .. }) = &self.span {
            write!(f, "{}:{line}:{column}: ", paths::display(file))?;
        }
        write!(f, "{}: {}", self.severity, self.message)
    }
}
