//! Builds a project without running it, on one device or all, or runs it under Oclgrind.

use super::{
    batch::{Batch, Failure, Timeline},
    worker::{LazyWorker, RunOptions},
};
use crate::{
    build::{
        prepare::{Prepared, prepare},
        program::Program,
        project::Project,
        reader::Reader,
    },
    diagnostics::{fault::Fault, oclgrind},
    finding::{Code, Finding, Severity},
    plan::{
        DEFAULT_CANVAS,
        reflection::Device,
        schedule::Scheduler,
        scope::{Scope, Values},
        showing,
    },
    worker::{Client, Launch, Output},
};
use std::{path::PathBuf, time::Duration};

/// Oclgrind interprets each instruction, so a memory check runs few, small frames.
const CHECKED_CANVAS: [usize; 2] = [32, 16];
const CHECKED_FRAMES: u64 = 5;
/// A check that takes this long is over, and reports what it has.
const CHECK_TIME: Duration = Duration::from_secs(20);

/// What one device has to say about one project.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub device: String,
    pub findings: Vec<Finding>,
    /// The driver's whole log.
    pub log: String,
}

impl Verdict {
    pub fn is_ok(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }
}

/// Checks projects on one device, in one worker for as long as that lives.
pub struct Checker(LazyWorker);

impl Checker {
    pub fn new(run_options: RunOptions) -> Self {
        Self(LazyWorker::new(run_options))
    }

    /// One for each device there is.
    pub fn for_all_devices(run_options: &RunOptions) -> Result<Vec<Self>, Fault> {
        let survey = Client::survey()?;
        survey.choose(None)?;
        let on = |device| Self::new(RunOptions { launch: Launch::on_device(device), ..run_options.clone() });
        Ok(survey.devices.iter().map(on).collect())
    }

    pub fn check(&mut self, project: &Project, reader: &mut Reader) -> Result<Verdict, Fault> {
        let device = self.0.device()?;
        let Prepared { program, mut findings, unbound, log } = prepare(project, reader, &mut self.0, drop)?;
        // A file of helpers, or one for another host, is none the worse for these.
        findings.extend(unbound.into_iter().map(|finding| Finding { severity: Severity::Warning, ..finding }));
        if let Some(program) = program {
            findings.extend(plan_first_frame(&program, &device).err());
        }
        Ok(Verdict { device: device.name, findings, log: log.as_deref().unwrap_or_default().into() })
    }
}

/// Finds what is only wrong with real sizes.
fn plan_first_frame(program: &Program, device: &Device) -> Result<(), Finding> {
    let values = Values::new();
    let scope = Scope::new(&program.plan, device, &values, DEFAULT_CANVAS).fitted();
    Scheduler::default().frame(&scope, &program.code)?;
    showing::show(&scope).map(drop)
}

/// Oclgrind's OpenCL library, which stands in for the loader.
pub fn oclgrind_library() -> Option<PathBuf> {
    let beside_launcher =
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join("../lib")).collect::<Vec<_>>();
    let name = format!("{}oclgrind-rt{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let candidates =
        beside_launcher.iter().flat_map(|folder| [folder.join(&name), folder.join("oclgrind").join(&name)]);
    candidates.into_iter().find(|path| path.is_file())
}

/// Runs a few small frames under Oclgrind.
pub fn check_memory(project: &Project, timeout: Duration) -> Result<Verdict, Fault> {
    let library = oclgrind_library().ok_or_else(|| {
        let advice = "`sudo apt install oclgrind` (Debian, Ubuntu), `brew install oclgrind` (macOS), or github.com/jrprice/Oclgrind";
        Fault::Unavailable(format!("a memory check needs Oclgrind, which is not installed. Get it with {advice}"))
    })?;
    let environment = vec![
        ("OPENCL_DYLIB_PATH", library.into()),
        ("OCLGRIND_DATA_RACES", "1".into()),
        ("OCLGRIND_MAX_ERRORS", "2000".into()),
        ("OCLGRIND_GLOBAL_MEM_SIZE", "2000000000".into()),
    ];
    let run_options = RunOptions {
        launch: Launch { device: None, environment, unguarded: true, ..Launch::default() },
        timeout: timeout.min(CHECK_TIME),
        output: Output::default(),
    };
    let mut verdict = Verdict { device: "Oclgrind".into(), ..Verdict::default() };
    let mut batch = match Batch::open(project, &run_options) {
        Ok(batch) => batch,
        Err(Failure::Findings(findings)) => return Ok(Verdict { findings, ..verdict }),
        Err(Failure::Setup(error)) => return Err(Fault::Unavailable(format!("Oclgrind does not start: {error}"))),
    };
    // A size that the file asks for may be one that its code counts on.
    batch.canvas = Scope::new(&batch.program.plan, &batch.device, &Values::new(), CHECKED_CANVAS).fitted().canvas;
    let started = std::time::Instant::now();
    let clocks = Timeline::of(CHECKED_FRAMES)
        .clocks()
        .take_while(|clock| clock.frame == 0 || started.elapsed() < CHECK_TIME / 4);
    let ended = { clocks }.try_for_each(|clock| batch.step(clock));
    let source = batch.program.loaded.source.clone();
    drop(batch);
    verdict.log = run_options.output.complaints();
    verdict.findings = oclgrind::findings(&source, &verdict.log);
    if let Some(finding) = ended.err().filter(|_| verdict.findings.is_empty()) {
        let advice = "Oclgrind is thousands of times slower than a device. If the kernel is only slow, check it with a smaller --size or fewer steps.";
        verdict.findings.push(if finding.code == Code::Hang { finding.hint(advice) } else { finding });
    }
    Ok(verdict)
}
