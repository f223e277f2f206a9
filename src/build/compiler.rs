//! Builds one variant of a source in a worker, with all the reflection that a plan needs.

mod probes;

use super::{
    cache,
    order::{Build, Order, Variant},
    slim_header, workarounds,
};
use crate::{
    bounds::CheckOptions,
    diagnostics::{fault::Fault, log as driver_log},
    engine::{Compiled, Product},
    hash::key,
    plan::{
        job::Binary,
        reflection::{Device, Layouts, Reflection, Signature},
    },
    source::{
        Source,
        rewrite::{LITERALS, Lifted},
    },
    worker::Client,
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// How long one build or one frame may take, unless `--timeout` says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// A worker with an open device, and how long it may take.
pub struct Compiler<'a> {
    pub client: &'a Client,
    pub device: &'a Device,
    pub timeout: Duration,
}

impl Compiler<'_> {
    /// The build for `order`, from the cache if it is there.
    pub fn fulfil(&self, order: &Order) -> Result<Arc<Build>, Fault> {
        cache::fulfilling(order).map_or_else(|| self.build(order), Ok)
    }

    pub fn build(&self, order: &Order) -> Result<Arc<Build>, Fault> {
        let (source, started) = (&*order.source, Instant::now());
        let mut options = options(source);
        let mut compiled = match &order.variant {
            Variant::Arms => return self.arms(order),
            Variant::Final(_) => {
                if self.device.is_nvidia() {
                    options += " -nv-line-info";
                }
                self.compile(order.final_text(), &options, order.product(self.device))?
            }
            Variant::Draft { lifted, optimised, .. } => {
                if !optimised {
                    options += " -cl-opt-disable";
                }
                self.compile_with_shortcuts(source, &lifted.text(source), &options, order.product(self.device))?
            }
        };
        let has_function_without_arguments =
            source.outline.functions.iter().any(|function| function.arguments.is_empty());
        if matches!(order.variant, Variant::Final(_))
            && compiled.failure.is_some()
            && driver_log::blames_generated_ptx(&compiled.log)
            && has_function_without_arguments
        {
            options = options.replacen(ARGUMENT_INFO, "", 1);
            compiled = self.in_two_steps(order, &options)?;
        }
        if let Variant::Draft { lifted, base, .. } = &order.variant {
            let takes_literals =
                |kernel: &mut Signature| kernel.arguments.pop().is_some_and(|last| last.name == LITERALS);
            if !compiled.kernels.iter_mut().all(takes_literals) {
                compiled.failure = Some(Fault::Unavailable("a macro writes one of the kernels".into()));
            }
            let borrowed = base.iter().flat_map(|base| &base.reflection.kernels);
            compiled.kernels.extend(borrowed.filter(|kernel| lifted.omitted.contains(&kernel.name)).cloned());
            if let Some(failure) = &compiled.failure {
                log::debug!("a draft is dropped: {failure}\n{}", compiled.log);
            }
        }
        for argument in compiled.kernels.iter_mut().flat_map(|kernel| &mut kernel.arguments) {
            argument.restore_names(source);
        }
        let Compiled { failure, log, kernels, binary, checked } = compiled;
        let layouts = if failure.is_none() { self.layouts(source, &kernels)? } else { Layouts::by_text(source) };
        let checked = checked.map(|text| Binary {
            key: key(order.key),
            options: options.clone(),
            bytes: text.into(),
            checked: true,
        });
        let build = Arc::new(Build {
            binary: Arc::new(Binary { key: order.key, options, bytes: binary, checked: false }),
            checked: checked.map(Arc::new),
            failure,
            log,
            reflection: Reflection { kernels, layouts },
            text_key: key(&source.text),
        });
        log::debug!("a build with `{}` took {:.0?}", build.binary.options, started.elapsed());
        if build.failure.is_none() {
            cache::put(&build);
        }
        Ok(build)
    }

    /// NVIDIA writes bad PTX for a kernel without arguments when it is asked for argument info. So
    /// the text is built without that, and the draft's text, whose kernels all have one, is asked.
    fn in_two_steps(&self, order: &Order, plain: &str) -> Result<Compiled, Fault> {
        let mut compiled = self.compile(order.final_text(), plain, order.product(self.device))?;
        let draft = Lifted::of(&order.source, false).text(&order.source);
        let mut asked = self.compile(draft, &options(&order.source), Product::Signatures)?;
        for kernel in &mut compiled.kernels {
            if let Some(known) = asked
                .kernels
                .iter_mut()
                .find(|known| known.name == kernel.name && known.arguments.len() > kernel.arguments.len())
            {
                kernel.arguments = known.arguments.drain(..kernel.arguments.len()).collect();
            }
        }
        Ok(compiled)
    }

    fn compile(&self, text: String, options: &str, product: Product) -> Result<Compiled, Fault> {
        // The driver builds a checked program twice.
        let builds = if matches!(product, Product::Checked(CheckOptions { alone: false, .. })) { 2 } else { 1 };
        self.client.compile(
            workarounds::apply(self.device, text),
            options,
            product,
            self.timeout.saturating_mul(builds),
        )
    }

    /// Compiles `text`, a variant of `source`, with any shortcut that the driver allows.
    fn compile_with_shortcuts(
        &self,
        source: &Source,
        text: &str,
        options: &str,
        product: Product,
    ) -> Result<Compiled, Fault> {
        let (header, more) = slim_header::slim_header(self.device, source).unwrap_or_default();
        self.compile(header + text, &format!("{options}{more}"), product)
    }

    /// Builds something new to the driver, so that the first real build finds it warm.
    pub fn warm_up(&self) -> Result<(), Fault> {
        let salt = key(std::time::SystemTime::now());
        let text = format!("kernel void warm_{salt}(global float *out) {{ *out += 1; }}");
        self.compile_with_shortcuts(&Source::default(), &text, "-cl-opt-disable", Product::Binary).map(drop)
    }
}

fn options(source: &Source) -> String {
    source.options.iter().fold(ARGUMENT_INFO.into(), |all, option| format!("{all} {option}"))
}
