//! From a change in the project to a program.

use super::{Session, arbiter::Ruling, pump::Message};
use crate::{
    build::{
        program::{Assembly, Program},
        project::{Loaded, Project},
        wanted::Outcome,
    },
    finding::Finding,
    media::input::InputCache,
    plan::preset::Override,
    storage::files,
};
use parking_lot::MutexGuard;
use std::{path::PathBuf, sync::Arc, time::Instant};

impl Session {
    /// Leaves the present project, and starts another from its first frame.
    pub fn open(&mut self, project: Project) {
        self.builder.cancel();
        (self.undecided_since, self.waiting_values, self.values_are_saved) = Default::default();
        (self.loaded, self.newest, self.good, self.obstacle, self.focus, self.notice) = Default::default();
        (self.findings, self.log, self.values, self.overruled, self.answers, self.questions) = Default::default();
        self.profile = self.profile.take().map(|_| Default::default());
        self.scale.forget();
        self.output.clear();
        self.reset();
        self.retarget(project);
    }

    /// Goes on with the same kernels from other files.
    pub fn retarget(&mut self, project: Project) {
        self.project = project;
        self.edited();
    }

    /// Overrides a file with an editor's text, or with `None` goes back to the disk's.
    pub fn set_buffer(&mut self, path: PathBuf, text: Option<Arc<str>>) {
        self.project.files.set_buffer(path, text);
        self.edited();
    }

    /// Adds annotations as a preset would.
    pub fn annotate(&mut self, target: &str, text: &str) {
        self.project
            .settings
            .annotate
            .push(Override { from_window: true, ..Override::typed(target, text, &files::working_folder()) });
        self.edited();
    }

    /// Takes back what [`Self::annotate`] and `--annotate` said.
    pub fn clear_annotations(&mut self) {
        self.project.settings.annotate.clear();
        self.edited();
    }

    pub(super) fn edited(&mut self) {
        self.edits[0] += 1;
        _ = self.messages.send(Message::Edited);
    }

    pub(super) fn watched(&self) -> Vec<PathBuf> {
        let sources = self.loaded.iter().flat_map(|loaded| loaded.source.paths());
        let blamed = self.findings.iter().filter_map(|finding| Some(finding.span.as_ref()?.file.clone()));
        let kernel = self.loaded.is_none().then(|| self.project.preset().ok()).flatten().map(|preset| preset.kernel);
        sources
            .chain(blamed)
            .chain(kernel)
            .chain(self.input_paths.iter().cloned())
            .chain([self.project.target.clone()])
            .collect()
    }

    /// Takes a new reading of the project's files.
    pub(super) fn take(&mut self, loaded: Result<Loaded, Finding>) {
        self.news = true;
        self.revision += 1;
        self.undecided_since = None;
        match loaded {
            Ok(loaded) if loaded.undecided => {
                self.builder.cancel();
                // Until the ruling, this only tells which files there are.
                self.loaded.get_or_insert(Arc::new(loaded));
                self.undecided_since = Some(Instant::now());
                self.request_build();
            }
            Ok(mut loaded) => {
                loaded.preset.settings.values.retain(|name, _| !self.overruled.contains(name));
                self.loaded = Some(Arc::new(loaded));
                self.request_build();
            }
            Err(finding) => {
                self.builder.cancel();
                self.refuse(vec![finding]);
            }
        }
    }

    pub(super) fn hear_ruling(&mut self, (revision, loaded): Ruling) {
        if revision == self.revision && self.undecided_since.is_some() {
            self.take(loaded);
        }
    }

    /// The session's thread sees to it.
    pub(super) fn request_build(&mut self) {
        self.unrequested = true;
    }

    /// Goes on with the last good program, since the newest text gives none.
    fn refuse(&mut self, findings: Vec<Finding>) {
        (self.findings, self.obstacle) = (findings, None);
        let unproven = self.newest.take().is_some_and(|newest| {
            self.good.as_ref().is_some_and(|good| good.code.binary.key != newest.code.binary.key)
        });
        if unproven && self.halted.is_some() {
            self.change();
        }
    }

