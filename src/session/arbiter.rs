//! Asks the driver which `@options` count, on a thread, so that a session never waits for that.

use crate::{
    build::{
        compiler::Compiler,
        project::{Loaded, Project},
    },
    finding::Finding,
    headless::batch::Host,
    plan::reflection::Device,
    worker::Client,
};
use std::sync::mpsc;

/// The project as the device sees it, for the revision that was asked about.
pub type Ruling = (u64, Result<Loaded, Finding>);

struct Case {
    revision: u64,
    project: Project,
    device: Device,
}

/// It only starts a worker once a project has `@options` under an `#if`.
pub struct Arbiter(mpsc::Sender<Case>);

impl Arbiter {
    pub fn new(report: impl Fn(Ruling) + Send + 'static) -> Self {
        let (cases, inbox) = mpsc::channel::<Case>();
        std::thread::spawn(move || {
            let mut worker = None;
            while let Ok(oldest) = inbox.recv() {
                let case = inbox.try_iter().last().unwrap_or(oldest);
                report((case.revision, case.rule(&mut worker)));
            }
        });
        Self(cases)
    }

    pub fn ask(&self, revision: u64, project: Project, device: Device) {
        _ = self.0.send(Case { revision, project, device });
    }
}

impl Case {
    /// `worker` is kept for the next case, unless something went wrong.
    fn rule(&self, worker: &mut Option<(Client, Device)>) -> Result<Loaded, Finding> {
        let host = Host::on(Some(self.device.index.to_string()));
        let kept = worker.take().filter(|(_, device)| *device == self.device);
        let (client, device) = host.reconnect(kept).map_err(|fault| fault.in_build())?;
        let compiler = Compiler { client: &client, device: &device, timeout: host.timeout };
        let loaded = compiler.decide_options(&self.project, self.project.load()?)?;
        *worker = Some((client, device));
        Ok(loaded)
    }
}
