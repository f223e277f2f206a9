//! Reads Oclgrind's reports of bad reads and writes, races and divergent barriers.

use crate::{
    finding::{Code, Finding},
    source::Source,
};
use regex::Regex;
use std::{collections::HashSet, sync::LazyLock};

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"At line ([0-9]+) \(column ([0-9]+)\)").expect("a valid pattern"));
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"Global\(([0-9]+),([0-9]+),([0-9]+)\)").expect("a valid pattern"));

/// How each kind of report begins, what it means, and what to do.
const KINDS: &[(&str, Code, &str, &str)] = &[
    (
        "Invalid write",
        Code::OutOfBounds,
        "writes out of bounds",
        "Check the index against the memory's size before this line.",
    ),
    (
        "Invalid read",
        Code::OutOfBounds,
        "reads out of bounds",
        "Clamp or wrap the index; neighbours of edge pixels do not exist.",
    ),
    ("Invalid memory", Code::OutOfBounds, "uses a bad pointer", "Check the index and the pointer's alignment."),
    ("Index (", Code::OutOfBounds, "indexes past an array's end", "Check the index against the array's length."),
    (
        "Read-write data race",
        Code::Race,
        "races: one work-item reads what another writes",
        "Put a barrier() between the two, or write to a second memory with @previous.",
    ),
    (
        "Write-write data race",
        Code::Race,
        "races: two work-items write one place",
        "Give each its own element, or use an atomic function.",
    ),
    (
        "Work-group divergence",
        Code::Race,
        "has a barrier that only part of its work-group reaches",
        "Move barrier() out of the condition, and do not return before it.",
    ),
];

/// One error for each kind of report on each line.
pub fn findings(source: &Source, output: &str) -> Vec<Finding> {
    let mut reports: Vec<String> = Vec::new();
    for line in output.lines().filter(|line| !line.trim().is_empty()) {
        match reports.last_mut() {
            Some(report) if line.starts_with(['\t', ' ']) => *report += &format!("\n{line}"),
            _ => reports.push(line.into()),
        }
    }
    let mut seen = HashSet::new();
    let finding = |report: &String| {
        let (_, code, what, hint) = KINDS.iter().find(|(start, ..)| report.starts_with(start))?;
        let kernel = report.lines().find_map(|line| line.trim().strip_prefix("Kernel:"))?.trim();
        let offset = PLACE.captures(report).and_then(|at| source.offset(at[1].parse().ok()?, at[2].parse().ok()?));
        let place = source.place(offset.or_else(|| Some(source.offset_of(source.function(kernel, &[])?))).unwrap_or(0));
        let items: Vec<_> =
            ITEM.captures_iter(report).map(|id| format!("({}, {}, {})", &id[1], &id[2], &id[3])).collect();
        let who = match &items[..] {
            [] => String::new(),
            [one] => format!(", in work-item {one}"),
            more => format!(", in work-items {}", more.join(" and ")),
        };
        let is_new = seen.insert((place.file.clone(), place.line, *what));
        is_new.then(|| Finding::error(*code, format!("kernel `{kernel}` {what}{who}")).at(place).hint(*hint))
    };
    reports.iter().filter_map(finding).collect()
}
