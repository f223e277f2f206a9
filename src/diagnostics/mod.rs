//! Driver logs and faults become located findings with hints.

pub mod fault;
mod hints;
pub mod install;
mod lints;
pub mod log;
pub mod oclgrind;
pub mod status;
pub mod stray;

use crate::{
    finding::{Code, Finding, Severity},
    source::{Source, outline::LiveArms},
};
use fault::Fault;
use opencl3::error_codes::CL_INVALID_BUILD_OPTIONS;
use std::collections::{HashMap, HashSet};

/// More findings than this help nobody.
const MAX_FINDINGS: usize = 100;

/// Puts errors first, and replaces all that is beyond the limit with one finding that counts it.
pub fn most_pressing(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.severity);
    if let [first_left_out, _, ..] = findings.get(MAX_FINDINGS..).unwrap_or_default() {
        let message = format!("{} more findings are left out, from this one on", findings.len() - MAX_FINDINGS);
        let count = Finding { message, hint: None, fix: None, ..first_left_out.clone() };
        findings.splice(MAX_FINDINGS.., [count]);
    }
    findings
}

/// All that there is to say about one build. A `failure` always yields an error, whatever the log.
pub fn of_build(source: &Source, live: &LiveArms, driver_log: &str, failure: Option<&Fault>) -> Vec<Finding> {
    let entries = log::parse(driver_log);
    let mut found: Vec<_> = entries
        .iter()
        .filter(|e| failure.is_some() || e.severity == Severity::Warning)
        .map(|e| hints::explain(source, e))
        .collect();
    let line = |finding: &Finding| finding.span.as_ref().map(|place| (place.file.clone(), place.line));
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
    if let Some(failure) = failure.filter(|_| !found.iter().any(Finding::is_error)) {
        let said =
            driver_log.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or("the driver's log is empty");
        found.push(
            Finding::error(Code::Compiler, format!("the build failed, as {failure}: {said}")).at(source.place(0)).hint(
                match failure.status() == Some(CL_INVALID_BUILD_OPTIONS) {
                    true => "The driver refuses one of the @options.",
                    false => "Another device's compiler may say more: try `kernelpad check --all-devices`.",
                },
            ),
        );
    }
    let mut seen = HashSet::new();
    found.retain(|finding| seen.insert((line(finding), finding.message.clone())));
    found.sort_by_key(|finding| finding.severity);
    found
}
