//! Builds the probes that tell what only the compiler knows, and keeps their answers.

use super::{Build, Compiler, cache_key, options};
use crate::{
    build::{
        cache,
        project::{Loaded, Project},
    },
    diagnostics::fault::Fault,
    engine::Product,
    finding::{Code, Finding},
    hash::key,
    plan::{
        job::Binary,
        probe::{Probe, arms, constants},
        reflection::{Answer, Layouts, Reflection, Signature},
    },
    source::Source,
};
use std::{collections::BTreeSet, ops::Range, sync::Arc};

/// How many `@options` may be taken from arms that only the compiler can judge. Each costs a probe.
const MAX_CONDITIONAL_OPTIONS: usize = 32;

impl Compiler<'_> {
    /// Loads `project` again with each `@options` whose `#if` arm is live on this device. They are taken
    /// from the top, since one may open the next one's arm.
    pub fn decide_options(&self, project: &Project, mut loaded: Loaded) -> Result<Loaded, Finding> {
        let mut taken = BTreeSet::new();
        while !loaded.source.conditional_options.is_empty() {
            let source = &loaded.source;
            let live = self.live_arms(source).map_err(|fault| fault.in_build().at(source.place(0)))?;
            let next = source.conditional_options.iter().find(|(_, offset)| source.is_live(*offset, &live));
            let Some((place, _)) = next else { break };
            if taken.len() == MAX_CONDITIONAL_OPTIONS {
                let message = format!("at most {MAX_CONDITIONAL_OPTIONS} @options may stand in live arms of an #if");
                return Err(Finding::error(Code::Annotation, message)
                    .at(place.clone())
                    .hint("Write several options on one line."));
            }
            taken.insert(place.clone());
            loaded = project.load_with(taken.clone())?;
        }
        Ok(Loaded { undecided: false, ..loaded })
    }

    fn live_arms(&self, source: &Source) -> Result<Vec<bool>, Fault> {
        let text = arms::text(source);
        let ask = || {
            // Where the conditionals are malformed, the real build will say so.
            let kernels = self.probe(source, text.clone())?.unwrap_or_default();
            Ok(Some(Layouts { live: arms::read(source, &kernels), ..Layouts::default() }))
        };
        Ok(self.remembered(key((&text, &source.options)), ask)?.unwrap_or_default().live)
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
        let mut compiled = self.hastily(source, &text, &format!("{options} -cl-opt-disable"), Product::Signatures)?;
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
        let Some(layouts) = ask()? else { return Ok(None) };
        let reflection = Reflection { kernels: Vec::new(), layouts: layouts.clone() };
        cache::put(&Arc::new(Build {
            binary: Arc::new(Binary { key, ..Binary::default() }),
            reflection,
            ..Build::default()
        }));
        Ok(Some(layouts))
    }
}
