//! One frame at a time through the runner, and what happens when one goes wrong.

mod compose;

use super::{Session, inspection::Asked, pump::Message};
use crate::{
    build::program::Program,
    diagnostics::fault::{Activity, Fault},
    engine::{Surface, report::Report},
    finding::{Code, Finding},
    plan::{
        DEFAULT_CANVAS,
        job::{Shape, Show},
        reflection::Device,
        schedule::Scheduler,
    },
    worker::{Command, Event, Launch, Reply, Worker},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// A change ends a frame that is older than this, and than [`OVERDUE_FACTOR`] times the last.
const OVERDUE: Duration = Duration::from_secs(2);
const OVERDUE_FACTOR: u32 = 5;
/// A frame is called slow from this age on.
const SLOW: Duration = Duration::from_secs(1);
/// Where the display sets no pace, frames still come no faster than this.
const MIN_INTERVAL: Duration = Duration::from_micros(6500);
/// A still picture at a lowered scale is drawn in full after this long.
const REFINE_AFTER: Duration = Duration::from_millis(400);

pub(super) struct Frames {
    runner: Option<Worker>,
    generation: u64,
    pub scheduler: Scheduler,
    /// The shape of the runner's surfaces, and the one that the next frame waits for.
    attached: Option<Shape>,
    wanted: Option<Shape>,
    /// The slot that the window is showing.
    front: usize,
    flight: Option<InFlight>,
    ready: Option<Delivery>,
    /// An edit or a new value waits.
    pub changed: bool,
    /// Anything else waits that may need a frame.
    pub stirred: bool,
    /// The inspector's questions are new.
    pub curious: bool,
    /// Each frame differs from the one before.
    moving: bool,
    last: compose::Last,
    pub canvas: [usize; 2],
    pub scale: f32,
    /// That of the frame that the window has taken.
    pub shown_scale: f32,
    started: Instant,
    /// When a frame was last seen making memory, which is slow for a large input but never hangs.
    making: Instant,
    took: Duration,
    min_interval: Duration,
    dispatched: u64,
    /// The key of the draft that the runner has been given to unpack.
    unpacked: Option<u64>,
    /// A runner has died while idle, and none has finished a job since.
    fragile: bool,
    /// When the session's thread will wake by itself.
    pub alarm: Option<Instant>,
}

impl Default for Frames {
    fn default() -> Self {
        Self {
            runner: None,
            generation: 0,
            scheduler: Scheduler::default(),
            attached: None,
            wanted: None,
            front: 0,
            flight: None,
            ready: None,
            changed: false,
            stirred: false,
            curious: false,
            moving: false,
            last: compose::Last::default(),
            canvas: DEFAULT_CANVAS,
            scale: 1.0,
            shown_scale: 1.0,
            started: Instant::now(),
            making: Instant::now(),
            took: Duration::ZERO,
            min_interval: MIN_INTERVAL,
            dispatched: 0,
            unpacked: None,
            fragile: false,
            alarm: None,
        }
    }
}

struct InFlight {
    program: Arc<Program>,
    frame: u64,
    /// One for each op.
    activities: Vec<Activity>,
    delivery: Delivery,
    asked: Asked,
    /// It ran the passes of an ordinary frame, so its time means something.
    typical: bool,
    /// No bounds checks were part of that time.
    bare: bool,
    ran: bool,
}

/// A finished frame.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub slot: usize,
    /// `None` where the canvas shows a table, or nothing.
    pub show: Option<Show>,
    pub revision: u64,
    pub draft: bool,
    /// The render scale.
    pub scale: f32,
}

/// A frame that is taking long.
pub struct Flight {
    /// What is at work, as the start of a sentence.
    pub subject: String,
    pub age: Duration,
}

