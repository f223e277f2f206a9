//! All that is around a session, played by hand: the user, the build thread, the worker, the window and the clock.

use super::kernels::{Contents, Engine, Flaw, Kind, Text, flaw_in};
use crate::{
    build::{prepare::Progress, project::Project, service::BuildNews},
    diagnostics::{fault::Fault, status::Death},
    plan::{job::Job, number::Number, reflection::Device},
    session::core::{
        command::{Command, Viewport},
        machine::Machine,
        message::{Effect, Frame, Input, Now, WorkerId, WorkerNews},
        snapshot::{Snapshot, Status},
    },
};
use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

/// The guess for a parameter of this name.
const START_GAIN: i32 = 1;

pub struct World {
    machine: Machine,
    now: Now,
    pub text: Text,
    gain: i32,
    /// The requests that the build thread has not begun, and the answers that have not arrived.
    requests: VecDeque<u64>,
    answers: VecDeque<(u64, BuildNews)>,
    last_request: u64,
    worker: WorkerId,
    engine: Engine,
    job: Option<Job>,
    slots: [Contents; 2],
    offered: Option<Frame>,
    wants_surfaces: bool,
    /// What the window and the workers have sent, and the session has not yet heard.
    in_the_post: VecDeque<(WorkerId, WorkerNews)>,
    /// The window's frame, and its picture.
    shown: Option<(Frame, Contents)>,
    pub notices: Vec<String>,
    /// The text has had its error shown.
    has_shown_error: bool,
}

fn device(index: usize) -> Arc<Device> {
    let large = 1 << 30;
    Arc::new(Device { index, max_group: [64; 3], max_allocation: large, global_memory: large, ..Device::default() })
}

impl World {
    pub fn new(kind: Kind) -> Self {
        let mut world = Self {
            machine: Machine::default(),
            now: Now { time: Instant::now(), op: 0 },
            text: Text { project: 0, kind, flaw: Flaw::None, number: 0, seed: 0 },
            gain: START_GAIN,
            requests: VecDeque::new(),
            answers: VecDeque::new(),
            last_request: 0,
            worker: WorkerId(0),
            engine: Engine::default(),
            job: None,
            slots: Default::default(),
            offered: None,
            wants_surfaces: false,
            in_the_post: VecDeque::new(),
            shown: None,
            notices: Vec::new(),
            has_shown_error: false,
        };
        world.open_other_project();
        world.resize(16);
        world.connect(0);
        world
    }

    pub fn snapshot(&self) -> Snapshot {
        self.machine.snapshot(self.now)
    }

