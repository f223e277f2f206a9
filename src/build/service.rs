//! The window's build thread. It takes each request down the common path, until a newer one comes.

use super::{
    cache,
    order::{Build, Focus, Order, Variant},
    pool::{Finished, Pool},
    prepare::{Compilers, EarlyBuild, Goal, Prepared, Progress, prepare},
    project::Project,
    reader::Reader,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{job::Binary, reflection::Device},
    source::Source,
    worker::Launch,
};
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::Duration,
};

/// How often the pool is tended while a build is awaited, and while only spare work goes on.
const WHILE_BUILDING: Duration = Duration::from_millis(20);
const WHILE_BUSY: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default)]
pub struct BuildRequest {
    /// Each answer carries it. No two requests of a session have the same.
    pub number: u64,
    pub project: Arc<Project>,
    /// Without one, the files are only read.
    pub device: Option<Arc<Device>>,
    pub focus: Option<Focus>,
    /// The keys of the binaries that the driver has refused since the last request.
    pub refused: Vec<u64>,
}

/// The answers to one request, in the order in which they can come.
#[derive(Clone, Debug)]
pub enum BuildNews {
    Progress(Progress),
    /// All that was at hand has been told, and a compiler is awaited.
    Compiling {
        needs_all_cores: bool,
    },
    Final(Prepared),
    /// The binary that the next number edit will run.
    NumberDraft(Arc<Binary>),
    /// No compiler is at work any more.
    Idle,
}

enum Message {
    Request(BuildRequest),
    SkipDrafts,
    Finished(Box<Finished>),
    Quit,
}

/// Dropping it ends all compilers.
pub struct BuildService {
    messages: mpsc::Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl BuildService {
    /// `on_news` gets the number of the request too. `on_change` hears of changes to the files that were read.
    pub fn start(
        launch: Launch,
        on_news: impl Fn(u64, BuildNews) + Send + 'static,
        on_change: impl Fn(BTreeSet<PathBuf>) + Send + 'static,
    ) -> Self {
        let (messages, inbox) = mpsc::channel();
        let finished = messages.clone();
        let thread = std::thread::spawn(move || {
            let pool = Pool::new(launch, move |done| _ = finished.send(Message::Finished(done.into())));
            let mut server =
                Server { pool, inbox, request: BuildRequest::default(), next: Next::Wait, on_news: &on_news };
            server.run(&mut Reader::watching(on_change));
        });
        Self { messages, thread: Some(thread) }
    }

    pub fn request(&self, request: BuildRequest) {
        _ = self.messages.send(Message::Request(request));
    }

    pub fn skip_drafts(&self) {
        _ = self.messages.send(Message::SkipDrafts);
    }
}

impl Drop for BuildService {
    fn drop(&mut self) {
        _ = self.messages.send(Message::Quit);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Server<'a> {
    pool: Pool,
    inbox: mpsc::Receiver<Message>,
    /// The one that is being served.
    request: BuildRequest,
    next: Next,
    on_news: &'a dyn Fn(u64, BuildNews),
}

enum Next {
    Wait,
    Serve(BuildRequest),
    Quit,
}

/// The request will get no final answer: there is a newer one, or no device.
struct Abandoned;

impl Server<'_> {
    fn run(&mut self, reader: &mut Reader) {
        loop {
            match std::mem::replace(&mut self.next, Next::Wait) {
                Next::Wait => self.wait(Duration::MAX),
                Next::Serve(request) => self.serve(request, reader),
                Next::Quit => return,
            }
        }
    }

    fn serve(&mut self, request: BuildRequest, reader: &mut Reader) {
        if let Some((_, device)) =
            self.request.device.as_ref().zip(request.device.as_ref()).filter(|(old, new)| old != new)
        {
            self.pool.move_to(device);
        }
        self.request = request.clone();
        let on_news = self.on_news;
        let mut is_loaded = false;
        let on_progress = |progress| {
            is_loaded |= matches!(progress, Progress::Loaded(_));
            on_news(request.number, BuildNews::Progress(progress));
        };
        let Ok(prepared) = prepare(&request.project, reader, self, on_progress) else { return };
        let has_read_all = prepared.program.is_some();
        self.tell(BuildNews::Final(prepared));
        // A project that has failed half-way still needs the files that it did not get to.
        if has_read_all {
            reader.unwatch_unread();
        }
        if !is_loaded {
            self.pool.want_nothing();
        }
        self.build_ahead();
    }

    /// Gets the number draft built and the compilers warm, unless a request comes first.
    fn build_ahead(&mut self) {
        let mut has_told_of_draft = false;
        while matches!(self.next, Next::Wait) {
            self.pool.tend();
            if let Some(draft) = self.pool.number_draft().filter(|_| !has_told_of_draft) {
                has_told_of_draft = true;
                self.tell(BuildNews::NumberDraft(draft.binary.clone()));
            }
            if self.pool.is_idle() {
                return self.tell(BuildNews::Idle);
            }
            self.wait(WHILE_BUSY);
        }
    }

    fn tell(&self, news: BuildNews) {
        (self.on_news)(self.request.number, news);
    }

    /// Takes all messages that have come, waiting at most `patience` for the first.
    fn wait(&mut self, patience: Duration) {
        for message in self.inbox.recv_timeout(patience).into_iter().chain(self.inbox.try_iter()) {
            match message {
                Message::Request(request) => {
                    request.refused.iter().for_each(|&key| self.pool.forget(key));
                    self.next = Next::Serve(request);
                }
                Message::SkipDrafts => self.pool.skip_drafts(),
                Message::Finished(finished) => self.pool.finished(*finished),
                Message::Quit => self.next = Next::Quit,
            }
        }
    }
}

impl Compilers for Server<'_> {
    type Interruption = Abandoned;

    fn build(
        &mut self,
        source: &Arc<Source>,
        goal: Goal,
        on_early: &mut dyn FnMut(EarlyBuild),
    ) -> Result<Result<Arc<Build>, Fault>, Abandoned> {
        let Some(device) = self.request.device.clone() else {
            self.tell(BuildNews::Compiling { needs_all_cores: false });
            return Err(Abandoned);
        };
        let variant = if goal == Goal::LiveArms { Variant::Arms } else { Variant::Final(self.request.focus) };
        // This leaves the pool at its work, which is likely to be wanted again.
        if goal == Goal::LiveArms
            && let Some(known) = cache::fulfilling(&Order::new(source, Variant::Arms, &device))
        {
            return Ok(Ok(known));
        }
        self.pool.want(source, variant, &device);
        let (mut has_told_of_early, mut told_need) = (false, None);
        while matches!(self.next, Next::Wait) {
            let wanted = self.pool.wanted().ok_or(Abandoned)?;
            if let Some(result) = wanted.goal.result.clone() {
                return Ok(result);
            }
            if let Some(early) = wanted.early_build().filter(|_| !has_told_of_early) {
                has_told_of_early = true;
                on_early(early);
            }
            self.pool.tend();
            let needs_all_cores = self.pool.needs_all_cores();
            if told_need.replace(needs_all_cores) != Some(needs_all_cores) {
                self.tell(BuildNews::Compiling { needs_all_cores });
            }
            self.wait(WHILE_BUILDING);
        }
        Err(Abandoned)
    }
}
