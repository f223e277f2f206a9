//! A worker for callers that may wait.

use super::{
    containment,
    handle::Worker,
    launch::Launch,
    output::Output,
    protocol::{Command, Event, Reply},
};
use crate::{
    diagnostics::fault::Fault,
    engine::{Compiled, GlProperties, Product, Surface, Survey, report::Report},
    plan::{
        job::{Job, Shape},
        reflection::Device,
    },
    trace,
};
use std::{
    sync::{Once, mpsc},
    time::{Duration, Instant},
};

/// How long a driver may take to list or open its devices.
const OPENING: Duration = Duration::from_secs(60);

/// After a timeout or an interruption, a client is of no further use.
pub struct Client {
    worker: Worker,
    events: mpsc::Receiver<Event>,
    interrupter: mpsc::Sender<Event>,
}

/// Sends a command, and takes the reply that belongs to it apart.
macro_rules! ask {
    ($client:expr, $command:expr, $timeout:expr, $reply:pat => $result:expr) => {
        match $client.call($command, $timeout)? {
            $reply => Ok($result),
            _ => Err(Fault::Unavailable("the worker answered out of turn".into())),
        }
    };
}

impl Client {
    pub fn spawn(launch: &Launch, output: Output) -> Result<Self, Fault> {
        static DEVICE_FILES: Once = Once::new();
        if !launch.uncontained && containment::lacks_device_files() {
            DEVICE_FILES.call_once(|| _ = Self::survey());
        }
        let (interrupter, events) = mpsc::channel();
        let sender = interrupter.clone();
        Ok(Self { worker: Worker::spawn(launch, output, move |event| _ = sender.send(event))?, events, interrupter })
    }

    pub fn local() -> Self {
        let (interrupter, events) = mpsc::channel();
        let sender = interrupter.clone();
        Self { worker: Worker::local(move |event| _ = sender.send(event)), events, interrupter }
    }

    /// A function that makes the present or the next call give up, from any thread.
    pub fn interrupter(&self) -> impl Fn() + Send + use<> {
        let (sender, since) = (self.interrupter.clone(), Instant::now());
        move || _ = sender.send(Err(Fault::Stopped(since.elapsed())))
    }

    fn call(&self, command: Command, timeout: Duration) -> Event {
        self.worker.send(command);
        self.wait(timeout)
    }

    /// Waits for the reply to a command that was sent through [`Self::worker`].
    pub fn wait(&self, timeout: Duration) -> Event {
        self.events.recv_timeout(timeout).unwrap_or(Err(Fault::Timeout(timeout)))
    }

    /// Whether an idle worker is still good for work.
    pub fn is_fit(&self) -> bool {
        matches!(self.wait(Duration::ZERO), Err(Fault::Timeout(_))) && !self.worker.has_lost_its_folder()
    }

    /// Lists the devices, in a process of its own, since a driver can crash even at that.
    pub fn survey() -> Result<Survey, Fault> {
        let client = Self::spawn(&Launch { uncontained: true, ..Launch::default() }, Output::default())?;
        let survey = ask!(client, Command::Survey, OPENING, Reply::Surveyed(survey) => survey);
        client.close();
        survey
    }

    pub fn open(&self, launch: &Launch, gl: GlProperties) -> Result<Device, Fault> {
        ask!(self, launch.open(gl), OPENING, Reply::Opened(device, calls) => {
            trace::extend(calls);
            *device
        })
    }

    pub fn compile(&self, text: String, options: &str, product: Product, timeout: Duration) -> Result<Compiled, Fault> {
        ask!(self, Command::Compile { text, options: options.into(), product }, timeout, Reply::Compiled(compiled) => compiled)
    }

    pub fn attach(&self, shape: Shape, surfaces: Vec<Surface>) -> Result<(), Fault> {
        ask!(self, Command::Attach { shape, surfaces }, OPENING, Reply::Attached(calls) => trace::extend(calls))
    }

    pub fn run(&self, job: Job, timeout: Duration) -> Result<Report, Fault> {
        ask!(self, Command::Run(job), timeout, Reply::Ran(report) => report)
    }

    pub fn worker(&self) -> &Worker {
        &self.worker
    }

    pub fn into_worker(self) -> Worker {
        self.worker
    }

    /// Ends the process, and waits until it is gone and all that it printed has been read.
    pub fn close(&self) {
        if self.worker.end() {
            while !matches!(self.wait(Duration::from_secs(2)), Err(Fault::Died { .. } | Fault::Timeout(_))) {}
        }
    }
}