impl Session {
    /// Runs the frames on `worker` from now on. Its device must be open.
    pub fn host(&mut self, worker: Worker, device: Device) {
        if self.device.as_ref() != Some(&device) {
            self.launch = Launch::on(Some(device.index.to_string()));
            if self.device.replace(device).is_some() {
                self.builder.relaunch(self.launch.clone());
                (self.newest, self.good) = (None, None);
                self.scale.forget();
                // Other arms of an `#if` may be live here, with other `@options`.
                self.edited();
            }
            self.request_build();
        }
        worker.listen(self.listener());
        self.install(Some(worker));
        self.change();
        self.wake();
    }

    /// Lets go of the runner, as must be done before the GL objects that it shares go.
    pub fn unhost(&mut self) {
        self.install(None);
    }

    fn listener(&self) -> impl Fn(Event) + Send + use<> {
        let (messages, generation) = (self.messages.clone(), self.frames.generation + 1);
        move |event| _ = messages.send(Message::Runner(generation, event))
    }

    /// A new runner has no memory, so this is a reset.
    fn install(&mut self, runner: Option<Worker>) {
        let Frames { generation, canvas, shown_scale, min_interval, dispatched, fragile, .. } = self.frames;
        self.frames = Frames {
            runner,
            generation: generation + 1,
            canvas,
            shown_scale,
            min_interval,
            dispatched,
            fragile,
            stirred: true,
            ..Frames::default()
        };
        (self.player.last, self.news) = (None, true);
    }

    /// Replaces the runner with a new worker process.
    fn restart(&mut self) {
        let worker = Worker::spawn(&self.launch, self.output.clone(), self.listener());
        worker.iter().for_each(|worker| worker.send(self.launch.open(Vec::new())));
        self.notice = worker.as_ref().err().map(ToString::to_string);
        self.install(worker.ok());
    }

    /// PoCL writes a binary out to the runner's own folder when it loads it. That is done before a number edit needs it.
    pub(super) fn unpack_number_draft(&mut self) {
        let is_pocl = self.device.as_ref().is_some_and(Device::is_pocl);
        if let Some((runner, draft)) = self.frames.runner.as_ref().zip(self.builder.number_draft()).filter(|_| is_pocl)
            && self.frames.unpacked.replace(draft.binary.key) != Some(draft.binary.key)
        {
            runner.send(Command::Unpack(draft.binary.clone()));
        }
    }

    /// Whether the engine runs in this process.
    pub fn is_local(&self) -> bool {
        self.frames.runner.as_ref().is_some_and(Worker::is_local)
    }

    /// The shape of the two surfaces that the next frame waits for, if it does.
    pub fn wanted_shape(&self) -> Option<Shape> {
        self.frames.wanted.filter(|_| self.frames.flight.is_none() && self.frames.ready.is_none())
    }

    pub fn provide(&mut self, shape: Shape, surfaces: Vec<Surface>) {
        self.frames
            .runner
            .iter()
            .zip([surfaces])
            .for_each(|(runner, surfaces)| runner.send(Command::Attach { shape, surfaces }));
        (self.frames.attached, self.frames.wanted, self.frames.curious) = (Some(shape), None, true);
    }

    /// Stops the frames for a reason that the window has met.
    pub fn halt(&mut self, why: String) {
        (self.halted, self.frames.wanted) = (Some(Finding::error(Code::Driver, why)), None);
    }

    /// Whether no frame is due, running or waiting to be taken.
    pub fn is_still(&self) -> bool {
        let frames = &self.frames;
        !(frames.changed || frames.stirred || self.is_animated()) && frames.flight.is_none() && frames.ready.is_none()
    }

    pub fn has_frame(&self) -> bool {
        self.frames.ready.is_some()
    }

    /// The newest finished frame. Its slot is the window's until the next one is taken.
    pub fn take_frame(&mut self) -> Option<Delivery> {
        let delivery = self.frames.ready.take()?;
        (self.frames.front, self.shown) = (delivery.slot, delivery.show.clone());
        self.frames.shown_scale = delivery.scale;
        Some(delivery)
    }

