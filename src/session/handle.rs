//! The window's end of a session.

use super::{
    core::{
        command::Command,
        message::{Frame, Input, WorkerNews},
        snapshot::Snapshot,
    },
    driver::{Driver, Message},
    exchange::{Exchange, Handover},
};
use crate::{
    engine::Surface,
    link::{Connection, LinkError, Screen},
    plan::{job::Shape, preset::Override, reflection::Device},
    storage::files,
    worker::{self, Launch, Output, Worker},
};
use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread::JoinHandle,
};

/// Dropping it ends all of the session's processes.
pub struct Session {
    messages: mpsc::Sender<Message>,
    exchange: Arc<Exchange>,
    commands_sent: AtomicU64,
    /// What kernels print.
    pub console: Output,
    thread: Option<JoinHandle<()>>,
}

impl Session {
    /// `wake` is called whenever there is something new to show.
    pub fn start(launch: Launch, wake: impl Fn() + Send + 'static) -> Self {
        let (messages, inbox) = mpsc::channel();
        let console = Output::default();
        let driver = Driver::new(launch, messages.clone(), console.clone());
        let exchange = driver.exchange();
        let thread = std::thread::spawn(move || driver.run(&inbox, wake));
        Self { messages, exchange, commands_sent: AtomicU64::new(0), console, thread: Some(thread) }
    }

    pub fn send(&self, command: Command) {
        self.send_counted(Message::Input(Input::Command(command)));
    }

    fn send_counted(&self, message: Message) {
        self.commands_sent.fetch_add(1, Ordering::Relaxed);
        _ = self.messages.send(message);
    }

    /// Adds annotations as a preset would.
    pub fn annotate(&self, target: &str, text: &str) {
        let typed = Override::typed(target, text, &files::working_folder());
        self.send(Command::AddOverride(Override { from_window: true, ..typed }));
    }

    /// The state after all commands so far. The session's thread does nothing slow, so the wait for that is short.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.exchange.snapshot_after(self.commands_sent.load(Ordering::Relaxed))
    }

    /// Queues a notice for the user, after those of the session's own.
    pub fn tell(&self, notice: impl Into<String>) {
        self.exchange.post_notice(notice.into());
    }

    pub fn has_notices(&self) -> bool {
        !self.exchange.notices.lock().is_empty()
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.exchange.notices.lock())
    }

    /// Runs the frames on a worker whose device is open, or on none. The one before has ended when this returns,
    /// as it must before the GL objects that it shares go.
    pub fn run_on(&self, worker: Option<(Worker, Device)>) {
        let (sender, previous) = mpsc::channel();
        self.send_counted(Message::Connect(worker.into(), sender));
        drop(previous.recv());
    }

    /// The newest finished frame. That hands the slot of the one before back to OpenCL, so `finish_reading`
    /// must first see to it that nothing reads that any more.
    pub fn take_frame(&self, finish_reading: impl FnOnce()) -> Option<Frame> {
        if !self.exchange.has_frame() {
            return None;
        }
        finish_reading();
        let (frame, worker) = self.exchange.take_frame()?;
        // No job runs until the session has heard that the frame is taken.
        if worker.is_local() && frame.show.is_some() {
            worker.send(worker::Command::Present(frame.slot));
        }
        _ = self.messages.send(Message::Input(Input::Worker(frame.worker, WorkerNews::FrameTaken)));
        Some(frame)
    }

    /// If the next frame waits for surfaces, attaches those that `allocate` makes for a shape and a worker.
    /// Returns what else it has made, which replaces the like of the surfaces before.
    pub fn provide_surfaces<T>(
        &self,
        allocate: impl FnOnce(Shape, &Worker) -> Result<(T, Vec<Surface>), LinkError>,
    ) -> Option<T> {
        let is_request = |handover: &mut Handover| matches!(handover, Handover::SurfaceRequest { .. });
        let request = self.exchange.handover.lock().take_if(is_request);
        let Some(Handover::SurfaceRequest { id, worker, shape }) = request else { return None };
        let (own, news) = match allocate(shape, &worker) {
            Ok((own, surfaces)) => {
                worker.send(worker::Command::Attach { shape, surfaces });
                (Some(own), WorkerNews::SurfacesAttached)
            }
            Err(why) => (None, WorkerNews::SurfacesRefused(why.to_string())),
        };
        _ = self.messages.send(Message::Input(Input::Worker(id, news)));
        own
    }

    /// Moves the frames to a new link.
    pub fn connect(&self, screen: &mut Screen, Connection { link, worker, device, calls }: Connection) {
        self.run_on(Some((worker, device)));
        screen.use_link(link, calls);
    }

    /// Gives `screen` the finished frame if there is one, and the session the surfaces that it waits for.
    pub fn present_on(&self, screen: &mut Screen) -> Option<Frame> {
        let frame = self.take_frame(|| screen.finish_reading());
        if let Some(frame) = &frame {
            // The next frame is already running while this one is uploaded.
            screen.show(frame.slot, frame.show.clone());
        }
        let slots = self.provide_surfaces(|shape, worker| {
            screen.follow_engine(worker.is_local());
            screen.allocate(shape)
        });
        if let Some(slots) = slots {
            screen.use_slots(slots);
        }
        frame
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.messages.send(Message::Quit);
        _ = self.thread.take().map(JoinHandle::join);
    }
}
