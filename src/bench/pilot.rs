//! Edits a file on disk, and watches the window paint.

use super::remote::{Painted, Remote};
use crate::{
    build::project::Project,
    link::Kind,
    plan::preset::Settings,
    session::core::{
        command::Command,
        snapshot::{Snapshot, Status},
    },
};
use anyhow::{Context, bail};
use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Pilot {
    pub remote: Remote,
    pub link: Kind,
    folder: tempfile::TempDir,
    /// The longest that one frame of the window has taken while a build was awaited.
    pub slowest_paint: Duration,
}

impl Pilot {
    pub fn new(remote: Remote) -> anyhow::Result<Self> {
        Ok(Self { remote, link: Kind::Copy, folder: tempfile::tempdir()?, slowest_paint: Duration::ZERO })
    }

    pub fn file(&self) -> PathBuf {
        crate::storage::files::absolute(&self.folder.path().join("edited.cl"))
    }

    /// Opens `text` as a project of its own, and waits for its final picture.
    pub fn open(&mut self, text: &str, settings: Settings) -> anyhow::Result<Project> {
        self.folder = tempfile::tempdir()?;
        std::fs::write(self.file(), text)?;
        let project = Project { settings, ..Project::at(self.file()) };
        self.remote
            .session
            .send(Command::Open { project: Box::new(project.clone()), moved_values: Default::default() });
        self.settle().map(|()| project)
    }

    /// Waits for a paint that `wanted` accepts.
    pub fn watch(
        &mut self,
        mut wanted: impl FnMut(&Painted, &Snapshot) -> anyhow::Result<bool>,
    ) -> anyhow::Result<Instant> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let Ok(painted) = self.remote.painted.recv_timeout(Duration::from_millis(100)) else {
                (self.remote.repaint)();
                continue;
            };
            let snapshot = self.remote.session.snapshot();
            self.link = painted.link;
            if snapshot.building_since.is_some() && snapshot.running.is_some() {
                self.slowest_paint = self.slowest_paint.max(painted.took);
            }
            if wanted(&painted, &snapshot)? {
                return Ok(painted.at);
            }
        }
        bail!("the window showed nothing new for {} s", PATIENCE.as_secs())
    }

    /// Waits until the final picture is showing, and no compiler is at work.
    pub fn settle(&mut self) -> anyhow::Result<()> {
        let mut calm = None;
        let settled = self.watch(|_, snapshot| {
            if let Some(error) = snapshot.findings.iter().find(|finding| finding.is_error() && snapshot.is_settled) {
                return Err(error.clone().into());
            }
            let done = snapshot.is_settled && matches!(snapshot.status, Status::Final | Status::Continued);
            calm = done.then(|| calm.unwrap_or_else(Instant::now));
            Ok(calm.is_some_and(|since| since.elapsed() > Duration::from_millis(60)))
        });
        settled.map(drop)
    }

    /// The milliseconds from the write of `text` to its pixels.
    pub fn edit(&mut self, text: &str) -> anyhow::Result<f64> {
        self.time(|pilot| std::fs::write(pilot.file(), text).context("cannot write the kernel"))
    }

    /// The milliseconds from `change` to the first pixels of a new revision. Then it settles.
    pub fn time(&mut self, change: impl FnOnce(&Self) -> anyhow::Result<()>) -> anyhow::Result<f64> {
        let (before, started) = (self.remote.session.snapshot().revision, Instant::now());
        change(self)?;
        let shown =
            self.watch(|painted, _| Ok(painted.frame.as_ref().is_some_and(|frame| frame.origin.revision > before)))?;
        self.settle().map(|()| shown.duration_since(started).as_secs_f64() * 1e3)
    }
}
