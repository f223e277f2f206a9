//! Findings and progress, in the terminal.

use crate::{
    finding::{Finding, Severity},
    headless::batch::Failure,
    storage::files::Files,
};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};

/// The most bytes of a line that are looked at, on each side of a finding. A terminal shows fewer.
const EXCERPT: usize = 400;

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub fn say(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints findings to standard error.
pub fn complain(findings: &[Finding]) {
    for finding in findings {
        _ = writeln!(std::io::stderr(), "{}", spell(finding, std::io::stderr().is_terminal()));
    }
}

/// The line that editors jump by, then the source line and the hint.
pub fn spell(finding: &Finding, colour: bool) -> String {
    let excerpt = finding.span.as_ref().and_then(|place| {
        let text = Files::default().text(&place.file).ok()?;
        let line = text.lines().nth(place.line - 1)?;
        let offset_of = |column: usize| line.char_indices().nth(column - 1).map_or(line.len(), |(at, _)| at);
        let length = offset_of(place.end_column) - offset_of(place.column);
        let (line, start) = around(line, offset_of(place.column));
        let mark = AnnotationKind::Primary.span(start..(start + length).min(line.len()));
        let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let group = Group::with_level(level).element(Snippet::source(line).line_start(place.line).annotation(mark));
        Some(if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group]))
    });
    let hint = finding.hint.as_ref().map(|hint| format!("  hint: {hint}"));
    [Some(finding.to_string()), excerpt, hint].into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The part of a line that is worth showing for the offset `at`, and that offset in it.
fn around(line: &str, at: usize) -> (&str, usize) {
    let (start, end) = (line.floor_char_boundary(at.saturating_sub(EXCERPT)), line.floor_char_boundary(at + EXCERPT));
    (&line[start..end], at - start)
}

/// A bar on standard error, if that is a terminal.
pub fn progress(steps: u64, what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps).with_style(style).with_message(what).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Whether all was well. Findings have been printed.
pub type Outcome = Result<bool, Failure>;
