//! The builds that one source needs, and what has come of them.
//!
//! Results are filed by what they are a build of, so a late one can never replace a newer one.

use super::{
    cache,
    order::{Build, Order, Variant},
    prepare::EarlyBuild,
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

/// An order, and its result once there is one.
pub struct OrderedBuild {
    pub order: Order,
    pub result: Option<Result<Arc<Build>, Fault>>,
}

/// The last final that has built, from which a quick draft takes the kernels that have not changed.
#[derive(Clone)]
pub struct Base {
    pub source: Arc<Source>,
    pub build: Arc<Build>,
}

pub struct Wanted {
    pub since: Instant,
    /// The build that is really asked for.
    pub goal: OrderedBuild,
    /// The quick draft, then the optimised one that number edits are best served by.
    pub drafts: Vec<OrderedBuild>,
    /// A final of the same program, whose log is of another text.
    provisional: Option<Arc<Build>>,
}

impl OrderedBuild {
    pub fn is_pending(&self) -> bool {
        self.result.is_none()
    }

    pub fn built(&self) -> Option<&Arc<Build>> {
        let build = self.result.as_ref()?.as_ref().ok()?;
        build.failure.is_none().then_some(build)
    }
}

impl Wanted {
    /// Decides on the drafts, and looks into the cache. On a long source that takes a while.
    pub fn new(source: &Arc<Source>, goal: Variant, base: Option<&Base>, device: &Device) -> Self {
        let since = Instant::now();
        // A draft may round otherwise, and looking at printf must not change a simulation.
        let drafts =
            if matches!(goal, Variant::Final(None)) { drafts(source, base, device).into() } else { Vec::new() };
        let ordered = |variant| OrderedBuild { order: Order::new(source, variant, device), result: None };
        let mut wanted =
            Self { since, goal: ordered(goal), drafts: drafts.into_iter().map(ordered).collect(), provisional: None };
        let keys: Vec<_> = wanted.all().map(|ordered| ordered.order.key).collect();
        for build in keys.into_iter().filter_map(cache::get) {
            wanted.file(build.binary.key, Ok(build));
        }
        wanted
    }

    pub fn all(&self) -> impl Iterator<Item = &OrderedBuild> {
        self.drafts.iter().chain([&self.goal])
    }

    pub fn file(&mut self, key: u64, result: Result<Arc<Build>, Fault>) {
        if let Ok(build) = &result
            && key == self.goal.order.key
            && !build.describes(&self.goal.order.source)
        {
            self.provisional = build.failure.is_none().then(|| build.clone());
            return;
        }
        let mut all = self.drafts.iter_mut().chain([&mut self.goal]);
        if let Some(ordered) = all.find(|ordered| ordered.order.key == key) {
            ordered.result = Some(result);
        }
    }

    /// The best that can run while the goal is awaited.
    pub fn early_build(&self) -> Option<EarlyBuild> {
        let draft = self.drafts.iter().rev().find_map(|ordered| match &ordered.order.variant {
            Variant::Draft { lifted, base, .. } => {
                Some(EarlyBuild::Draft { build: ordered.built()?.clone(), lifted: lifted.clone(), base: base.clone() })
            }
            _ => None,
        });
        self.provisional.clone().map(EarlyBuild::Provisional).or(draft)
    }

    /// What later quick drafts can borrow from, if the goal is such a build.
    pub fn as_base(&self) -> Option<Base> {
        let build = self.goal.built().filter(|_| matches!(self.goal.order.variant, Variant::Final(None)))?;
        Some(Base { source: self.goal.order.source.clone(), build: build.clone() })
    }
}

fn drafts(source: &Source, base: Option<&Base>, device: &Device) -> [Variant; 2] {
    let lifted = Arc::new(Lifted::of(source, device.has("cl_khr_fp64")));
    let partial = base.and_then(|base| {
        let kernels = &base.build.reflection.kernels;
        let omitted = unchanged_kernels(&base.source, source, kernels.iter().map(|kernel| &*kernel.name));
        let omits_some = (1..kernels.len()).contains(&omitted.len());
        omits_some.then(|| Variant::Draft {
            lifted: Arc::new(lifted.without(omitted)),
            optimised: false,
            base: Some(base.build.clone()),
        })
    });
    let quick = partial.unwrap_or_else(|| Variant::Draft { lifted: lifted.clone(), optimised: false, base: None });
    [quick, Variant::Draft { lifted, optimised: true, base: None }]
}
