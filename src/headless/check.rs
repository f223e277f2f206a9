//! Builds a project without running it, on one device or all, or runs it under Oclgrind.

use super::batch::{Batch, Failure, Host, Timeline};
use crate::{
    build::{compiler::Compiler, program::Program, project::Project},
    diagnostics::{fault::Fault, oclgrind},
    finding::{Code, Finding, Severity},
    media::input::InputCache,
    plan::{
        DEFAULT_CANVAS,
        reflection::Device,
        schedule,
        scope::{Scope, Values},
    },
    worker::{Client, Launch, Output},
};
use std::{path::PathBuf, sync::Arc, time::Duration};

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
    /// Every file that was read or looked for.
    pub files: Vec<PathBuf>,
}

impl Verdict {
    pub fn is_ok(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }
}

/// Checks projects on one device, in one worker for as long as that lives.
pub struct Checker {
    host: Host,
    worker: Option<(Client, Device)>,
}

impl Checker {
    pub fn new(host: Host) -> Self {
        Self { host, worker: None }
    }

    /// One for each device there is.
    pub fn for_all_devices(host: &Host) -> Result<Vec<Self>, Fault> {
        let survey = Client::survey()?;
        survey.choose(None)?;
        Ok(survey
            .devices
            .iter()
            .map(|device| Self::new(Host { launch: Launch::on(Some(device.index.to_string())), ..host.clone() }))
            .collect())
    }

    pub fn check(&mut self, project: &Project) -> Result<Verdict, Fault> {
        let worker = self.host.reconnect(self.worker.take())?;
        let (client, device) = &*self.worker.insert(worker);
        let mut verdict =
            Verdict { device: device.name.clone(), files: vec![project.target.clone()], ..Verdict::default() };
        let loaded = match project.load() {
            Ok(loaded) => loaded,
            Err(finding) => {
                verdict.files.extend(finding.span.iter().map(|place| place.file.clone()));
                return Ok(Verdict { findings: vec![finding], ..verdict });
            }
        };
        verdict.files.extend(loaded.source.paths());
        let compiler = Compiler { client, device, timeout: self.host.timeout };
        let built = compiler.decide_options(project, loaded).and_then(|loaded| {
            // An option may have led to other headers.
            verdict.files.extend(loaded.source.paths());
            let build =
                compiler.final_build(&loaded.source).map_err(|fault| fault.in_build().at(loaded.source.place(0)))?;
            Ok((Arc::new(loaded), build))
        });
        let (loaded, build) = match built {
            Ok(built) => built,
            Err(finding) => {
                self.worker = None;
                return Ok(Verdict { findings: vec![finding], ..verdict });
            }
        };
        let mut inputs = InputCache::default();
        let assembly = Program::assemble(&loaded, &build, None, 0, &mut inputs);
        verdict.files.extend(inputs.sweep());
        (verdict.log, verdict.findings) = (build.log.clone(), assembly.findings);
        verdict
            .findings
            .extend(assembly.unbound.into_iter().map(|finding| Finding { severity: Severity::Warning, ..finding }));
        if let Some(program) = assembly.program {
            let values = Values::new();
            let scope = Scope::new(&program.plan, device, &values, DEFAULT_CANVAS).fitted();
            verdict.findings.extend(
                schedule::Scheduler::default().frame(&scope, &program.code).and_then(|_| schedule::show(&scope)).err(),
            );
        }
        Ok(verdict)
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.worker.iter().for_each(|(client, _)| client.close());
    }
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
    let host = Host {
        launch: Launch { device: None, environment, unguarded: true, ..Launch::default() },
        timeout: timeout.min(CHECK_TIME),
        output: Output::default(),
    };
    let mut verdict = Verdict { device: "Oclgrind".into(), ..Verdict::default() };
    let mut batch = match Batch::open(project, &host) {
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
    verdict.log = host.output.complaints();
    verdict.findings = oclgrind::findings(&source, &verdict.log);
    if let Some(finding) = ended.err().filter(|_| verdict.findings.is_empty()) {
        let advice = "Oclgrind is thousands of times slower than a device. If the kernel is only slow, check it with a smaller --size or fewer steps.";
        verdict.findings.push(if finding.code == Code::Hang { finding.hint(advice) } else { finding });
    }
    Ok(verdict)
}
