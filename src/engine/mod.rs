//! Builds programs and runs jobs. The only part that calls OpenCL.

#[macro_use]
mod api;
pub mod bare;
mod build;
mod device;
mod dispatch;
mod memory;
mod record;
pub mod report;
mod show;
mod surface;

pub use build::{Compiled, Product, ProgramCache};
pub use device::{Survey, install_advice, survey};
pub use surface::Surface;

use crate::{
    diagnostics::fault::Fault,
    plan::{
        job::{Binary, Job, Op},
        reflection::Device,
        statistics::Statistics,
    },
    trace,
};
use api::Handle;
use device::Context;
use report::{Reading, Report};
use std::{collections::HashMap, time::Instant};

/// The properties that name a GL context to `clCreateContext`, as key and value.
pub type GlProperties = Vec<[isize; 2]>;

/// Fields drop in this order, so that the context goes last.
pub struct Engine {
    surfaces: surface::Surfaces,
    programs: HashMap<u64, dispatch::Program>,
    memories: HashMap<String, memory::Memory>,
    checkpoint: HashMap<String, memory::Memory>,
    shower: show::Shower,
    context: Context,
    /// Whether buffers get guard bytes. A memory checker needs them without.
    guards: bool,
}

impl Engine {
    /// Opens the device with this index or this text in its name; by default, the first GPU.
    pub fn open(device: Option<&str>, gl: &GlProperties, guards: bool) -> Result<Self, Fault> {
        Ok(Self {
            context: Context::open(device, gl)?,
            surfaces: surface::Surfaces::default(),
            programs: HashMap::new(),
            memories: HashMap::new(),
            checkpoint: HashMap::new(),
            shower: show::Shower::default(),
            guards,
        })
    }

    pub fn device(&self) -> &Device {
        &self.context.device
    }

    /// Spares the next engine the building of its conversion kernels.
    pub fn keep_own_programs_in(&mut self, cache: Box<dyn ProgramCache>) {
        self.shower.kernels.cache = Some(cache);
    }

    /// Loads a binary and lets it go. If that fails, so will the load that matters, with its reason.
    pub fn unpack(&self, binary: &Binary) {
        _ = self.context.load(&binary.bytes, &binary.options);
    }

    /// Runs a job to its end. `note` hears of each op, by index, before it starts.
    pub fn run(&mut self, job: &Job, note: impl Fn(usize)) -> Result<Report, Fault> {
        let (report, calls) = trace::record(job.trace, || {
            let mut report = Report::default();
            // As in any interop loop, OpenCL owns the surface from the first op to the last.
            let shows = job.ops.iter().any(|op| matches!(op, Op::Show(_)));
            if shows {
                self.surfaces.acquire(&self.context, job.slot)?;
            }
            let performed = job.ops.iter().enumerate().try_for_each(|(index, op)| {
                note(index);
                let start = Instant::now();
                self.perform(op, job, &mut report)?;
                if matches!(op, Op::Run(_)) {
                    report.busy += start.elapsed();
                }
                Ok(())
            });
            // GL gets its surface back even from a job that has failed.
            let start = Instant::now();
            let released = if shows { self.surfaces.release(&self.context, job.slot) } else { Ok(()) };
            performed.and(released).and(self.context.finish())?;
            report.busy += start.elapsed();
            Ok(report)
        });
        // SAFETY: flushing every C stream, where a kernel's printf may wait, has no preconditions.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        report.map(|report| Report { calls, ..report })
    }

    fn perform(&mut self, op: &Op, job: &Job, report: &mut Report) -> Result<(), Fault> {
        let context = &self.context;
        match op {
            Op::Load(binary) => {
                let mut program = dispatch::Program::new(context.load(&binary.bytes, &binary.options)?);
                program.checked = binary.checked;
                self.programs.insert(binary.key, program);
            }
            Op::Build { key, text, options } => {
                let program = context.program(text)?;
                context.build(&program, options)?;
                self.programs.insert(*key, dispatch::Program::new(program));
            }
            Op::Unload(key) => _ = self.programs.remove(key),
            Op::Create { name, spec, contents } => {
                // The old one goes first, so that the device need not hold both.
                self.memories.remove(name);
                let memory = memory::Memory::create(context, *spec, self.guards)?;
                memory.fill(context, contents)?;
                self.memories.insert(name.clone(), memory);
            }
            Op::Free(name) => _ = self.memories.remove(name),
            Op::Checkpoint(names) => {
                self.checkpoint.clear();
                for name in names {
                    let original = self.memory(name)?;
                    let copy = memory::Memory::create(context, original.spec, false)?;
                    original.copy_to(context, &copy)?;
                    self.checkpoint.insert(name.clone(), copy);
                }
            }
            Op::Rewind => {
                for (name, copy) in &self.checkpoint {
                    if let Some(original) = self.memories.get(name).filter(|original| original.spec == copy.spec) {
                        copy.copy_to(context, original)?;
                    }
                }
            }
            Op::Run(step) => {
                report.timings.extend(self.step(step, job.profile)?.map(|time| (step.kernel.clone(), time)))
            }
            Op::Show(show) => self.show(show, job.slot)?,
            Op::Read { memory, elements } => {
                report.readings.push(Reading::Bytes(self.memory(memory)?.read(context, elements.clone())?))
            }
            Op::Measure { memory, element } => {
                let bytes = self.memory(memory)?.read(context, 0..usize::MAX)?;
                report.readings.push(Reading::Statistics(Statistics::of(element, &bytes)));
            }
        }
        Ok(())
    }

    fn memory(&self, name: &str) -> Result<&memory::Memory, Fault> {
        self.memories.get(name).ok_or_else(|| missing(name))
    }
}

/// A job named something that no earlier op made.
fn missing(what: impl std::fmt::Display) -> Fault {
    Fault::Unavailable(format!("the engine holds no `{what}`"))
}

/// The value of a handle, as a kernel argument's bytes.
fn handle_bytes(handle: &Handle) -> [u8; size_of::<usize>()] {
    (handle.raw as usize).to_ne_bytes()
}
