//! Buffers with guard bytes, and images.

use super::{api::Handle, device::Context};
use crate::{
    diagnostics::fault::Fault,
    plan::{contents::Contents, job::Spec, memory::Image, number::Scalar},
};
use opencl3::{
    memory::*,
    types::{cl_buffer_region, cl_image_desc, cl_image_format},
};
use std::{
    ops::Range,
    ptr::{null, null_mut},
};

/// The unused bytes on each side of a buffer, so that a near miss harms nothing.
const SLACK: usize = 64 << 10;
/// How many of them, next to the buffer, are checked.
pub const GUARD: usize = 4 << 10;
const GUARD_BYTE: u8 = 0xA5;
pub const ORIGIN: [usize; 3] = [0; 3];

pub struct Memory {
    /// What kernels get.
    pub handle: Handle,
    /// The larger buffer around a guarded one.
    whole: Option<Handle>,
    pub spec: Spec,
}

/// The format and the description of an image.
pub fn describe(image: Image, [width, height, depth]: [usize; 3]) -> (cl_image_format, cl_image_desc) {
    let format = cl_image_format {
        image_channel_order: [CL_R, CL_RG, CL_RGBA][image.format.channels / 2],
        image_channel_data_type: match (image.format.scalar, image.format.normalized) {
            (Scalar::U8, true) => CL_UNORM_INT8,
            (Scalar::U16, true) => CL_UNORM_INT16,
            (Scalar::U8, _) => CL_UNSIGNED_INT8,
            (Scalar::U16, _) => CL_UNSIGNED_INT16,
            (Scalar::U32, _) => CL_UNSIGNED_INT32,
            (Scalar::I8, _) => CL_SIGNED_INT8,
            (Scalar::I16, _) => CL_SIGNED_INT16,
            (Scalar::I32, _) => CL_SIGNED_INT32,
            (Scalar::F16, _) => CL_HALF_FLOAT,
            _ => CL_FLOAT,
        },
    };
    let description = cl_image_desc {
        image_type: [CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D][image.rank - 1],
        image_width: width,
        image_height: height,
        image_depth: depth,
        // SAFETY: zero is a valid value for each of the other numbers and pointers.
        ..unsafe { std::mem::zeroed() }
    };
    (format, description)
}

impl Context {
    pub fn buffer(&self, bytes: usize) -> Result<Handle, Fault> {
        // SAFETY: no host pointer is passed.
        unsafe {
            cl_create!(clCreateBuffer(self.context.raw, CL_MEM_READ_WRITE, bytes, null_mut()), clReleaseMemObject)
        }
    }