    /// The frame in flight, if it is slow.
    pub fn slow_frame(&self) -> Option<Flight> {
        let age = self.frames.started.elapsed();
        let subject = match self.activity()? {
            Activity::Running(kernel) => format!("`{kernel}`"),
            Activity::Making(memory) => format!("The filling of `{memory}`"),
            _ => "The engine".into(),
        };
        (age >= SLOW).then_some(Flight { subject, age })
    }

    fn activity(&self) -> Option<Activity> {
        Some(
            self.frames
                .flight
                .as_ref()?
                .activities
                .get(self.frames.runner.as_ref()?.progress())
                .cloned()
                .unwrap_or_default(),
        )
    }

    /// How long the last frame took, from here to the engine and back.
    pub fn frame_time(&self) -> Duration {
        self.frames.took
    }

    /// How many jobs have dispatched kernels.
    pub fn dispatched(&self) -> u64 {
        self.frames.dispatched
    }

    /// Lets frames come as fast as they are taken.
    pub fn uncap(&mut self) {
        self.frames.min_interval = Duration::ZERO;
    }

    /// Ends the frame in flight, and waits for a change.
    pub fn stop(&mut self) {
        if self.frames.flight.is_some() {
            self.stuck = self.is_local();
            if !self.stuck {
                self.fail(&Fault::Stopped(self.frames.started.elapsed()));
            }
        }
    }

    fn overdue_at(&self) -> Instant {
        self.frames.started.max(self.frames.making) + OVERDUE.max(self.frames.took * OVERDUE_FACTOR)
    }

    fn is_animated(&self) -> bool {
        self.player.playing && (self.frames.moving || self.profile.is_some() || self.calls.is_some())
    }

