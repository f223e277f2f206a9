//! The builds that one source needs, and what has come of them.
//!
//! Results are filed by what they are a build of, so a late one can never replace a newer one.

use super::{
    cache,
    compiler::{Build, Focus, Order, Variant},
};
use crate::{
    diagnostics::fault::Fault,
    plan::reflection::Device,
    source::{
        Source,
        rewrite::{Lifted, unchanged_kernels},
    },
};
use std::{sync::Arc, time::Instant};

pub struct Request {
    pub(super) source: Arc<Source>,
    pub(super) focus: Option<Focus>,
    pub(super) device: Device,
    /// The last final that built, and its source.
    pub(super) base: Option<(Arc<Source>, Arc<Build>)>,
}

/// The best that there is for the newest source.
#[derive(Clone)]
pub enum Outcome {
    /// With the build that has the kernels that it omits.
    Draft(Arc<Build>, Arc<Lifted>, Option<Arc<Build>>),
    Final(Arc<Build>),
    /// The compiler crashed or gave no answer.
    Fault(Fault),
}

/// An order, and its result once there is one.
pub(super) struct Ticket {
    pub(super) order: Order,
    pub(super) result: Option<Result<Arc<Build>, Fault>>,
}

pub struct Wanted {
    pub(super) since: Instant,
    pub(super) last: Ticket,
    /// The quick draft, then the optimised one that number edits are best served by.
    pub(super) drafts: Vec<Ticket>,
    /// A final of the same program, whose log is of another text.
    provisional: Option<Arc<Build>>,
    /// The rank of the last outcome handed out.
    pub(super) delivered: u8,
}

impl Request {
    /// Decides on the drafts, and looks into the cache. On a long source that takes a while.
    pub fn prepare(self) -> Wanted {
        let (Self { source, focus, device, base }, since) = (&self, Instant::now());
        let lifted = Arc::new(Lifted::of(source, device.has("cl_khr_fp64")));
        // The quick draft builds only the kernels that have changed since the last final.
        let partial = base.as_ref().and_then(|(old, build)| {
            let kernels = &build.reflection.kernels;
            let omitted = unchanged_kernels(old, source, kernels.iter().map(|kernel| &*kernel.name));
            (1..kernels.len())
                .contains(&omitted.len())
                .then(|| (Arc::new(lifted.without(omitted)), Some(build.clone())))
        });
        let (quick, base) = partial.unwrap_or((lifted.clone(), None));
        let drafts = [
            Variant::Draft { lifted: quick, optimised: false, base },
            Variant::Draft { lifted, optimised: true, base: None },
        ];
        // A draft may round otherwise, and looking at printf must not change a simulation.
        let drafts = drafts.into_iter().filter(|_| focus.is_none());
        let mut wanted = Wanted {
            since,
            last: Ticket::new(source, Variant::Final(*focus), device),
            drafts: drafts.map(|variant| Ticket::new(source, variant, device)).collect(),
            provisional: None,
            delivered: 0,
        };
        let keys: Vec<_> = wanted.drafts.iter().chain([&wanted.last]).map(|ticket| ticket.order.key).collect();
        keys.into_iter().filter_map(cache::get).for_each(|build| wanted.file(build.binary.key, Ok(build)));
        wanted
    }
}

impl Ticket {
    fn new(source: &Arc<Source>, variant: Variant, device: &Device) -> Self {
        Self { order: Order::new(source, variant, device), result: None }
    }

    pub(super) fn built(&self) -> Option<&Arc<Build>> {
        self.result.as_ref()?.as_ref().ok().filter(|build| build.failure.is_none())
    }
}

impl Wanted {
    pub(super) fn file(&mut self, key: u64, result: Result<Arc<Build>, Fault>) {
        match result {
            Ok(build) if key == self.last.order.key && !build.describes(&self.last.order.source) => {
                self.provisional = Some(build).filter(|build| build.failure.is_none());
            }
            result => {
                if let Some(ticket) =
                    self.drafts.iter_mut().chain([&mut self.last]).find(|ticket| ticket.order.key == key)
                {
                    ticket.result = Some(result);
                }
            }
        }
    }

    pub(super) fn best(&self) -> Option<(u8, Outcome)> {
        let draft = self.drafts.iter().rev().find_map(|ticket| match &ticket.order.variant {
            Variant::Draft { lifted, base, .. } => {
                Some((1, Outcome::Draft(ticket.built()?.clone(), lifted.clone(), base.clone())))
            }
            Variant::Final(_) => None,
        });
        let last = self.last.result.clone().map(|result| (3, result.map_or_else(Outcome::Fault, Outcome::Final)));
        last.or(self.provisional.clone().map(|build| (2, Outcome::Final(build)))).or(draft)
    }
}
