//! An open device, and the commands of its queue.

use super::{
    api::{Held, call, create, enqueue, enqueue_without_event},
    device::scan,
};
use crate::{diagnostics::fault::Fault, plan::reflection::Device};
use opencl3::{
    command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    context::context::CL_CONTEXT_PLATFORM,
    memory::{Buffer, CL_MEM_READ_WRITE, ClMem, Image},
    platform::Platform,
    types::{CL_BLOCKING, cl_device_id},
};
use std::{
    ffi::{CStr, c_char, c_void},
    ops::Range,
    ptr::{null, null_mut},
};

/// The properties that name a GL context to `clCreateContext`, as key and value.
pub type GlProperties = Vec<[isize; 2]>;

pub const ORIGIN: [usize; 3] = [0; 3];

pub struct Context {
    pub device: Device,
    pub queue: Held<CommandQueue>,
    pub context: Held<opencl3::context::Context>,
    pub platform: Platform,
}

/// Some drivers explain an error only here.
unsafe extern "C" fn notice(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: the driver passes a C string that lives for the call.
    eprintln!("{}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
}

impl Context {
    pub fn open(wanted: Option<&str>, gl: &GlProperties) -> Result<Self, Fault> {
        let (survey, handles) = scan();
        let device = survey.choose(wanted)?.clone();
        let (platform, handle) = handles[device.index];
        let properties = [&[CL_CONTEXT_PLATFORM, platform.id() as isize], gl.as_flattened(), &[0]].concat();
        let context = create("clCreateContext", || {
            opencl3::context::Context::from_devices(&[handle.id()], &properties, Some(notice), null_mut())
        })?;
        let queue =
            create("clCreateCommandQueue", || CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE))?;
        Ok(Self { device, queue, context, platform })
    }

    pub fn device_id(&self) -> cl_device_id {
        self.context.default_device()
    }

    /// Waits for all that is queued.
    pub fn finish(&self) -> Result<(), Fault> {
        call("clFinish", || self.queue.finish())
    }

    pub fn buffer(&self, bytes: usize) -> Result<Held<Buffer<u8>>, Fault> {
        // SAFETY: no host pointer is passed.
        create("clCreateBuffer", || unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) })
    }

    pub fn write(&self, buffer: &mut Buffer<u8>, bytes: &[u8]) -> Result<(), Fault> {
        // SAFETY: the call blocks, so `bytes` outlives it.
        enqueue("clEnqueueWriteBuffer", || unsafe {
            self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[])
        })
    }

    pub fn read(&self, buffer: &Buffer<u8>, offset: usize, into: &mut [u8]) -> Result<(), Fault> {
        // SAFETY: the call blocks, and writes no more than `into` holds.
        enqueue("clEnqueueReadBuffer", || unsafe {
            self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, into, &[])
        })
    }

    pub fn fill(&self, buffer: &mut Buffer<u8>, range: Range<usize>, byte: u8) -> Result<(), Fault> {
        // Drivers fill much faster with a longer pattern, whose length must divide the start and the size.
        let longest = [byte; 16];
        let length = 1 << (range.start | range.len() | longest.len()).trailing_zeros();
        // SAFETY: the driver copies the pattern during the call, and checks the range.
        enqueue("clEnqueueFillBuffer", || unsafe {
            self.queue.enqueue_fill_buffer(buffer, &longest[..length], range.start, range.len(), &[])
        })
    }

    /// Copies the first `bytes` of `from` to `offset` in `to`.
    pub fn copy(&self, from: &Buffer<u8>, to: &mut Buffer<u8>, offset: usize, bytes: usize) -> Result<(), Fault> {
        // SAFETY: no host memory is involved, and the driver checks the range.
        enqueue("clEnqueueCopyBuffer", || unsafe { self.queue.enqueue_copy_buffer(from, to, 0, offset, bytes, &[]) })
    }

    /// Writes all of an image whose pixels have `pixel_size` bytes.
    pub fn write_image(
        &self,
        image: &mut Image,
        sides: [usize; 3],
        pixel_size: usize,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        let from = bytes[..sides.iter().product::<usize>() * pixel_size].as_ptr().cast_mut().cast();
        // SAFETY: the call blocks and only reads, and the slicing above proves that the bytes are enough.
        enqueue("clEnqueueWriteImage", || unsafe {
            self.queue.enqueue_write_image(image, CL_BLOCKING, ORIGIN.as_ptr(), sides.as_ptr(), 0, 0, from, &[])
        })
    }

    /// Reads a region of an image whose pixels have `pixel_size` bytes.
    pub fn read_image(
        &self,
        image: &Image,
        origin: [usize; 3],
        region: [usize; 3],
        pixel_size: usize,
        into: &mut [u8],
    ) -> Result<(), Fault> {
        let into = into[..region.iter().product::<usize>() * pixel_size].as_mut_ptr().cast();
        // SAFETY: the call blocks, and the slicing above proves that the region fits.
        enqueue("clEnqueueReadImage", || unsafe {
            self.queue.enqueue_read_image(image, CL_BLOCKING, origin.as_ptr(), region.as_ptr(), 0, 0, into, &[])
        })
    }

    pub fn copy_image(&self, from: &Image, to: &mut Image, region: [usize; 3]) -> Result<(), Fault> {
        let (queue, origin, region) = (self.queue.get(), ORIGIN.as_ptr(), region.as_ptr());
        // SAFETY: the arrays outlive the call, and the driver checks the region.
        unsafe {
            enqueue_without_event("clEnqueueCopyImage", |library| {
                library.clEnqueueCopyImage(queue, from.get(), to.get(), origin, origin, region, 0, null(), null_mut())
            })
        }
    }

    pub fn copy_image_to_buffer(&self, from: &Image, to: &mut Buffer<u8>, region: [usize; 3]) -> Result<(), Fault> {
        // SAFETY: the driver reads three numbers from each array during the call, and checks them.
        enqueue("clEnqueueCopyImageToBuffer", || unsafe {
            self.queue.enqueue_copy_image_to_buffer(from, to, ORIGIN.as_ptr(), region.as_ptr(), 0, &[])
        })
    }

    pub fn copy_buffer_to_image(&self, from: &Buffer<u8>, to: &mut Image, region: [usize; 3]) -> Result<(), Fault> {
        // SAFETY: as above.
        enqueue("clEnqueueCopyBufferToImage", || unsafe {
            self.queue.enqueue_copy_buffer_to_image(from, to, 0, ORIGIN.as_ptr(), region.as_ptr(), &[])
        })
    }
}
