//! Gets the newest source built the soonest way: from the cache, as a draft, and as the final.

use super::{
    compiler::{Build, Compiler, DEFAULT_TIMEOUT, Focus, Order, Variant},
    wanted::{Outcome, Request, Wanted},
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
/// For this long a draft has the cores to itself.
const RIGHT_OF_WAY: Duration = Duration::from_millis(600);
/// A build of more bytes than this leaves freed memory behind that is worth giving back.
const LARGE: usize = 256 << 10;

/// A compiler's report, which its thread sends back.
pub struct Finished {
    id: u64,
    /// `None` if the process is gone.
    station: Option<Station>,
    result: Result<Option<Arc<Build>>, Fault>,
}

/// A compiler's process.
struct Station {
    client: Client,
    device: Option<Device>,
    warm: bool,
}

struct Busy {
    id: u64,
    /// `None` for a warm-up.
    key: Option<u64>,
    since: Instant,
    interrupt: Box<dyn Fn() + Send>,
}

pub struct Builder {
    launch: Launch,
    idle: Vec<Station>,
    busy: Vec<Busy>,
    wanted: Option<Wanted>,
    /// The last final that built, and its source.
    base: Option<(Arc<Source>, Arc<Build>)>,
    /// Builds and frames fight for the same few cores.
    cramped: bool,
    /// A warm-up has failed, so no more spares are started.
    hopeless: bool,
    report: Arc<dyn Fn(Finished) + Send + Sync>,
}

impl Builder {
    pub fn new(launch: Launch, report: impl Fn(Finished) + Send + Sync + 'static) -> Self {
        let mut builder = Self {
            launch,
            idle: Vec::new(),
            busy: Vec::new(),
            wanted: None,
            base: None,
            cramped: true,
            hopeless: false,
            report: Arc::new(report),
        };
        // Its driver starts while the window does.
        if let Ok(station) = builder.spawn() {
            builder.dispatch(station, None, false);
        }
        builder
    }

    /// Moves to another device.
    pub fn relaunch(&mut self, launch: Launch) {
        self.busy.drain(..).for_each(|busy| (busy.interrupt)());
        (self.launch, self.idle, self.wanted, self.base, self.hopeless) = (launch, Vec::new(), None, None, false);
    }

    /// What [`Request::prepare`] needs to know, to get `source` built.
    pub fn request(&mut self, source: &Arc<Source>, focus: Option<Focus>, device: &Device) -> Request {
        self.cramped = !device.gpu && std::thread::available_parallelism().is_ok_and(|cores| cores.get() <= 4);
        if let Some(old) = self.wanted.as_ref().filter(|old| matches!(old.last.order.variant, Variant::Final(None))) {
            self.base =
                old.last.built().map(|build| (old.last.order.source.clone(), build.clone())).or(self.base.take());
        }
        Request { source: source.clone(), focus, device: device.clone(), base: self.base.clone() }
    }

    /// Builds `wanted` from now on, in place of what was.
    pub fn want(&mut self, mut wanted: Wanted) {
        // Failures are not cached, and still hold while the text stands.
        for ticket in self.wanted.take().into_iter().flat_map(|old| old.drafts.into_iter().chain([old.last])) {
            if let Some(Ok(build)) = ticket.result {
                wanted.file(ticket.order.key, Ok(build));
            }
        }
        self.wanted = Some(wanted);
    }

    /// Goes straight to the final, because a draft has failed to run.
    pub fn distrust_drafts(&mut self) {
        self.wanted.iter_mut().for_each(|wanted| wanted.drafts.clear());
    }

    pub fn cancel(&mut self) {
        self.wanted = None;
    }

    pub fn finished(&mut self, Finished { id, station, result }: Finished) {
        let Some(busy) = self.busy.iter().position(|busy| busy.id == id).map(|at| self.busy.remove(at)) else { return };
        self.idle.extend(station);
        match (busy.key, result.transpose(), &mut self.wanted) {
            (Some(key), Some(result), Some(wanted)) => wanted.file(key, result),
            (None, Some(Err(_)), _) => self.hopeless = true,
            _ => {}
        }
    }

    /// The build that the next number edit will run, once the final is done.
    pub fn number_draft(&self) -> Option<&Arc<Build>> {
        let wanted = self.wanted.as_ref().filter(|wanted| wanted.last.built().is_some())?;
        wanted.drafts.last()?.built()
    }

    /// Starts what is due, and returns an outcome that is better than the last one returned.
    pub fn poll(&mut self) -> Option<Outcome> {
        let wanted = self.wanted.as_ref()?;
        let mut due = Vec::new();
        if wanted.last.result.is_some() {
            due.extend(wanted.drafts.last().filter(|draft| draft.result.is_none() && wanted.last.built().is_some()));
        } else if wanted.best().is_some() {
            due.extend((wanted.since.elapsed() >= self.pause()).then_some(&wanted.last));
        } else {
            // Which draft is the quicker to build depends on the kernel, so with cores to spare both run.
            due.extend(
                wanted.drafts.iter().take(if self.cramped { 1 } else { 2 }).filter(|draft| draft.result.is_none()),
            );
            due.extend((due.is_empty() || !self.cramped).then_some(&wanted.last));
        }
        let due: Vec<_> = due.into_iter().map(|ticket| ticket.order.clone()).collect();
        let settled = due.is_empty() && wanted.last.result.is_some();
        due.into_iter().for_each(|order| self.start(order));
        if settled || !self.cramped {
            self.keep_spares();
        }
        let wanted = self.wanted.as_mut()?;
        let (rank, outcome) = wanted.best().filter(|(rank, _)| *rank > wanted.delivered)?;
        wanted.delivered = rank;
        Some(outcome)
    }

    fn pause(&self) -> Duration {
        if self.cramped { PAUSE } else { SHORT_PAUSE }
    }

    fn stations(&self) -> usize {
        if self.cramped { 2 } else { 4 }
    }

    /// For how long the final has been awaited.
    pub fn building(&self) -> Option<Duration> {
        self.wanted.as_ref().filter(|wanted| wanted.last.result.is_none()).map(|wanted| wanted.since.elapsed())
    }

    /// Whether no build is running or awaited.
    pub fn is_idle(&self) -> bool {
        self.busy.is_empty() && self.building().is_none()
    }

    /// Whether frames should leave the cores to a draft.
    pub fn has_right_of_way(&self) -> bool {
        let drafting = |wanted: &Wanted| {
            wanted.delivered == 0 && wanted.drafts.first().is_some_and(|quick| quick.result.is_none())
        };
        self.cramped
            && self.wanted.as_ref().is_some_and(|wanted| drafting(wanted) && wanted.since.elapsed() < RIGHT_OF_WAY)
    }

    fn start(&mut self, order: Order) {
        if self.busy.iter().any(|busy| busy.key == Some(order.key)) {
            return;
        }
        // One that was killed while it waited must not count against this source.
        self.idle.retain(|station| station.client.is_fit());
        let Some(wanted) = &self.wanted else { return };
        let is_wanted = |key| wanted.drafts.iter().chain([&wanted.last]).any(|ticket| Some(ticket.order.key) == key);
        // One that is only opening its device or warming up will be free sooner than a new one.
        let soon = self.busy.iter().any(|busy| busy.key.is_none() && busy.since.elapsed() < 5 * STALE);
        if self.idle.is_empty() && (soon || self.busy.len() >= self.stations()) {
            let stale = self.busy.iter().position(|busy| !is_wanted(busy.key) && busy.since.elapsed() > STALE);
            let Some(stale) = stale.filter(|_| !soon) else { return };
            (self.busy.remove(stale).interrupt)();
        }
        self.idle.sort_by_key(|station| station.warm);
        match self.idle.pop().map_or_else(|| self.spawn(), Ok) {
            Ok(station) => self.dispatch(station, Some(order), true),
            Err(fault) => self.wanted.iter_mut().for_each(|wanted| wanted.file(order.key, Err(fault.clone()))),
        }
    }

    /// Keeps enough warm compilers, and ends builds that have long been of no use.
    fn keep_spares(&mut self) {
        if let Some(wanted) = self.wanted.as_ref().filter(|wanted| wanted.last.result.is_some()) {
            let useless = |busy: &mut Busy| {
                busy.key.is_some_and(|key| wanted.drafts.iter().all(|d| d.order.key != key))
                    && busy.since.elapsed() > 5 * STALE
            };
            self.busy.extract_if(.., useless).for_each(|busy| (busy.interrupt)());
        }
        if self.hopeless || self.cramped && !self.busy.is_empty() {
            return;
        }
        let cold = self.idle.iter().position(|station| !station.warm).map(|at| self.idle.remove(at));
        if let Some(station) =
            cold.or_else(|| (self.idle.len() + self.busy.len() < self.stations()).then(|| self.spawn().ok())?)
        {
            self.dispatch(station, None, true);
        }
    }

    fn spawn(&self) -> Result<Station, Fault> {
        Ok(Station { client: Client::spawn(&self.launch, Output::default())?, device: None, warm: false })
    }

    /// Has `station` open its device on a thread, and with `compile` build `order` or warm up.
    fn dispatch(&mut self, mut station: Station, order: Option<Order>, compile: bool) {
        let since = Instant::now();
        let id = crate::hash::key((since, self.busy.len()));
        let key = order.as_ref().map(|order| order.key);
        self.busy.push(Busy { id, key, since, interrupt: Box::new(station.client.interrupter()) });
        let (launch, report) = (self.launch.clone(), self.report.clone());
        std::thread::spawn(move || {
            let result = station.work(&launch, order.as_ref(), compile);
            let large = matches!(&result, Ok(Some(build)) if build.size() > LARGE);
            report(Finished { id, station: result.is_ok().then_some(station), result });
            if large {
                worker::release_memory();
            }
        });
    }
}

impl Station {
    fn work(&mut self, launch: &Launch, order: Option<&Order>, compile: bool) -> Result<Option<Arc<Build>>, Fault> {
        let device = self.device.take().map_or_else(|| self.client.open(launch, Vec::new()), Ok)?;
        let compiler = Compiler { client: &self.client, device: self.device.insert(device), timeout: DEFAULT_TIMEOUT };
        self.warm |= compile;
        match order {
            Some(order) => compiler.build(order).map(Some),
            None if compile => compiler.warm_up().map(|()| None),
            None => Ok(None),
        }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        self.busy.iter().for_each(|busy| (busy.interrupt)());
    }
}
