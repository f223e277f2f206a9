//! Builds the probes that tell what only the compiler knows, and keeps their answers.

use super::{Compiler, options};
use crate::{
    build::{
        cache,
        order::{Build, Order, cache_key},
    },
    diagnostics::fault::Fault,
    engine::Product,
    hash::key,
    plan::{
        job::Binary,
        probe::{Probe, arms, constants},
        reflection::{Answer, Layouts, Reflection, Signature},
    },
    source::Source,
};
use std::{ops::Range, sync::Arc};

impl Compiler<'_> {
    /// A build that only tells which arms are live.
    pub(super) fn arms(&self, order: &Order) -> Result<Arc<Build>, Fault> {
        let source = &*order.source;
        // Where the conditionals are malformed, the real build will say so.
        let kernels = self.probe(source, arms::text(source))?.unwrap_or_default();
        Ok(remember(order.key, Layouts { live: arms::read(source, &kernels), ..Layouts::default() }))
    }

    /// All that the signatures and the text do not tell, of a source that builds.
    pub(super) fn layouts(&self, source: &Source, kernels: &[Signature]) -> Result<Layouts, Fault> {
        let mut layouts = Layouts::by_text(source);
        if let Some(probe) = Probe::of(source, kernels) {
            let ask = || Ok(self.probe(source, probe.text())?.map(|kernels| probe.read(&kernels)));
            layouts = self.remembered(probe.key(), ask)?.unwrap_or(layouts);
        }
        let questions = &source.questions.all;
        if !questions.is_empty() {
            let ask = || {
                let constants = self.constants(source, 0..questions.len())?;
                Ok(Some(Layouts { constants, ..Layouts::default() }))
            };
            let known = self.remembered(key((source.interface_key(), questions)), ask)?;
            layouts.constants = known.unwrap_or_default().constants;
        }
        Ok(layouts)
    }

    /// A question that is no number fails the whole probe, so the halves of a failed one are asked apart.
    fn constants(&self, source: &Source, indices: Range<usize>) -> Result<Vec<Answer>, Fault> {
        match self.probe(source, constants::text(source, indices.clone()))? {
            Some(kernels) => Ok(constants::read(&kernels, indices)),
            None if indices.len() == 1 => Ok(vec![Answer::NoNumber]),
            None => {
                let middle = indices.start.midpoint(indices.end);
                let first = self.constants(source, indices.start..middle)?;
                Ok([first, self.constants(source, middle..indices.end)?].concat())
            }
        }
    }

    /// The kernels of `text`, a probe of `source`. `None` if it does not build.
    fn probe(&self, source: &Source, text: String) -> Result<Option<Vec<Signature>>, Fault> {
        let options = options(source).replace(" -Werror", "");
        let mut compiled =
            self.compile_with_shortcuts(source, &text, &format!("{options} -cl-opt-disable"), Product::Signatures)?;
        if compiled.failure.is_some() {
            compiled = self.compile(text, &options, Product::Signatures)?;
        }
        if let Some(failure) = &compiled.failure {
            log::warn!("a probe failed with {failure}\n{}", compiled.log);
        }
        Ok(compiled.failure.is_none().then_some(compiled.kernels))
    }

    /// The answer that the cache has for `question`, or else the one from `ask`.
    fn remembered(
        &self,
        question: u64,
        ask: impl FnOnce() -> Result<Option<Layouts>, Fault>,
    ) -> Result<Option<Layouts>, Fault> {
        let key = cache_key(self.device, question);
        if let Some(known) = cache::get(key) {
            return Ok(Some(known.reflection.layouts.clone()));
        }
        Ok(ask()?.map(|layouts| remember(key, layouts).reflection.layouts.clone()))
    }
}

/// Keeps a probe's answer in the cache, as a build with no program.
fn remember(key: u64, layouts: Layouts) -> Arc<Build> {
    let binary = Arc::new(Binary { key, ..Binary::default() });
    let build = Arc::new(Build { binary, reflection: Reflection { kernels: Vec::new(), layouts }, ..Build::default() });
    cache::put(&build);
    build
}