    /// Orders the builds that are due, and takes the best that has come. Returns whether one has.
    pub(super) fn tend_builds(session: &mut MutexGuard<Self>, inputs: &mut InputCache) -> bool {
        while std::mem::take(&mut session.unrequested) {
            if let Some(device) = session.device.clone().filter(|_| session.undecided_since.is_some()) {
                session.arbiter.ask(session.revision, session.project.clone(), device);
                continue;
            }
            let Self { loaded: Some(loaded), device: Some(device), builder, focus, .. } = &mut **session else { break };
            let request = builder.request(&loaded.source, *focus, device);
            if let Some(wanted) = Self::aside(session, || request.prepare()) {
                session.builder.want(wanted);
            }
        }
        let Some((outcome, loaded)) = session.builder.poll().zip(session.loaded.clone()) else { return false };
        session.news = true;
        let (build, lifted) = match &outcome {
            Outcome::Draft(build, lifted, _) => (build, Some(&**lifted)),
            Outcome::Final(build) => (build, None),
            Outcome::Fault(fault) => {
                session.refuse(vec![fault.in_build().at(loaded.source.place(0))]);
                return true;
            }
        };
        let revision = session.revision;
        if let Some(assembly) = Self::aside(session, || Program::assemble(&loaded, build, lifted, revision, inputs)) {
            if lifted.is_none() {
                session.log = build.log.clone();
            }
            if build.failure.is_none() {
                session.input_paths = inputs.sweep();
            }
            session.adopt(assembly, &outcome);
        }
        true
    }

    /// Does `work` with the session unlocked, so that the window need not wait for a long source or
    /// a large input. `None` if the window has meanwhile asked for something else.
    fn aside<T>(session: &mut MutexGuard<Self>, work: impl FnOnce() -> T) -> Option<T> {
        session.aside_since = Some(Instant::now());
        let result = MutexGuard::unlocked(session, work);
        (session.aside_since, session.news) = (None, true);
        // Only this thread loads, so a project that is loaded is still the same.
        (session.loaded.is_some() && !session.unrequested).then_some(result)
    }

    fn adopt(&mut self, assembly: Assembly, outcome: &Outcome) {
        let findings = [assembly.unbound, assembly.findings].concat();
        let Some(mut program) = assembly.program else { return self.refuse(findings) };
        if let Outcome::Draft(_, lifted, Some(base)) = outcome {
            let binary = base.checked.as_ref().unwrap_or(&base.binary);
            program.code.borrowed = Some((binary.clone(), lifted.omitted.clone()));
        }
        if self.program().is_none() {
            self.move_to_waiting_values(&program);
        }
        if self.values_are_saved && self.edits[0] == self.edits[1] && program.revision == self.revision {
            (self.values, self.values_are_saved) = Default::default();
        }
        if self.overrule(&program) {
            return self.edited();
        }
        let retried = self.halted.is_some() && self.condemned == Some(program.revision);
        (self.findings, self.newest) = (findings, Some(Arc::new(program)));
        if !retried {
            self.change();
        }
    }

    /// Lets each `@default` that was edited win. Returns whether a preset's value lost to one.
    fn overrule(&mut self, program: &Program) -> bool {
        let Some(old) = self.program().cloned() else { return false };
        let mut lost = false;
        for parameter in &program.plan.parameters {
            if old.plan.parameters.iter().any(|old| old.name == parameter.name && old.default != parameter.default)
                && parameter.default.is_some()
            {
                self.values.remove(&parameter.name);
                lost |= program.loaded.preset.settings.values.contains_key(&parameter.name)
                    && self.overruled.insert(parameter.name.clone());
            }
        }
        lost
    }
}
