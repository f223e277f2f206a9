//! The one worker in which a project is built and run with no window.

use crate::{
    build::{
        compiler::{Compiler, DEFAULT_TIMEOUT},
        order::{Build, Order, Variant},
        prepare::{Compilers, EarlyBuild, Goal},
    },
    diagnostics::fault::Fault,
    plan::reflection::Device,
    source::Source,
    worker::{Client, Launch, Output},
};
use std::{sync::Arc, time::Duration};

/// Where and for how long work runs.
#[derive(Clone)]
pub struct RunOptions {
    pub launch: Launch,
    /// For one build or one frame.
    pub timeout: Duration,
    pub output: Output,
}

impl RunOptions {
    pub fn on(device: Option<String>) -> Self {
        Self { launch: Launch::on(device), timeout: DEFAULT_TIMEOUT, output: Output::default() }
    }

    /// With the driver's own defaults, as any other host has it. PoCL then compiles for each
    /// work-group size, which changes their ranking.
    pub fn with_plain_driver(mut self) -> Self {
        self.launch.environment.push(("POCL_WORK_GROUP_SPECIALIZATION", "1".into()));
        self
    }

    /// Starts a worker and opens the device in it.
    pub fn connect(&self) -> Result<(Client, Device), Fault> {
        let client = Client::spawn(&self.launch, self.output.clone())?;
        let device = client.open(&self.launch, Vec::new()).inspect_err(|_| client.close())?;
        Ok((client, device))
    }
}

/// A worker that is only started once a build needs it, and again when it is no longer fit for work.
pub struct LazyWorker {
    pub options: RunOptions,
    open: Option<(Client, Device)>,
}

impl LazyWorker {
    pub fn new(options: RunOptions) -> Self {
        Self { options, open: None }
    }

    /// Hands the open worker over.
    pub fn take(&mut self) -> Result<(Client, Device), Fault> {
        match self.open.take().filter(|(client, _)| client.is_fit()) {
            Some(open) => Ok(open),
            None => self.options.connect(),
        }
    }

    pub fn device(&mut self) -> Result<Device, Fault> {
        let open = self.take()?;
        Ok(self.open.insert(open).1.clone())
    }
}

impl Compilers for LazyWorker {
    /// The device cannot be opened.
    type Interruption = Fault;

    fn build(
        &mut self,
        source: &Arc<Source>,
        goal: Goal,
        _: &mut dyn FnMut(EarlyBuild),
    ) -> Result<Result<Arc<Build>, Fault>, Fault> {
        let (client, device) = self.take()?;
        let variant = if goal == Goal::LiveArms { Variant::Arms } else { Variant::Final(None) };
        let built = Compiler { client: &client, device: &device, timeout: self.options.timeout }
            .fulfil(&Order::new(source, variant, &device));
        if built.is_ok() {
            self.open = Some((client, device));
        } else {
            client.close();
        }
        Ok(built)
    }
}

impl Drop for LazyWorker {
    fn drop(&mut self) {
        if let Some((client, _)) = &self.open {
            client.close();
        }
    }
}
