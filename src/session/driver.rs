//! The session's thread. It feeds the state machine and carries out its effects, and never waits for any of them.

use super::{
    core::{
        command::Command,
        machine::Machine,
        message::{Effect, Input, Now, WorkerId, WorkerNews},
        snapshot::Snapshot,
    },
    exchange::{Exchange, Handover},
};
use crate::{
    build::service::BuildService,
    diagnostics::fault::Fault,
    plan::{
        job::{Job, Op},
        reflection::Device,
    },
    worker::{self, Launch, Output, Reply, Worker},
};
use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

pub enum Message {
    Input(Input),
    /// Runs the frames on this worker, or on none. The one before goes back, to be dropped where GL is current.
    Connect(Box<Option<(Worker, Device)>>, mpsc::Sender<Option<Arc<Worker>>>),
    Quit,
}

pub struct Driver {
    machine: Machine,
    /// That of the last step.
    now: Now,
    builds: BuildService,
    worker: Option<(WorkerId, Arc<Worker>)>,
    workers_started: u64,
    messages: mpsc::Sender<Message>,
    exchange: Arc<Exchange>,
    console: Output,
    commands_taken: u64,
    /// It waits for the next snapshot, so that the window never has a frame that is newer than its snapshot.
    handover: Option<Handover>,
    /// Something has happened that the window should paint anew for.
    has_news: bool,
}

impl Driver {
    /// `messages` leads to the inbox that [`Self::run`] will be given.
    pub fn new(launch: Launch, messages: mpsc::Sender<Message>, console: Output) -> Self {
        let (for_news, for_changes) = (messages.clone(), messages.clone());
        let builds = BuildService::start(
            launch,
            move |request, news| _ = for_news.send(Message::Input(Input::Build(request, news))),
            move |files| _ = for_changes.send(Message::Input(Input::FilesChanged(files))),
        );
        let (machine, now) = (Machine::default(), Now { time: Instant::now(), op: 0 });
        let exchange = Arc::new(Exchange::new(machine.snapshot(now)));
        Self {
            machine,
            now,
            builds,
            worker: None,
            workers_started: 0,
            messages,
            exchange,
            console,
            commands_taken: 0,
            handover: None,
            has_news: false,
        }
    }

    pub fn exchange(&self) -> Arc<Exchange> {
        self.exchange.clone()
    }

    pub fn run(mut self, inbox: &mpsc::Receiver<Message>, wake_window: impl Fn()) {
        loop {
            let deadline = self.machine.deadline(self.now.time);
            let patience =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            match inbox.recv_timeout(patience).unwrap_or(Message::Input(Input::Tick)) {
                Message::Input(input) => self.feed(input),
                Message::Connect(worker, previous) => _ = previous.send(self.connect(*worker)),
                Message::Quit => return,
            }
            self.publish();
            if std::mem::take(&mut self.has_news) {
                wake_window();
            }
        }
    }

