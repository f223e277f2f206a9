//! Sets a kernel's arguments and runs it.

use super::{
    Engine,
    api::{Handle, failure},
    device::Context,
    handle_bytes, missing,
    record::{self, Record},
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        job::{Argument, Range, Step},
        pass::{Address, Sampler},
    },
    trace,
};
use opencl3::{
    event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, get_event_profiling_info},
    memory::{
        CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR,
        CL_FILTER_NEAREST,
    },
};
use std::{
    collections::{HashMap, hash_map::Entry},
    ptr::{null, null_mut},
    time::Duration,
};

pub struct Program {
    kernels: HashMap<String, Kernel>,
    handle: Handle,
    pub checked: bool,
}

pub struct Kernel {
    handle: Handle,
    /// The small buffer or sampler that an argument was last given, and what it was made from.
    owned: HashMap<usize, (Argument, Handle)>,
    /// Made at a checked kernel's first run.
    record: Option<Record>,
}

impl Program {
    pub fn new(handle: Handle) -> Self {
        Self { kernels: HashMap::new(), handle, checked: false }
    }

    pub fn kernel(&mut self, context: &Context, name: &str) -> Result<&mut Kernel, Fault> {
        Ok(match self.kernels.entry(name.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Kernel { handle: context.kernel(&self.handle, name)?, owned: HashMap::new(), record: None })
            }
        })
    }
}

impl Kernel {
    pub fn set(&self, index: usize, bytes: &[u8]) -> Result<(), Fault> {
        // SAFETY: the driver copies `bytes` during the call.
        unsafe { cl!(clSetKernelArg(self.handle.raw, index as u32, bytes.len(), bytes.as_ptr().cast())) }
    }

    /// Sets an argument that is not a named memory.
    fn set_own(&mut self, context: &Context, index: usize, argument: &Argument) -> Result<(), Fault> {
        let handle = match (argument, self.owned.remove(&index)) {
            (Argument::Value(bytes), _) => return self.set(index, bytes),
            (Argument::Local(bytes), _) => {
                // SAFETY: local memory takes a size and no value.
                return unsafe { cl!(clSetKernelArg(self.handle.raw, index as u32, *bytes, null())) };
            }
            (_, Some((old, handle))) if old == *argument => handle,
            (Argument::Pointer(bytes), old) => {
                let reusable = old.filter(|(old, _)| matches!(old, Argument::Pointer(old) if old.len() == bytes.len()));
                let buffer = reusable.map_or_else(|| context.buffer(bytes.len()), |(_, buffer)| Ok(buffer))?;
                context.write(&buffer, bytes)?;
                buffer
            }
            (Argument::Sampler(sampler), _) => context.sampler(*sampler)?,
            (Argument::Memory { name, .. }, _) => return Err(missing(name)),
        };
        self.set(index, &handle_bytes(&handle))?;
        self.owned.insert(index, (argument.clone(), handle));
        Ok(())
    }

    /// Queues one dispatch. A group of zeros leaves its size to the driver.
    pub fn enqueue(&self, context: &Context, range: &Range, event: Option<&mut Handle>) -> Result<(), Fault> {
        let local = if range.local == [0; 3] { null() } else { range.local.as_ptr() };
        let event = event.map_or(null_mut(), |event| &raw mut event.raw);
        let (queue, kernel) = (context.queue.raw, self.handle.raw);
        // SAFETY: the sizes outlive the call. What the kernel then does is why engines live in workers.
        unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                range.dimensions as u32,
                null(),
                range.global.as_ptr(),
                local,
                0,
                null(),
                event
            ))
        }
    }
}

impl Context {
    fn sampler(&self, sampler: Sampler) -> Result<Handle, Fault> {
        let address = match sampler.address {
            Address::Edge => CL_ADDRESS_CLAMP_TO_EDGE,
            Address::Border => CL_ADDRESS_CLAMP,
            Address::Repeat => CL_ADDRESS_REPEAT,
            Address::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = if sampler.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        // SAFETY: only plain values are passed.
        unsafe {
            cl_create!(clCreateSampler(self.context.raw, sampler.normalized.into(), address, filter), clReleaseSampler)
        }
    }
}

impl Engine {
    /// Runs a step and waits for it, so that a fault is blamed on the right kernel.
    /// With `profile`, returns the device's time from the first dispatch to the last.
    pub(super) fn step(&mut self, step: &Step, profile: bool) -> Result<Option<Duration>, Fault> {
        let (context, memories) = (&self.context, &mut self.memories);
        let program = self.programs.get_mut(&step.program).ok_or_else(|| missing("program"))?;
        let (checked, kernel) = (program.checked, program.kernel(context, &step.symbol)?);
        let mut record = kernel.record.take();
        if checked && record.is_none() {
            record = Some(Record::attach(context, kernel, step.arguments.len())?);
        }
        let swapped = |argument: &Argument| matches!(argument, Argument::Memory { name, .. } if step.swaps.as_flattened().contains(name));
        let all: Vec<_> = step.arguments.iter().enumerate().collect();
        let changing: Vec<_> =
            all.iter().copied().filter(|(_, values)| values.len() > 1 || values.iter().any(swapped)).collect();
        let mut events = Vec::new();
        for repeat in 0..step.repeats {
            for [first, second] in step.swaps.iter().filter(|[first, second]| first != second) {
                if let [Some(first), Some(second)] = memories.get_disjoint_mut([first, second]) {
                    std::mem::swap(first, second);
                }
            }
            for &(index, values) in if repeat == 0 { &all } else { &changing } {
                match &values[repeat % values.len()] {
                    Argument::Memory { name, .. } => {
                        kernel.set(index, &handle_bytes(&memories.get(name).ok_or_else(|| missing(name))?.handle))?
                    }
                    other => kernel.set_own(context, index, other)?,
                }
            }
            if let Some(record) = &mut record {
                let arguments = step.arguments.iter().map(|values| &values[repeat % values.len()]);
                record.bound(kernel, arguments.map(|argument| record::bounds(argument, memories)))?;
            }
            let timed = profile && (repeat == 0 || repeat + 1 == step.repeats);
            let mut event = timed.then(|| Handle { raw: null_mut(), release: |api, raw| _ = api.clReleaseEvent(raw) });
            kernel.enqueue(context, &step.ranges[repeat % step.ranges.len()], event.as_mut())?;
            trace::subject(&step.kernel);
            events.extend(event);
        }
        context.finish()?;
        trace::subject(&step.kernel);
        record.as_ref().map_or(Ok(()), |record| record.check(context))?;
        // One that has been filled is not used again.
        kernel.record = record;
        for argument in step.arguments.iter().filter_map(|values| values.first()).filter(|_| !checked) {
            if let Argument::Memory { name, guarded } = argument
                && (*guarded || step.repeats > 1 && swapped(argument))
            {
                memories.get(name).map_or(Ok(()), |memory| memory.check_guards(context, name))?;
            }
        }
        let Some((first, last)) = events.first().zip(events.last()) else { return Ok(None) };
        let when = |event: &Handle, what| {
            get_event_profiling_info(event.raw, what)
                .map(u64::from)
                .map_err(|status| failure("clGetEventProfilingInfo", status))
        };
        Ok(Some(Duration::from_nanos(
            when(last, CL_PROFILING_COMMAND_END)?.saturating_sub(when(first, CL_PROFILING_COMMAND_START)?),
        )))
    }
}
