//! Sets a kernel's arguments and queues it.

use super::{
    api::{Held, call, create, enqueue_without_event, missing},
    context::Context,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        self,
        job::{Argument, Range},
        pass::Address,
    },
};
use opencl3::{
    error_codes::ClError,
    event::Event,
    kernel::set_kernel_arg,
    memory::{
        Buffer, CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT,
        CL_FILTER_LINEAR, CL_FILTER_NEAREST, ClMem, Sampler,
    },
    program::Program,
    types::cl_mem,
};
use std::{
    collections::HashMap,
    ptr::{null, null_mut},
};

const DISPATCH: &str = "clEnqueueNDRangeKernel";
const SET_ARGUMENT: &str = "clSetKernelArg";

pub struct Kernel {
    kernel: Held<opencl3::kernel::Kernel>,
    /// By argument: the small buffer that it was last given, and what that holds.
    small_buffers: HashMap<usize, (Held<Buffer<u8>>, Vec<u8>)>,
    samplers: HashMap<plan::pass::Sampler, Held<Sampler>>,
}

impl Kernel {
    pub fn create(program: &Program, name: &str) -> Result<Self, Fault> {
        let kernel = create("clCreateKernel", || opencl3::kernel::Kernel::create(program, name))?;
        Ok(Self { kernel, small_buffers: HashMap::new(), samplers: HashMap::new() })
    }

    /// What the driver can be asked about.
    pub fn object(&self) -> &opencl3::kernel::Kernel {
        &self.kernel
    }

    /// opencl3 only sets values whose size Rust knows.
    pub fn set_bytes(&self, index: usize, bytes: &[u8]) -> Result<(), Fault> {
        // SAFETY: the driver copies `bytes` during the call.
        call(SET_ARGUMENT, || unsafe {
            set_kernel_arg(self.kernel.get(), index as u32, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
        })
    }

    pub fn set_memory(&self, index: usize, memory: cl_mem) -> Result<(), Fault> {
        // SAFETY: the driver copies the handle during the call, and checks it.
        call(SET_ARGUMENT, || unsafe { self.kernel.set_arg(index as u32, &memory) })
    }

    /// Sets an argument that is not a named memory.
    pub fn set(&mut self, context: &Context, index: usize, argument: &Argument) -> Result<(), Fault> {
        match argument {
            Argument::Value(bytes) => self.set_bytes(index, bytes),
            Argument::Local(bytes) => {
                // SAFETY: local memory takes a size and no value.
                call(SET_ARGUMENT, || unsafe { self.kernel.set_arg_local_buffer(index as u32, *bytes) })
            }
            Argument::Pointer(bytes) => self.set_small_buffer(context, index, bytes),
            Argument::Sampler(sampler) => self.set_sampler(context, index, *sampler),
            Argument::Memory { name, .. } => Err(missing(name)),
        }
    }

    fn set_small_buffer(&mut self, context: &Context, index: usize, bytes: &[u8]) -> Result<(), Fault> {
        let (mut buffer, held_bytes) = match self.small_buffers.remove(&index) {
            Some((buffer, held_bytes)) if held_bytes.len() == bytes.len() => (buffer, held_bytes),
            _ => (context.buffer(bytes.len())?, Vec::new()),
        };
        if held_bytes != bytes {
            context.write(&mut buffer, bytes)?;
        }
        self.set_memory(index, buffer.get())?;
        self.small_buffers.insert(index, (buffer, bytes.into()));
        Ok(())
    }

    fn set_sampler(&mut self, context: &Context, index: usize, wanted: plan::pass::Sampler) -> Result<(), Fault> {
        let sampler = match self.samplers.remove(&wanted) {
            Some(sampler) => sampler,
            None => sampler(context, wanted)?,
        };
        let handle = sampler.get();
        self.samplers.insert(wanted, sampler);
        // SAFETY: the driver copies the handle during the call, and checks it.
        call(SET_ARGUMENT, || unsafe { self.kernel.set_arg(index as u32, &handle) })
    }

    /// Queues one dispatch.
    pub fn enqueue(&self, context: &Context, range: &Range) -> Result<(), Fault> {
        let (queue, kernel) = (context.queue.get(), self.kernel.get());
        let (dimensions, global, local) = sizes(range);
        // SAFETY: the sizes outlive the call. What the kernel then does is why engines live in workers.
        unsafe {
            enqueue_without_event(DISPATCH, |library| {
                library.clEnqueueNDRangeKernel(queue, kernel, dimensions, null(), global, local, 0, null(), null_mut())
            })
        }
    }

    /// The same, with an event to time it by.
    pub fn enqueue_timed(&self, context: &Context, range: &Range) -> Result<Held<Event>, Fault> {
        let (dimensions, global, local) = sizes(range);
        // SAFETY: as in `enqueue`.
        create(DISPATCH, || unsafe {
            context.queue.enqueue_nd_range_kernel(self.kernel.get(), dimensions, null(), global, local, &[])
        })
    }
}

/// A range as OpenCL takes it. A group of zeros leaves its size to the driver.
fn sizes(range: &Range) -> (u32, *const usize, *const usize) {
    let local = if range.local == [0; 3] { null() } else { range.local.as_ptr() };
    (range.dimensions as u32, range.global.as_ptr(), local)
}

fn sampler(context: &Context, sampler: plan::pass::Sampler) -> Result<Held<Sampler>, Fault> {
    let address = match sampler.address {
        Address::Edge => CL_ADDRESS_CLAMP_TO_EDGE,
        Address::Border => CL_ADDRESS_CLAMP,
        Address::Repeat => CL_ADDRESS_REPEAT,
        Address::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = if sampler.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
    create("clCreateSampler", || Sampler::create(&context.context, sampler.normalized.into(), address, filter))
}