    /// Steps through `input`, and through the answers that its effects have at once.
    fn feed(&mut self, input: Input) {
        if let Input::Command(command) = &input {
            self.commands_taken += 1;
            self.has_news |= !matches!(command, Command::SetViewport(_));
        }
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            let op = self.worker.as_ref().map_or(0, |(_, worker)| worker.progress());
            self.now = Now { time: Instant::now(), op };
            for effect in self.machine.step(input, self.now) {
                inputs.extend(self.perform(effect));
            }
        }
    }

    fn perform(&mut self, effect: Effect) -> Option<Input> {
        match effect {
            Effect::Build(request) => self.builds.request(request),
            Effect::SkipDrafts => self.builds.skip_drafts(),
            Effect::RestartWorker(device) => return Some(Input::Restarted(self.restart_worker(&device))),
            Effect::EndWorker => self.end_worker(),
            Effect::Run(job) => return self.start_job(job),
            Effect::Unpack(binary) => self.worker.as_ref()?.1.send(worker::Command::Unpack(binary)),
            Effect::RequestSurfaces(id, shape) => {
                self.handover = Some(Handover::SurfaceRequest { id, worker: self.worker.as_ref()?.1.clone(), shape });
            }
            Effect::OfferFrame(frame) => {
                self.handover = Some(Handover::Frame(frame.into(), self.worker.as_ref()?.1.clone()))
            }
            Effect::WithdrawFrame => {
                let was_on_offer = self.handover.take().is_some() || self.exchange.take_frame().is_some();
                let (id, _) = self.worker.as_ref().filter(|_| was_on_offer)?;
                return Some(Input::Worker(*id, WorkerNews::FrameWithdrawn));
            }
            Effect::ClearConsole => self.console.clear(),
            Effect::Notice(notice) => {
                self.exchange.post_notice(notice);
                self.has_news = true;
            }
        }
        None
    }

    fn start_job(&self, job: Job) -> Option<Input> {
        let (id, worker) = self.worker.as_ref()?;
        let loads_a_program = job.ops.iter().any(|op| matches!(op, Op::Load(_)));
        if loads_a_program && worker.has_lost_its_folder() {
            return Some(Input::Worker(*id, WorkerNews::Failed(Fault::CacheDeleted)));
        }
        worker.send(worker::Command::Run(job));
        None
    }

    fn connect(&mut self, new: Option<(Worker, Device)>) -> Option<Arc<Worker>> {
        let previous = self.take_worker();
        let input = match new {
            Some((worker, device)) => {
                let (id, listener) = self.next_listener();
                worker.listen(listener);
                let is_local = worker.is_local();
                self.worker = Some((id, Arc::new(worker)));
                Input::Connected { worker: id, device: Arc::new(device), is_local }
            }
            None => Input::Disconnected,
        };
        self.commands_taken += 1;
        self.has_news = true;
        self.feed(input);
        previous
    }

    fn restart_worker(&mut self, device: &Device) -> Result<WorkerId, Fault> {
        self.end_worker();
        let (launch, (id, listener)) = (Launch::on_device(device), self.next_listener());
        let worker = Worker::spawn(&launch, self.console.clone(), listener)?;
        worker.send(launch.open(Vec::new()));
        self.worker = Some((id, Arc::new(worker)));
        Ok(id)
    }

    fn end_worker(&mut self) {
        // Releasing a faulted engine's objects can block in the driver.
        if let Some(local) = self.take_worker().filter(|worker| worker.is_local()) {
            std::thread::spawn(move || drop(local));
        }
    }

    /// With it goes whatever of its own still waits for the window.
    fn take_worker(&mut self) -> Option<Arc<Worker>> {
        self.handover = None;
        let untaken = self.exchange.handover.lock().take();
        drop(untaken);
        self.worker.take().map(|(_, worker)| worker)
    }

    fn next_listener(&mut self) -> (WorkerId, impl Fn(worker::Event) + Send + use<>) {
        self.workers_started += 1;
        let (id, messages) = (WorkerId(self.workers_started), self.messages.clone());
        let listener = move |event| {
            let news = match event {
                Ok(Reply::Ran(report)) => WorkerNews::Finished(report),
                Ok(_) => return,
                Err(fault) => WorkerNews::Failed(fault),
            };
            _ = messages.send(Message::Input(Input::Worker(id, news)));
        };
        (id, listener)
    }

    fn publish(&mut self) {
        let snapshot = Arc::new(self.machine.snapshot(self.now));
        let before = self.exchange.publish(snapshot.clone(), self.commands_taken);
        self.has_news |= differs_visibly(&before, &snapshot);
        if let Some(slow) = snapshot.slow_frame.as_ref().filter(|_| before.slow_frame != snapshot.slow_frame) {
            log::debug!("{}", slow.describe("has", self.now.time));
        }
        if let Some(handover) = self.handover.take() {
            *self.exchange.handover.lock() = Some(handover);
            self.has_news = true;
        }
    }
}

impl Drop for Driver {
    /// Nobody is left to wait for a command that will never be taken.
    fn drop(&mut self) {
        self.exchange.publish(self.exchange.snapshot_after(0), u64::MAX);
    }
}

/// All else changes only with a frame or a command.
fn differs_visibly(before: &Snapshot, after: &Snapshot) -> bool {
    let progress = |snapshot: &Snapshot| (snapshot.status, snapshot.revision, snapshot.is_built());
    progress(before) != progress(after) || before.findings != after.findings || before.slow_frame != after.slow_frame
}
