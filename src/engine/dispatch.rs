//! Runs one step of a job.

use super::{
    api::{Held, missing},
    context::Context,
    kernel::Kernel,
    memory::Memory,
    record::{self, Record},
};
use crate::{
    diagnostics::{fault::Fault, status::Status},
    plan::job::{Argument, Step},
    trace::{self, Subject},
};
use opencl3::{event::Event, program::Program};
use std::{
    collections::{HashMap, hash_map::Entry},
    time::Duration,
};

/// A program, and those of its kernels that have been needed.
pub struct LoadedProgram {
    kernels: HashMap<String, Kernel>,
    /// By kernel, where they have bounds checks.
    records: HashMap<String, Record>,
    program: Held<Program>,
    has_checks: bool,
}

impl LoadedProgram {
    pub fn new(program: Held<Program>, has_checks: bool) -> Self {
        Self { kernels: HashMap::new(), records: HashMap::new(), program, has_checks }
    }

    pub fn kernel(&mut self, name: &str) -> Result<&mut Kernel, Fault> {
        Ok(match self.kernels.entry(name.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Kernel::create(&self.program, name)?),
        })
    }

    /// Runs a step and waits for it, so that a fault is blamed on the right kernel.
    /// With `profile`, returns the device's time from the first dispatch to the last.
    pub fn run(
        &mut self,
        context: &Context,
        memories: &mut HashMap<String, Memory>,
        step: &Step,
        profile: bool,
    ) -> Result<Option<Duration>, Fault> {
        let (has_checks, mut record) = (self.has_checks, self.records.remove(&step.symbol));
        let kernel = self.kernel(&step.symbol)?;
        if has_checks && record.is_none() {
            record = Some(Record::attach(context, kernel, step.arguments.len())?);
        }
        let mut timed_events = Vec::new();
        for repeat in 0..step.repeats {
            swap(memories, step);
            set_arguments(context, kernel, memories, step, repeat)?;
            if let Some(record) = &mut record {
                let arguments = step.arguments.iter().map(|values| &values[repeat % values.len()]);
                record.bound(kernel, arguments.map(|argument| record::bounds(argument, memories)))?;
            }
            let range = &step.ranges[repeat % step.ranges.len()];
            if profile && (repeat == 0 || repeat + 1 == step.repeats) {
                timed_events.push(kernel.enqueue_timed(context, range)?);
            } else {
                kernel.enqueue(context, range)?;
            }
            trace::subject(|| Subject::Kernel(step.kernel.clone()));
        }
        context.finish()?;
        trace::subject(|| Subject::Kernel(step.kernel.clone()));
        match record {
            Some(record) => {
                record.check(context)?;
                // One that has been filled is not used again.
                self.records.insert(step.symbol.clone(), record);
            }
            None => check_guards(context, memories, step)?,
        }
        let Some((first, last)) = timed_events.first().zip(timed_events.last()) else { return Ok(None) };
        let failure = |status| Fault::Call { call: "clGetEventProfilingInfo".into(), status: Status(status) };
        time_between(first, last).map(Some).map_err(|error| failure(error.0))
    }
}

fn is_swapped(argument: &Argument, step: &Step) -> bool {
    matches!(argument, Argument::Memory { name, .. } if step.swaps.as_flattened().contains(name))
}

fn swap(memories: &mut HashMap<String, Memory>, step: &Step) {
    for [first, second] in step.swaps.iter().filter(|[first, second]| first != second) {
        if let [Some(first), Some(second)] = memories.get_disjoint_mut([first, second]) {
            std::mem::swap(first, second);
        }
    }
}

/// After the first dispatch, only those that change.
fn set_arguments(
    context: &Context,
    kernel: &mut Kernel,
    memories: &HashMap<String, Memory>,
    step: &Step,
    repeat: usize,
) -> Result<(), Fault> {
    for (index, values) in step.arguments.iter().enumerate() {
        let argument = &values[repeat % values.len()];
        if repeat > 0 && values.len() == 1 && !is_swapped(argument, step) {
            continue;
        }
        match argument {
            Argument::Memory { name, .. } => {
                let memory = memories.get(name).ok_or_else(|| missing(name))?;
                kernel.set_memory(index, memory.object.handle())?;
            }
            other => kernel.set(context, index, other)?,
        }
    }
    Ok(())
}

fn check_guards(context: &Context, memories: &HashMap<String, Memory>, step: &Step) -> Result<(), Fault> {
    for argument in step.arguments.iter().filter_map(|values| values.first()) {
        if let Argument::Memory { name, guarded } = argument
            && (*guarded || step.repeats > 1 && is_swapped(argument, step))
            && let Some(memory) = memories.get(name)
        {
            memory.check_guards(context, name)?;
        }
    }
    Ok(())
}

fn time_between(first: &Event, last: &Event) -> opencl3::Result<Duration> {
    let (start, end) = (first.profiling_command_start()?, last.profiling_command_end()?);
    Ok(Duration::from_nanos(end.saturating_sub(start)))
}