    pub fn write(&self, buffer: &Handle, bytes: &[u8]) -> Result<(), Fault> {
        // SAFETY: the call blocks, so `bytes` outlives it.
        unsafe {
            cl!(clEnqueueWriteBuffer(
                self.queue.raw,
                buffer.raw,
                1,
                0,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub fn read(&self, buffer: &Handle, offset: usize, into: &mut [u8]) -> Result<(), Fault> {
        // SAFETY: the call blocks, and writes no more than `into` holds.
        unsafe {
            cl!(clEnqueueReadBuffer(
                self.queue.raw,
                buffer.raw,
                1,
                offset,
                into.len(),
                into.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Reads a region of an image whose pixels have `pixel_size` bytes.
    pub fn read_image(
        &self,
        image: &Handle,
        origin: [usize; 3],
        region: [usize; 3],
        pixel_size: usize,
        into: &mut [u8],
    ) -> Result<(), Fault> {
        let into = into[..region.iter().product::<usize>() * pixel_size].as_mut_ptr().cast();
        // SAFETY: the call blocks, and the slicing above proves that the region fits.
        unsafe {
            cl!(clEnqueueReadImage(
                self.queue.raw,
                image.raw,
                1,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                into,
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub fn copy(&self, from: &Handle, to: &Handle, offset: usize, bytes: usize) -> Result<(), Fault> {
        // SAFETY: no host memory is involved, and the driver checks the range.
        unsafe { cl!(clEnqueueCopyBuffer(self.queue.raw, from.raw, to.raw, 0, offset, bytes, 0, null(), null_mut())) }
    }

    pub fn copy_image(&self, from: &Handle, to: &Handle, region: [usize; 3]) -> Result<(), Fault> {
        // SAFETY: the driver reads three numbers from each array during the call, and checks them.
        unsafe {
            cl!(clEnqueueCopyImage(
                self.queue.raw,
                from.raw,
                to.raw,
                ORIGIN.as_ptr(),
                ORIGIN.as_ptr(),
                region.as_ptr(),
                0,
                null(),
                null_mut()
            ))
        }
    }

    fn set(&self, buffer: &Handle, range: Range<usize>, byte: u8) -> Result<(), Fault> {
        // Drivers fill much faster with a longer pattern.
        let pattern = [byte; 16];
        let length = 1 << (range.start | range.len() | pattern.len()).trailing_zeros();
        // SAFETY: the driver copies the pattern during the call, and checks the range.
        unsafe {
            cl!(clEnqueueFillBuffer(
                self.queue.raw,
                buffer.raw,
                pattern.as_ptr().cast(),
                length,
                range.start,
                range.len(),
                0,
                null(),
                null_mut()
            ))
        }
    }
}

impl Memory {
    pub fn create(context: &Context, spec: Spec, guards: bool) -> Result<Self, Fault> {
        let bytes = spec.bytes();
        if let Some(image) = spec.image {
            let (format, description) = describe(image, spec.sides);
            // SAFETY: both descriptions outlive the call, and no host pointer is passed.
            let handle = unsafe {
                cl_create!(
                    clCreateImage(context.context.raw, CL_MEM_READ_WRITE, &format, &description, null_mut()),
                    clReleaseMemObject
                )
            }?;
            return Ok(Self { handle, whole: None, spec });
        }
        if !guards || (bytes + 2 * SLACK) as u64 > context.device.max_allocation {
            return Ok(Self { handle: context.buffer(bytes)?, whole: None, spec });
        }
        let whole = context.buffer(bytes + 2 * SLACK)?;
        context.set(&whole, 0..SLACK, GUARD_BYTE)?;
        context.set(&whole, SLACK + bytes..bytes + 2 * SLACK, GUARD_BYTE)?;
        let region = cl_buffer_region { origin: SLACK, size: bytes };
        // SAFETY: the region outlives the call, and lies inside `whole`.
        let handle = unsafe {
            cl_create!(
                clCreateSubBuffer(
                    whole.raw,
                    CL_MEM_READ_WRITE,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    (&raw const region).cast()
                ),
                clReleaseMemObject
            )
        }?;
        Ok(Self { handle, whole: Some(whole), spec })
    }

    pub fn fill(&self, context: &Context, contents: &Contents) -> Result<(), Fault> {
        let spec = &self.spec;
        let bytes = || contents.bytes(spec.bytes(), spec.sides[0]);
        match (spec.image, contents) {
            (None, Contents::Zero) => context.set(&self.handle, 0..spec.bytes(), 0)?,
            (None, _) => context.write(&self.handle, &bytes())?,
            (Some(_), _) => {
                let (bytes, queue) = (bytes(), context.queue.raw);
                // SAFETY: the call blocks, and `bytes` holds the whole image.
                unsafe {
                    cl!(clEnqueueWriteImage(
                        queue,
                        self.handle.raw,
                        1,
                        ORIGIN.as_ptr(),
                        spec.sides.as_ptr(),
                        0,
                        0,
                        bytes.as_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ))
                }?;
            }
        }
        // Drivers allocate late; this makes a failure show here, under this memory's name.
        context.finish()
    }

    /// Copies all into a memory with the same spec.
    pub fn copy_to(&self, context: &Context, other: &Self) -> Result<(), Fault> {
        match self.spec.image {
            Some(_) => context.copy_image(&self.handle, &other.handle, self.spec.sides),
            None => context.copy(&self.handle, &other.handle, 0, self.spec.bytes()),
        }
    }

    /// The bytes of those `elements` that exist.
    pub fn read(&self, context: &Context, elements: Range<usize>) -> Result<Vec<u8>, Fault> {
        let Spec { sides: [width, height, depth], count, element_size, image } = self.spec;
        let elements = elements.start..elements.end.min(count);
        if elements.is_empty() {
            return Ok(Vec::new());
        }
        if image.is_none() {
            let mut bytes = vec![0; elements.len() * element_size];
            return context.read(&self.handle, elements.start * element_size, &mut bytes).map(|()| bytes);
        }
        // Images are read in whole rows, or whole slices.
        let unit = if depth > 1 { width * height } else { width };
        let (first, units) = (elements.start / unit, elements.end.div_ceil(unit) - elements.start / unit);
        let (origin, region) =
            if depth > 1 { ([0, 0, first], [width, height, units]) } else { ([0, first, 0], [width, units, 1]) };
        let mut bytes = vec![0; units * unit * element_size];
        context.read_image(&self.handle, origin, region, element_size, &mut bytes)?;
        bytes.drain(..(elements.start - first * unit) * element_size);
        bytes.truncate(elements.len() * element_size);
        Ok(bytes)
    }

    /// How many bytes on each side of it belong to nothing else.
    pub fn slack(&self) -> usize {
        if self.whole.is_some() { SLACK } else { 0 }
    }

    /// Fails if a kernel has written just outside this buffer.
    pub fn check_guards(&self, context: &Context, name: &str) -> Result<(), Fault> {
        let Some(whole) = &self.whole else { return Ok(()) };
        let mut guard = [0; GUARD];
        for (offset, before) in [(SLACK + self.spec.bytes(), false), (SLACK - GUARD, true)] {
            context.read(whole, offset, &mut guard)?;
            crate::trace::subject("guard bytes");
            if guard != [GUARD_BYTE; GUARD] {
                return Err(Fault::Overrun { memory: name.into(), count: self.spec.count, before });
            }
        }
        Ok(())
    }
}