    /// When the session next needs attention, if nothing happens before.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let (frames, now) = (&self.frames, Instant::now());
        let frame = match &frames.flight {
            Some(_) if frames.changed && !self.is_local() => Some(self.overdue_at()),
            Some(_) => Some(frames.started + SLOW),
            None if self.is_animated() => Some(frames.started + frames.min_interval),
            None => self.scale.can_refine().then(|| frames.started + frames.took + REFINE_AFTER),
        };
        let builds = (!self.builder.is_idle())
            .then(|| now + Duration::from_millis(if self.building().is_some() { 20 } else { 500 }));
        frame.filter(|&at| at > now).into_iter().chain(builds).min()
    }

    /// Starts the next frame if one is due. The window calls this after it has steered.
    pub fn advance(&mut self) {
        self.proceed();
        // The session's thread sleeps until a deadline, which may just have moved.
        if self.news || self.deadline().is_some_and(|deadline| self.frames.alarm.is_none_or(|alarm| deadline < alarm)) {
            self.wake();
        }
    }

    pub(super) fn proceed(&mut self) {
        let now = Instant::now();
        if self.frames.flight.is_some() {
            let slow = self.frames.started.elapsed() >= SLOW;
            self.news |= slow;
            if slow && matches!(self.activity(), Some(Activity::Making(_))) {
                self.frames.making = now;
            }
            if self.frames.changed && now >= self.overdue_at() && !self.is_local() {
                let slow = self.slow_frame().map_or(String::new(), |slow| {
                    format!("{} had run for {:.1} s, so it was ended. ", slow.subject, slow.age.as_secs_f32())
                });
                self.restart();
                self.notice = Some(slow + "That is a reset: time and memory start again.");
            } else {
                return;
            }
        }
        if self.frames.changed && self.frames.runner.as_ref().is_some_and(Worker::has_lost_its_folder) {
            self.restart();
            self.notice = Some("The engine was started again, since the cache was deleted. That is a reset.".into());
        }
        if self.halted.is_some() || self.frames.runner.is_none() {
            return;
        }
        if !self.is_animated()
            && self.scale.can_refine()
            && now >= self.frames.started + self.frames.took + REFINE_AFTER
            && !self.frames.stirred
        {
            (self.scale.refined, self.frames.stirred) = (true, true);
        }
        let frames = &self.frames;
        let paced = frames.ready.is_none() && !self.builder.has_right_of_way();
        if frames.changed
            || paced
                && (frames.stirred && !self.is_animated()
                    || self.is_animated() && now >= frames.started + frames.min_interval)
        {
            self.compose();
        }
    }

    pub(super) fn hear(&mut self, generation: u64, event: Event) {
        match event {
            _ if generation != self.frames.generation => {}
            Ok(Reply::Ran(report)) => self.land(report),
            Ok(_) => {}
            Err(fault) => self.fail(&fault),
        }
    }

    fn land(&mut self, report: Report) {
        let Some(flight) = self.frames.flight.take() else { return };
        let (frames, program) = (&mut self.frames, flight.program);
        (self.news, frames.fragile) = (true, false);
        if flight.ran {
            frames.took = frames.started.elapsed();
            self.calls = self.calls.take().map(|_| report.calls);
        }
        if flight.typical && (!program.code.draft || self.device.as_ref().is_some_and(|device| !device.gpu)) {
            if program.plan.is_scalable() {
                self.scale.observe(frames.scale, report.busy);
            }
            if let Some(profile) =
                self.profile.as_mut().filter(|_| !program.code.draft && flight.bare && !report.timings.is_empty())
            {
                profile.add(program.code.binary.key, frames.canvas, &report.timings);
            }
        }
        self.answers.update(flight.asked, report.readings, &program.plan.memories);
        frames.ready = Some(flight.delivery);
        // A frame of a project that has been left must not become this one's last good.
        if self.program().is_some() {
            self.good = Some(program);
        }
    }

    fn fail(&mut self, fault: &Fault) {
        let (activity, changed, was_local) = (self.activity(), self.frames.changed, self.is_local());
        let flight = self.frames.flight.take();
        if flight.is_none() && std::mem::replace(&mut self.frames.fragile, true) {
            self.install(None);
            return self.halt(format!("the engine cannot be started: {fault}. Choose a device to try again"));
        }
        if matches!(fault, Fault::Stray(_)) {
            // Work-items that were ended have left their memory half done.
            self.frames.scheduler.reset();
            (self.frames.last, self.player.last, self.news) = (compose::Last::default(), None, true);
        } else {
            // Releasing a faulted engine's objects can block in the driver, and the window must not wait.
            if let Some(local) = self.frames.runner.take_if(|runner| runner.is_local()) {
                std::thread::spawn(move || drop(local));
            }
            self.restart();
        }
        let was_local = was_local && !self.is_local();
        let Some((flight, activity)) = flight.zip(activity) else {
            self.notice = Some(format!("The engine was started again, since {fault}. That is a reset."));
            return;
        };
        let finding = flight.program.explain(fault, &activity, flight.frame);
        log::info!("{finding}");
        if flight.program.code.draft {
            self.builder.distrust_drafts();
        }
        // A draft may fail where its final would not. But a GPU's fault is costly, and is the code's own.
        let faulted_gpu = self.device.as_ref().is_some_and(|device| device.gpu)
            && matches!(fault, Fault::Call { call, .. } if call == "clFinish");
        self.condemned = (faulted_gpu || !flight.program.code.draft).then_some(flight.program.revision);
        let changed = changed && !(faulted_gpu && self.revision == flight.program.revision);
        let moved = if was_local { " The engine has moved to a worker process, over the copy link." } else { "" };
        if changed && !matches!(fault, Fault::Stopped(_)) {
            self.notice = Some(format!("{}. That is a reset.{moved}", finding.message));
            self.change();
        } else {
            self.notice = was_local.then(|| moved.trim().into());
            self.halted = Some(finding);
        }
    }
}
