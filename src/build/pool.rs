//! The window's compilers: kept warm, and given the newest source's drafts and final in the soonest order.

use super::{
    cache,
    compiler::{Compiler, DEFAULT_TIMEOUT},
    order::{Build, Order, Variant},
    wanted::{Base, OrderedBuild, Wanted},
};
use crate::{
    diagnostics::fault::Fault,
    plan::reflection::Device,
    source::Source,
    worker::{self, Client, Launch, Output},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// Where builds and frames share few cores, the final waits for this long a pause in the edits.
const PAUSE: Duration = Duration::from_millis(250);
/// Elsewhere it only waits out a number that is being dragged.
const SHORT_PAUSE: Duration = Duration::from_millis(60);
/// A build that nobody wants any more is ended at this age, if its compiler is needed.
const STALE: Duration = Duration::from_secs(1);
/// It is ended at this age in any case. A warm-up is waited for as long.
const VERY_STALE: Duration = Duration::from_secs(5);
/// For this long a draft has the cores to itself.
const RIGHT_OF_WAY: Duration = Duration::from_millis(600);
/// A build of more bytes than this leaves freed memory behind that is worth giving back.
const LARGE: usize = 256 << 10;

/// What a compiler's thread sends back.
pub struct Finished {
    id: u64,
    /// `None` if it is gone.
    process: Option<CompilerProcess>,
    result: Result<Option<Arc<Build>>, Fault>,
}

struct CompilerProcess {
    client: Client,
    /// `None` until it is open.
    device: Option<Device>,
    is_warm: bool,
}

enum Task {
    OpenDevice,
    WarmUp,
    Build(Order),
}

struct BusyCompiler {
    id: u64,
    /// That of its order. `None` while it only gets ready.
    key: Option<u64>,
    since: Instant,
    interrupt: Box<dyn Fn() + Send>,
}

pub struct Pool {
    launch: Launch,
    idle: Vec<CompilerProcess>,
    busy: Vec<BusyCompiler>,
    tasks_started: u64,
    wanted: Option<Wanted>,
    base: Option<Base>,
    /// Builds and frames run on the same few cores.
    has_few_cores: bool,
    /// Then no more spares are started.
    has_failed_to_warm_up: bool,
    on_finished: Arc<dyn Fn(Finished) + Send + Sync>,
}

impl Pool {
    /// What `on_finished` hears must come back through [`Self::finished`].
    pub fn new(launch: Launch, on_finished: impl Fn(Finished) + Send + Sync + 'static) -> Self {
        let mut pool = Self {
            launch,
            idle: Vec::new(),
            busy: Vec::new(),
            tasks_started: 0,
            wanted: None,
            base: None,
            has_few_cores: true,
            has_failed_to_warm_up: false,
            on_finished: Arc::new(on_finished),
        };
        // Its driver starts while the window does.
        if let Ok(process) = pool.spawn() {
            pool.dispatch(process, Task::OpenDevice);
        }
        pool
    }

    pub fn move_to(&mut self, device: &Device) {
        self.interrupt(|_| true);
        self.idle.clear();
        self.launch = Launch::on_device(device);
        self.wanted = None;
        self.base = None;
        self.has_failed_to_warm_up = false;
    }

    /// Builds `goal` of `source` from now on, in place of what was wanted.
    pub fn want(&mut self, source: &Arc<Source>, goal: Variant, device: &Device) {
        self.has_few_cores = !device.gpu && std::thread::available_parallelism().is_ok_and(|cores| cores.get() <= 4);
        let earlier = self.wanted.take();
        self.base = earlier.as_ref().and_then(Wanted::as_base).or(self.base.take());
        let mut wanted = Wanted::new(source, goal, self.base.as_ref(), device);
        // Failures are not cached, and still hold while the text stands.
        for ordered in earlier.iter().flat_map(Wanted::all) {
            if let Some(Ok(build)) = &ordered.result {
                wanted.file(ordered.order.key, Ok(build.clone()));
            }
        }
        self.wanted = Some(wanted);
    }

    pub fn wanted(&self) -> Option<&Wanted> {
        self.wanted.as_ref()
    }

    pub fn want_nothing(&mut self) {
        self.base = self.wanted.take().as_ref().and_then(Wanted::as_base).or(self.base.take());
    }

    /// Sees to it that the build with this key is made anew when it is next wanted.
    pub fn forget(&mut self, key: u64) {
        cache::forget(key);
        self.wanted = None;
        self.base = None;
    }

    /// Goes straight to the final, because a draft has failed to run.
    pub fn skip_drafts(&mut self) {
        if let Some(wanted) = &mut self.wanted {
            wanted.drafts.clear();
        }
    }

    pub fn finished(&mut self, Finished { id, process, result }: Finished) {
        let Some(busy) = self.busy.extract_if(.., |busy| busy.id == id).next() else { return };
        self.idle.extend(process);
        match (busy.key, result.transpose(), &mut self.wanted) {
            (Some(key), Some(result), Some(wanted)) => wanted.file(key, result),
            (None, Some(Err(_)), _) => self.has_failed_to_warm_up = true,
            _ => {}
        }
    }

    /// The build that the next number edit will run, once the final is done.
    pub fn number_draft(&self) -> Option<&Arc<Build>> {
        let wanted = self.wanted.as_ref().filter(|wanted| wanted.goal.built().is_some())?;
        wanted.drafts.last()?.built()
    }

    /// Whether no compiler is at work.
    pub fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }

    /// Whether frames should leave the cores to a draft.
    pub fn needs_all_cores(&self) -> bool {
        let Some(wanted) = self.wanted.as_ref().filter(|_| self.has_few_cores) else { return false };
        let is_drafting = wanted.early_build().is_none() && wanted.drafts.first().is_some_and(OrderedBuild::is_pending);
        is_drafting && wanted.since.elapsed() < RIGHT_OF_WAY
    }

    /// Starts what is due. Time alone can make something due, so this is called now and then.
    pub fn tend(&mut self) {
        let Some(wanted) = &self.wanted else { return };
        let due: Vec<_> = self.due(wanted).into_iter().map(|ordered| ordered.order.clone()).collect();
        let is_done = due.is_empty() && !wanted.goal.is_pending();
        for order in due {
            self.start(order);
        }
        if is_done || !self.has_few_cores {
            self.keep_spares();
        }
    }

    fn due<'a>(&self, wanted: &'a Wanted) -> Vec<&'a OrderedBuild> {
        if !wanted.goal.is_pending() {
            let number_draft = wanted.drafts.last().filter(|draft| draft.is_pending() && wanted.goal.built().is_some());
            return Vec::from_iter(number_draft);
        }
        if wanted.early_build().is_some() {
            let pause = if self.has_few_cores { PAUSE } else { SHORT_PAUSE };
            return Vec::from_iter((wanted.since.elapsed() >= pause).then_some(&wanted.goal));
        }
        // Which draft is the quicker to build depends on the kernel, so with cores to spare both run.
        let drafts = wanted.drafts.iter().take(if self.has_few_cores { 1 } else { 2 });
        let mut due: Vec<_> = drafts.filter(|draft| draft.is_pending()).collect();
        if due.is_empty() || !self.has_few_cores {
            due.push(&wanted.goal);
        }
        due
    }

    fn most_processes(&self) -> usize {
        if self.has_few_cores { 2 } else { 4 }
    }

    fn wanted_keys(&self) -> Vec<u64> {
        self.wanted.iter().flat_map(Wanted::all).map(|ordered| ordered.order.key).collect()
    }

    /// Does nothing if the order is under way, or if it must wait for a compiler.
    fn start(&mut self, order: Order) {
        if self.busy.iter().any(|busy| busy.key == Some(order.key)) {
            return;
        }
        // One that was killed while it waited must not count against this source.
        self.idle.retain(|process| process.client.is_fit());
        if self.idle.is_empty() && !self.make_room() {
            return;
        }
        self.idle.sort_by_key(|process| process.is_warm);
        match (self.idle.pop().map_or_else(|| self.spawn(), Ok), &mut self.wanted) {
            (Ok(process), _) => self.dispatch(process, Task::Build(order)),
            (Err(fault), Some(wanted)) => wanted.file(order.key, Err(fault)),
            (Err(_), None) => {}
        }
    }

    /// Returns whether a new process should be started.
    fn make_room(&mut self) -> bool {
        // One that is only getting ready will be free sooner than a new one.
        if self.busy.iter().any(|busy| busy.key.is_none() && busy.since.elapsed() < VERY_STALE) {
            return false;
        }
        if self.busy.len() < self.most_processes() {
            return true;
        }
        let wanted = self.wanted_keys();
        let is_stale =
            |busy: &&BusyCompiler| busy.key.is_none_or(|key| !wanted.contains(&key)) && busy.since.elapsed() > STALE;
        let Some(stale) = self.busy.iter().find(is_stale).map(|busy| busy.id) else { return false };
        self.interrupt(|busy| busy.id == stale);
        true
    }

    /// Keeps enough warm compilers, and ends builds that have long been of no use.
    fn keep_spares(&mut self) {
        if self.wanted.as_ref().is_some_and(|wanted| !wanted.goal.is_pending()) {
            let wanted = self.wanted_keys();
            self.interrupt(|busy| {
                busy.key.is_some_and(|key| !wanted.contains(&key)) && busy.since.elapsed() > VERY_STALE
            });
        }
        if self.has_failed_to_warm_up || self.has_few_cores && !self.busy.is_empty() {
            return;
        }
        let mut cold = self.idle.extract_if(.., |process| !process.is_warm).next();
        if cold.is_none() && self.idle.len() + self.busy.len() < self.most_processes() {
            cold = self.spawn().ok();
        }
        if let Some(process) = cold {
            self.dispatch(process, Task::WarmUp);
        }
    }

    fn interrupt(&mut self, wanted: impl Fn(&BusyCompiler) -> bool) {
        for busy in self.busy.extract_if(.., |busy| wanted(busy)) {
            (busy.interrupt)();
        }
    }

    fn spawn(&self) -> Result<CompilerProcess, Fault> {
        Ok(CompilerProcess { client: Client::spawn(&self.launch, Output::default())?, device: None, is_warm: false })
    }

    /// Has `process` do `task`, with a thread to wait for it.
    fn dispatch(&mut self, mut process: CompilerProcess, task: Task) {
        self.tasks_started += 1;
        let id = self.tasks_started;
        let key = if let Task::Build(order) = &task { Some(order.key) } else { None };
        let interrupt = Box::new(process.client.interrupter());
        self.busy.push(BusyCompiler { id, key, since: Instant::now(), interrupt });
        let (launch, on_finished) = (self.launch.clone(), self.on_finished.clone());
        std::thread::spawn(move || {
            let result = process.perform(&launch, &task);
            let is_large = matches!(&result, Ok(Some(build)) if build.size() > LARGE);
            on_finished(Finished { id, process: result.is_ok().then_some(process), result });
            if is_large {
                worker::release_memory();
            }
        });
    }
}

impl CompilerProcess {
    fn perform(&mut self, launch: &Launch, task: &Task) -> Result<Option<Arc<Build>>, Fault> {
        let device = match self.device.take() {
            Some(device) => device,
            None => self.client.open(launch, Vec::new())?,
        };
        let compiler = Compiler { client: &self.client, device: self.device.insert(device), timeout: DEFAULT_TIMEOUT };
        self.is_warm |= !matches!(task, Task::OpenDevice);
        match task {
            Task::OpenDevice => Ok(None),
            Task::WarmUp => compiler.warm_up().map(|()| None),
            Task::Build(order) => compiler.build(order).map(Some),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.interrupt(|_| true);
    }
}
