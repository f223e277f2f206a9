//! The one path from a project's files to a planned program. The window, `render`, `check` and the lessons all take it.

use super::{
    order::Build,
    program::Program,
    project::{Loaded, Project},
    reader::Reader,
};
use crate::{
    diagnostics::{self, fault::Fault},
    finding::{Code, Finding},
    plan::{binder::Planned, schedule::Executable},
    source::{Source, rewrite::Lifted},
};
use std::{collections::BTreeSet, sync::Arc};

/// How many `@options` may be taken from arms that only the compiler can judge. Each costs a probe.
const MAX_CONDITIONAL_OPTIONS: usize = 32;

/// Whoever gets builds done: one worker that is waited for, or the window's pool.
pub trait Compilers {
    /// Why there will be no answer, through no fault of the source.
    type Interruption;

    /// `on_early` hears of each build that can run before the final is done. A fault is the compiler's own.
    fn build(
        &mut self,
        source: &Arc<Source>,
        goal: Goal,
        on_early: &mut dyn FnMut(EarlyBuild),
    ) -> Result<Result<Arc<Build>, Fault>, Self::Interruption>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    LiveArms,
    Program,
}

#[derive(Clone)]
pub enum EarlyBuild {
    /// `base` has the kernels that it omits.
    Draft { build: Arc<Build>, lifted: Arc<Lifted>, base: Option<Arc<Build>> },
    /// A final of the same program, whose log is of another text.
    Provisional(Arc<Build>),
}

/// What is known before the end.
#[derive(Clone, Debug)]
pub enum Progress {
    /// The files, before the compiler has said which `@options` count. Those may lead to more.
    Found(Arc<Loaded>),
    Loaded(Arc<Loaded>),
    /// From a draft, or from a final whose log does not fit.
    Early(Prepared),
}

/// All that has come of a project's files.
#[derive(Clone, Debug, Default)]
pub struct Prepared {
    /// `None` where a finding forbids running it.
    pub program: Option<Arc<Program>>,
    pub findings: Vec<Finding>,
    /// Errors that only matter to running it: there is no kernel, or nothing can be passed to an argument.
    pub unbound: Vec<Finding>,
    /// The driver's whole log, if it has built this very text.
    pub log: Option<Arc<str>>,
}

impl From<Finding> for Prepared {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

pub fn prepare<C: Compilers>(
    project: &Project,
    reader: &mut Reader,
    compilers: &mut C,
    mut on_progress: impl FnMut(Progress),
) -> Result<Prepared, C::Interruption> {
    let loaded = match load(project, reader, compilers, &mut on_progress)? {
        Ok(loaded) => loaded,
        Err(finding) => return Ok(finding.into()),
    };
    on_progress(Progress::Loaded(loaded.clone()));
    let mut on_early = |early| on_progress(Progress::Early(plan_early(&loaded, &early, reader)));
    Ok(match compilers.build(&loaded.source, Goal::Program, &mut on_early)? {
        Ok(build) => Prepared {
            log: Some(build.log.as_str().into()),
            ..plan(&loaded, &build, &build.log, executable(&build), reader)
        },
        Err(fault) => {
            Prepared { log: Some(fault.last_words().into()), ..fault.in_build().at(loaded.source.place(0)).into() }
        }
    })
}

/// Reads the project with each `@options` whose `#if` arm is live on the device. They are taken from the top,
/// since one may open the next one's arm.
fn load<C: Compilers>(
    project: &Project,
    reader: &Reader,
    compilers: &mut C,
    on_progress: &mut impl FnMut(Progress),
) -> Result<Result<Arc<Loaded>, Finding>, C::Interruption> {
    let mut taken = BTreeSet::new();
    loop {
        let loaded = match project.load_through(&reader.texts(&project.files), taken.clone()) {
            Ok(loaded) => Arc::new(loaded),
            Err(finding) => return Ok(Err(finding)),
        };
        let source = &loaded.source;
        if source.conditional_options.is_empty() {
            return Ok(Ok(loaded));
        }
        on_progress(Progress::Found(loaded.clone()));
        let arms = match compilers.build(source, Goal::LiveArms, &mut |_| {})? {
            Ok(arms) => arms,
            Err(fault) => return Ok(Err(fault.in_build().at(source.place(0)))),
        };
        let live = &arms.reflection.layouts.live;
        let Some((span, _)) = source.conditional_options.iter().find(|(_, offset)| source.is_live(*offset, live))
        else {
            return Ok(Ok(loaded));
        };
        if taken.len() == MAX_CONDITIONAL_OPTIONS {
            let message = format!("at most {MAX_CONDITIONAL_OPTIONS} @options may stand in live arms of an #if");
            return Ok(Err(Finding::error(Code::Annotation, message)
                .at(span.clone())
                .hint("Write several options on one line.")));
        }
        taken.insert(span.clone());
    }
}

fn executable(build: &Build) -> Executable {
    Executable {
        binary: build.binary.clone(),
        checked: build.checked.clone(),
        literals: None,
        draft: false,
        borrowed: None,
    }
}

fn plan_early(loaded: &Arc<Loaded>, early: &EarlyBuild, reader: &mut Reader) -> Prepared {
    match early {
        EarlyBuild::Provisional(build) => plan(loaded, build, "", executable(build), reader),
        EarlyBuild::Draft { build, lifted, base } => {
            let earlier_final = base.as_ref().map(|base| base.checked.as_ref().unwrap_or(&base.binary).clone());
            let code = Executable {
                literals: Some(lifted.literals.clone()),
                draft: true,
                borrowed: earlier_final.map(|binary| (binary, lifted.omitted.clone())),
                ..executable(build)
            };
            plan(loaded, build, "", code, reader)
        }
    }
}

fn plan(loaded: &Arc<Loaded>, build: &Build, log: &str, code: Executable, reader: &mut Reader) -> Prepared {
    let (source, settings) = (&loaded.source, &loaded.preset.settings);
    let mut findings = diagnostics::of_build(source, &build.reflection.layouts.live, log, build.failure.as_ref());
    if findings.iter().any(Finding::is_error) {
        return Prepared { findings: diagnostics::most_pressing(findings), ..Prepared::default() };
    }
    // Only planning tells which files are wanted. Mostly they are at hand from the last time.
    let mut planned = Planned::of(source, &build.reflection, settings, reader.inputs());
    if let Some(inputs) = reader.load_inputs(&planned.wanted_inputs) {
        planned = Planned::of(source, &build.reflection, settings, inputs);
    }
    let can_run = planned.can_run();
    findings.extend(planned.findings);
    findings.extend(planned.ignored);
    Prepared {
        program: can_run.then(|| Arc::new(Program { loaded: loaded.clone(), plan: planned.plan, code })),
        findings: diagnostics::most_pressing(findings),
        unbound: planned.unbound,
        log: None,
    }
}
