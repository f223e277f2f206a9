//! `kernelpad check`.

use super::{
    options::{ProjectOptions, TimeoutOption},
    report::{self, Outcome},
};
use crate::{
    build::reader::Reader,
    headless::check::{Checker, Verdict, check_memory},
    paths,
    storage::files,
};
use serde_json::json;
use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
    sync::mpsc,
    time::Duration,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// .cl files, preset files, or built-in presets' names
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Print one line of JSON for each target and device
    #[arg(long)]
    json: bool,
    /// Build on every device
    #[arg(long)]
    all_devices: bool,
    /// Also run small frames under Oclgrind, to find bad indices, races and divergent barriers
    #[arg(long)]
    memory: bool,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    timeout: TimeoutOption,
    #[command(flatten)]
    options: ProjectOptions,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let host = arguments.options.run_options(&arguments.timeout);
    let mut checkers = if arguments.all_devices {
        Checker::for_all_devices(&host).map_err(anyhow::Error::from)?
    } else {
        vec![Checker::new(host.clone())]
    };
    let (changed, changes) = mpsc::channel();
    let mut reader = if arguments.watch { Reader::watching(move |_| _ = changed.send(())) } else { Reader::default() };
    loop {
        let mut well = true;
        for target in &arguments.targets {
            // It may not be there yet.
            reader.watch(&files::absolute(target));
            for verdict in check(arguments, target, &mut checkers, &mut reader, host.timeout)? {
                well &= verdict.is_ok();
                print(arguments, target, &verdict);
            }
        }
        if !arguments.watch {
            return Ok(well);
        }
        eprintln!("Watching for changes. Ctrl+C ends.");
        _ = changes.recv();
        // An editor may save several files at once.
        while changes.recv_timeout(Duration::from_millis(30)).is_ok() {}
    }
}

fn check(
    arguments: &Arguments,
    target: &Path,
    checkers: &mut [Checker],
    reader: &mut Reader,
    timeout: Duration,
) -> anyhow::Result<Vec<Verdict>> {
    let project = match arguments.options.project(Some(target)) {
        Ok(project) => project,
        Err(finding) => return Ok(vec![Verdict { findings: vec![finding], ..Verdict::default() }]),
    };
    let mut verdicts =
        checkers.iter_mut().map(|checker| checker.check(&project, reader)).collect::<Result<Vec<_>, _>>()?;
    if let Some(first) = verdicts.first_mut().filter(|first| arguments.memory && first.is_ok()) {
        let memory = check_memory(&project, timeout)?;
        first.findings.splice(0..0, memory.findings.into_iter().filter(|finding| finding.is_error()));
        first.log += &memory.log;
        first.device += " and under Oclgrind";
    }
    Ok(verdicts)
}

fn print(arguments: &Arguments, target: &Path, verdict: &Verdict) {
    if arguments.json {
        let diagnostics = verdict.findings.iter().map(|finding| {
            let place = finding.span.as_ref();
            json!({
                "file": paths::display(place.map_or(target, |place| &place.file)),
                "line": place.map_or(1, |place| place.line),
                "column": place.map_or(1, |place| place.column),
                "end_column": place.map_or(1, |place| place.end_column),
            "code": finding.code,
            "severity": finding.severity,
                "message": finding.message,
                "hint": finding.hint,
            })
        });
        let (ok, diagnostics) = (verdict.is_ok(), diagnostics.collect::<Vec<_>>());
        return report::say(
            json!({ "target": target.to_string_lossy(), "device": verdict.device, "ok": ok, "diagnostics": diagnostics, "log": verdict.log }),
        );
    }
    for finding in &verdict.findings {
        // Editors need a place for each.
        let place = if finding.span.is_none() { format!("{}:1:1: ", target.display()) } else { String::new() };
        report::say(place + &report::spell(finding, std::io::stdout().is_terminal()));
    }
    let device = if verdict.device.is_empty() { String::new() } else { format!(" on {}", verdict.device) };
    report::say(format_args!("{} {}{device}", target.display(), if verdict.is_ok() { "is fine" } else { "fails" }));
}
