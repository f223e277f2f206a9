//! Builds programs and runs jobs. The only part that calls OpenCL.

mod api;
pub mod bare;
mod build;
mod context;
mod device;
mod dispatch;
mod external;
mod kernel;
mod memory;
mod record;
pub mod report;
mod show;
mod slots;
mod surface;

pub use build::{Compiled, Product, ProgramCache};
pub use context::GlProperties;
pub use device::{Survey, survey};
pub use surface::Surface;

use crate::{
    diagnostics::fault::Fault,
    hash::key,
    plan::{
        contents::Contents,
        job::{Binary, Job, Op, Shape, Spec},
        reflection::Device,
        statistics::Statistics,
    },
    trace,
};
use api::missing;
use context::Context;
use dispatch::LoadedProgram;
use memory::Memory;
use report::{Reading, Report};
use show::SurfaceWriter;
use slots::Slots;
use std::{collections::HashMap, time::Instant};

/// Fields drop in this order, so that the context goes last.
pub struct Engine {
    slots: Slots,
    programs: HashMap<u64, LoadedProgram>,
    memories: HashMap<String, Memory>,
    checkpoint: HashMap<String, Memory>,
    surface_writer: SurfaceWriter,
    context: Context,
    /// Whether buffers get guard bytes. A memory checker needs them without.
    guards: bool,
}

impl Engine {
    /// Opens the device with this index or this text in its name; by default, the first GPU.
    pub fn open(device: Option<&str>, gl: &GlProperties, guards: bool) -> Result<Self, Fault> {
        Ok(Self {
            context: Context::open(device, gl)?,
            slots: Slots::default(),
            programs: HashMap::new(),
            memories: HashMap::new(),
            checkpoint: HashMap::new(),
            surface_writer: SurfaceWriter::default(),
            guards,
        })
    }

    pub fn device(&self) -> &Device {
        &self.context.device
    }

    /// Spares the next engine the building of its conversion kernels.
    pub fn keep_own_programs_in(&mut self, cache: Box<dyn ProgramCache>) {
        self.surface_writer.kernels.cache = Some(cache);
    }

    pub fn compile(&self, text: &str, options: &str, product: &Product) -> Result<Compiled, Fault> {
        self.context.compile(text, options, product)
    }

    /// Loads a binary and lets it go. If that fails, so will the load that matters, with its reason.
    pub fn unpack(&self, binary: &Binary) {
        _ = self.context.load(&binary.bytes, &binary.options);
    }

    /// Lets go of the present surfaces, and takes these.
    pub fn attach(&mut self, shape: Shape, surfaces: Vec<Surface>) -> Result<(), Fault> {
        self.slots.attach(&self.context, shape, surfaces)
    }

    /// Hands a surface that a job has filled to GL.
    pub fn present(&mut self, slot: usize) -> Result<(), Fault> {
        self.slots.present(&self.context, slot)
    }

    /// Runs a job to its end. `note` hears of each op, by index, before it starts.
    pub fn run(&mut self, job: &Job, note: impl Fn(usize)) -> Result<Report, Fault> {
        let (report, calls) = trace::record(job.trace, || self.perform_all(job, note));
        // SAFETY: flushing every C stream, where a kernel's printf may wait, has no preconditions.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        Ok(Report { calls, ..report? })
    }

    fn perform_all(&mut self, job: &Job, note: impl Fn(usize)) -> Result<Report, Fault> {
        let mut report = Report::default();
        let shows = job.ops.iter().any(|op| matches!(op, Op::Show(_)));
        if shows {
            self.slots.begin_job(&self.context, job.slot)?;
        }
        let performed = job.ops.iter().enumerate().try_for_each(|(index, op)| {
            note(index);
            self.perform(op, job, &mut report)
        });
        // GL gets its surface back even from a job that has failed.
        let start = Instant::now();
        let released = if shows { self.slots.end_job(&self.context, job.slot) } else { Ok(()) };
        performed.and(released).and(self.context.finish())?;
        report.busy += start.elapsed();
        Ok(report)
    }

    fn perform(&mut self, op: &Op, job: &Job, report: &mut Report) -> Result<(), Fault> {
        let context = &self.context;
        match op {
            Op::Load(binary) => {
                let program = context.load(&binary.bytes, &binary.options)?;
                self.programs.insert(binary.key, LoadedProgram::new(program, binary.checked));
            }
            Op::Build { key, text, options } => {
                let program = context.program(text)?;
                context.build(&program, options)?;
                self.programs.insert(*key, LoadedProgram::new(program, false));
            }
            Op::Unload(key) => _ = self.programs.remove(key),
            Op::Create { name, spec, contents } => self.create(name, *spec, contents)?,
            Op::Free(name) => _ = self.memories.remove(name),
            Op::Checkpoint(names) => self.take_checkpoint(names)?,
            Op::Rewind => self.rewind()?,
            Op::Run(step) => {
                let start = Instant::now();
                let program = self.programs.get_mut(&step.program).ok_or_else(|| missing("program"))?;
                if let Some(time) = program.run(context, &mut self.memories, step, job.profile)? {
                    report.timings.push((step.kernel.clone(), time));
                }
                report.busy += start.elapsed();
            }
            Op::Show(show) => {
                let slot = self.slots.fitting(job.slot, show.shape())?;
                self.surface_writer.write(context, show, &self.memories, slot)?;
            }
            Op::Read { memory, elements } => {
                let bytes = self.memory(memory)?.read(context, elements.clone())?;
                report.readings.push(Reading::Bytes(bytes));
            }
            Op::Digest(names) => {
                let digest_of = |name: &String| Ok(key(self.memory(name)?.read(context, 0..usize::MAX)?));
                report.digest = Some(key(names.iter().map(digest_of).collect::<Result<Vec<_>, Fault>>()?));
            }
            Op::Measure { memory, element } => {
                let bytes = self.memory(memory)?.read(context, 0..usize::MAX)?;
                report.readings.push(Reading::Statistics(Statistics::of(element, &bytes)));
            }
        }
        Ok(())
    }

    fn create(&mut self, name: &str, spec: Spec, contents: &Contents) -> Result<(), Fault> {
        // One of another size goes first, so that the device need not hold both.
        let kept = self.memories.remove(name).filter(|old| old.spec == spec);
        let mut memory = match kept {
            Some(memory) => memory,
            None => Memory::create(&self.context, spec, self.guards)?,
        };
        memory.fill(&self.context, contents)?;
        self.memories.insert(name.into(), memory);
        Ok(())
    }

    fn take_checkpoint(&mut self, names: &[String]) -> Result<(), Fault> {
        self.checkpoint.clear();
        for name in names {
            let original = self.memory(name)?;
            let mut copy = Memory::create(&self.context, original.spec, false)?;
            original.copy_to(&self.context, &mut copy)?;
            self.checkpoint.insert(name.clone(), copy);
        }
        Ok(())
    }

    fn rewind(&mut self) -> Result<(), Fault> {
        for (name, copy) in &self.checkpoint {
            if let Some(original) = self.memories.get_mut(name).filter(|original| original.spec == copy.spec) {
                copy.copy_to(&self.context, original)?;
            }
        }
        Ok(())
    }

    fn memory(&self, name: &str) -> Result<&Memory, Fault> {
        self.memories.get(name).ok_or_else(|| missing(name))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        _ = self.slots.let_go(&self.context);
    }
}