    pub fn command(&mut self, command: Command) {
        self.feed(Input::Command(command));
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Text)) {
        change(&mut self.text);
        self.has_shown_error = false;
        self.feed(Input::FilesChanged(Default::default()));
    }

    pub fn open_other_project(&mut self) {
        self.text.project = (self.text.project + 1) % 2;
        self.gain = START_GAIN;
        self.has_shown_error = false;
        self.command(Command::Open { project: Box::new(Project::default()), moved_values: Default::default() });
    }

    pub fn set_gain(&mut self, gain: i32) {
        self.gain = gain;
        self.command(Command::SetValue { name: "gain".into(), numbers: Some(vec![Number::Whole(gain.into())]) });
    }

    pub fn resize(&mut self, side: usize) {
        self.command(Command::SetViewport(Viewport { room: Some([side; 2]), ..Viewport::default() }.into()));
    }

    pub fn connect(&mut self, device_index: usize) {
        self.replace_worker();
        self.feed(Input::Connected { worker: self.worker, device: device(device_index), is_local: false });
    }

    pub fn kill_worker(&mut self) {
        self.job = None;
        self.in_the_post
            .push_back((self.worker, WorkerNews::Failed(Fault::Died { how: Death::Killed, said: String::new() })));
    }

    /// The old one's job may still end, and its answer come late.
    fn replace_worker(&mut self) {
        if self.job.take().is_some() {
            self.in_the_post.push_back((self.worker, WorkerNews::Finished(Default::default())));
        }
        self.worker.0 += 1;
        self.engine = Engine::default();
        self.offered = None;
        self.wants_surfaces = false;
    }

    /// Ticks at each deadline on the way.
    pub fn pass_time(&mut self, duration: Duration) {
        let end = self.now.time + duration;
        while let Some(deadline) = self.machine.deadline(self.now.time).filter(|deadline| *deadline <= end) {
            self.now.time = deadline;
            self.feed(Input::Tick);
        }
        self.now.time = end;
        self.feed(Input::Tick);
    }

    /// The build thread reads the text for its next request, or one of its answers arrives.
    pub fn build(&mut self, with_draft: bool) -> bool {
        if let Some(request) = self.requests.pop_front() {
            let mut news = vec![BuildNews::Compiling { needs_all_cores: with_draft }];
            if self.text.flaw == Flaw::Unreadable {
                news.clear();
            } else if with_draft && !self.text.has_error() {
                news.push(BuildNews::Progress(Progress::Early(self.text.prepared(true))));
            }
            news.extend([BuildNews::Final(self.text.prepared(false)), BuildNews::Idle]);
            self.answers.extend(news.into_iter().map(|news| (request, news)));
            return true;
        }
        let Some((request, news)) = self.answers.pop_front() else { return false };
        self.deliver(Input::Build(request, news), request != self.last_request);
        true
    }

    /// The worker ends its job, unless that hangs.
    pub fn work(&mut self) -> bool {
        let Some(job) = self.job.take_if(|job| !matches!(flaw_in(job), Some((_, Flaw::Hangs)))) else { return false };
        let news = match flaw_in(&job) {
            Some(_) => WorkerNews::Failed(Fault::Died { how: Death::Aborted, said: String::new() }),
            None => {
                if let Some(picture) = self.engine.run(&job) {
                    self.slots[job.slot] = picture;
                }
                WorkerNews::Finished(Default::default())
            }
        };
        self.in_the_post.push_back((self.worker, news));
        true
    }

    /// The window takes the offered frame, or makes the surfaces.
    pub fn paint(&mut self) -> bool {
        if let Some(frame) = self.offered.take() {
            self.in_the_post.push_back((frame.worker, WorkerNews::FrameTaken));
            self.shown = Some((frame.clone(), self.slots[frame.slot].clone()));
            return true;
        }
        let wants_surfaces = std::mem::take(&mut self.wants_surfaces);
        if wants_surfaces {
            self.in_the_post.push_back((self.worker, WorkerNews::SurfacesAttached));
        }
        wants_surfaces
    }

    pub fn deliver_post(&mut self) -> bool {
        let Some((worker, news)) = self.in_the_post.pop_front() else { return false };
        self.deliver(Input::Worker(worker, news), worker != self.worker);
        true
    }

    /// Lets everyone but the user go on until nothing is left to do, and returns the status then.
    pub fn settle(&mut self) -> Status {
        for _ in 0..200 {
            if self.build(false) || self.deliver_post() || self.work() || self.paint() {
                continue;
            }
            if self.machine.deadline(self.now.time).is_none() {
                return self.snapshot().status;
            }
            self.pass_time(Duration::from_secs(1));
            // A kernel that hangs with no change behind it waits for the user.
            if self.snapshot().slow_frame.is_some_and(|slow| self.now.time - slow.started > Duration::from_secs(120)) {
                self.command(Command::Stop);
            }
        }
        panic!("the session does not come to rest");
    }

    fn deliver(&mut self, input: Input, is_stale: bool) {
        if !is_stale {
            return self.feed(input);
        }
        let before = digest(&self.snapshot());
        let effects = self.machine.step(input, self.now);
        assert!(effects.is_empty(), "a stale answer has had effects: {effects:?}");
        assert_eq!(before, digest(&self.snapshot()), "a stale answer has changed the state");
    }

    fn feed(&mut self, input: Input) {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            for effect in self.machine.step(input, self.now) {
                inputs.extend(self.perform(effect));
            }
        }
        self.check();
    }

    fn perform(&mut self, effect: Effect) -> Option<Input> {
        match effect {
            Effect::Build(request) => {
                self.requests.push_back(request.number);
                self.last_request = request.number;
            }
            Effect::RestartWorker(_) => {
                self.replace_worker();
                return Some(Input::Restarted(Ok(self.worker)));
            }
            Effect::EndWorker => self.replace_worker(),
            Effect::Run(job) => {
                assert!(
                    self.job.is_none() && self.offered.is_none() && !self.wants_surfaces,
                    "a job starts out of turn"
                );
                let in_use = self.shown.as_ref().filter(|(frame, _)| frame.worker == self.worker);
                assert!(in_use.is_none_or(|(frame, _)| frame.slot != job.slot), "a job writes to the window's slot");
                self.now.op = flaw_in(&job).map_or(0, |(op, _)| op);
                self.job = Some(job);
            }
            Effect::RequestSurfaces(..) => self.wants_surfaces = true,
            Effect::OfferFrame(frame) => self.offered = Some(frame),
            Effect::WithdrawFrame => {
                return self.offered.take().map(|_| Input::Worker(self.worker, WorkerNews::FrameWithdrawn));
            }
            Effect::Notice(notice) => self.notices.push(notice),
            Effect::SkipDrafts | Effect::Unpack(_) | Effect::ClearConsole => {}
        }
        None
    }

    /// What must hold after every step.
    fn check(&mut self) {
        let snapshot = self.snapshot();
        assert!(
            self.machine.deadline(self.now.time).is_none_or(|deadline| deadline > self.now.time),
            "a deadline was missed"
        );
        let running = snapshot.running.as_ref().map(|program| Text::of(program.code.binary.key));
        assert!(running.is_none_or(|text| text.project == self.text.project), "another project's program is running");

        let has_error = snapshot.findings.iter().any(|finding| finding.message == "no");
        assert!(has_error || !self.has_shown_error, "an error has gone while its cause is there");
        self.has_shown_error = has_error && self.text.has_error() && snapshot.is_built();

        if matches!(snapshot.status, Status::Final | Status::Continued) {
            let (frame, picture) = self.shown.as_ref().expect("a picture");
            assert_eq!(running, Some(self.text), "the status is {:?} for an older text", snapshot.status);
            assert!(!frame.is_draft && snapshot.findings.is_empty());
            // The window may have taken a frame that the session has yet to hear of, and whose own word counts.
            if !frame.is_continued {
                assert_eq!(*picture, self.text.rendered(self.gain, frame.number), "frame {}", frame.number);
            }
        }
    }
}

fn digest(snapshot: &Snapshot) -> impl PartialEq + std::fmt::Debug + use<> {
    let programs = [&snapshot.program, &snapshot.running].map(|program| program.as_ref().map(Arc::as_ptr));
    (
        snapshot.status,
        snapshot.findings.clone(),
        programs,
        snapshot.clock,
        snapshot.is_settled,
        snapshot.is_still,
        snapshot.building_since,
    )
}
