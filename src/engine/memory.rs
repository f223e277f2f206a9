//! Buffers with guard bytes, and images.

use super::{
    api::{Held, create, enqueue, missing},
    context::{Context, ORIGIN},
};
use crate::{
    diagnostics::fault::Fault,
    plan::{self, contents::Contents, job::Spec, number::Scalar},
    trace::{self, Subject},
};
use opencl3::{
    memory::*,
    types::{cl_image_desc, cl_image_format, cl_mem},
};
use std::{ops::Range, ptr::null_mut};

/// The unused bytes on each side of a buffer, so that a near miss harms nothing.
const SLACK: usize = 64 << 10;
/// How many of them, next to the buffer, are checked.
const GUARD: usize = 4 << 10;
const GUARD_BYTE: u8 = 0xA5;

/// One of OpenCL's memory objects.
pub enum Object {
    Buffer(Held<Buffer<u8>>),
    Image(Held<Image>),
}

pub struct Memory {
    /// What kernels get.
    pub object: Object,
    /// The larger buffer around a guarded one.
    whole: Option<Held<Buffer<u8>>>,
    pub spec: Spec,
}

/// The format and the description of an image.
pub fn describe(image: plan::memory::Image, [width, height, depth]: [usize; 3]) -> (cl_image_format, cl_image_desc) {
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

impl Object {
    pub fn handle(&self) -> cl_mem {
        match self {
            Self::Buffer(buffer) => buffer.get(),
            Self::Image(image) => image.get(),
        }
    }

    pub fn buffer(&self) -> Result<&Buffer<u8>, Fault> {
        if let Self::Buffer(buffer) = self { Ok(buffer) } else { Err(missing("buffer")) }
    }
}

impl Memory {
    pub fn create(context: &Context, spec: Spec, guards: bool) -> Result<Self, Fault> {
        let bytes = spec.bytes();
        if let Some(image) = spec.image {
            let (format, description) = describe(image, spec.sides);
            // SAFETY: both descriptions outlive the call, and no host pointer is passed.
            let image = create("clCreateImage", || unsafe {
                Image::create(&context.context, CL_MEM_READ_WRITE, &format, &description, null_mut())
            })?;
            return Ok(Self { object: Object::Image(image), whole: None, spec });
        }
        if !guards || (bytes + 2 * SLACK) as u64 > context.device.max_allocation {
            return Ok(Self { object: Object::Buffer(context.buffer(bytes)?), whole: None, spec });
        }
        let mut whole = context.buffer(bytes + 2 * SLACK)?;
        context.fill(&mut whole, 0..SLACK, GUARD_BYTE)?;
        context.fill(&mut whole, SLACK + bytes..bytes + 2 * SLACK, GUARD_BYTE)?;
        // SAFETY: the region lies inside `whole`, which is dropped after it.
        let inner =
            create("clCreateSubBuffer", || unsafe { whole.create_sub_buffer(CL_MEM_READ_WRITE, SLACK, bytes) })?;
        Ok(Self { object: Object::Buffer(inner), whole: Some(whole), spec })
    }

    pub fn fill(&mut self, context: &Context, contents: &Contents) -> Result<(), Fault> {
        let spec = &self.spec;
        let bytes = || contents.bytes(spec.bytes(), spec.sides[0]);
        match (&mut self.object, contents) {
            (Object::Buffer(buffer), Contents::Zero) => context.fill(buffer, 0..spec.bytes(), 0)?,
            (Object::Buffer(buffer), _) => context.write(buffer, &bytes())?,
            // A GPU does this far sooner than zeros could be sent to it.
            (Object::Image(image), Contents::Zero) if context.device.gpu => {
                let color = [0_u32; 4];
                // SAFETY: the driver reads the three arrays during the call, and zero bits are zero in every format.
                enqueue("clEnqueueFillImage", || unsafe {
                    context.queue.enqueue_fill_image(
                        image,
                        color.as_ptr().cast(),
                        ORIGIN.as_ptr(),
                        spec.sides.as_ptr(),
                        &[],
                    )
                })?;
            }
            (Object::Image(image), _) => context.write_image(image, spec.sides, spec.element_size, &bytes())?,
        }
        // Drivers allocate late; this makes a failure show here, under this memory's name.
        context.finish()
    }

    /// Copies all into a memory with the same spec.
    pub fn copy_to(&self, context: &Context, other: &mut Self) -> Result<(), Fault> {
        match (&self.object, &mut other.object) {
            (Object::Image(from), Object::Image(to)) => context.copy_image(from, to, self.spec.sides),
            (Object::Buffer(from), Object::Buffer(to)) => context.copy(from, to, 0, self.spec.bytes()),
            _ => Err(missing("memory of the same kind")),
        }
    }

    /// The bytes of those `elements` that exist.
    pub fn read(&self, context: &Context, elements: Range<usize>) -> Result<Vec<u8>, Fault> {
        let Spec { sides: [width, height, depth], count, element_size, .. } = self.spec;
        let elements = elements.start..elements.end.min(count);
        if elements.is_empty() {
            return Ok(Vec::new());
        }
        let image = match &self.object {
            Object::Image(image) => image,
            Object::Buffer(buffer) => {
                let mut bytes = vec![0; elements.len() * element_size];
                context.read(buffer, elements.start * element_size, &mut bytes)?;
                return Ok(bytes);
            }
        };
        // Images are read in whole rows, or whole slices.
        let unit = if depth > 1 { width * height } else { width };
        let first = elements.start / unit;
        let units = elements.end.div_ceil(unit) - first;
        let (origin, region) =
            if depth > 1 { ([0, 0, first], [width, height, units]) } else { ([0, first, 0], [width, units, 1]) };
        let mut bytes = vec![0; units * unit * element_size];
        context.read_image(image, origin, region, element_size, &mut bytes)?;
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
            trace::subject(|| Subject::GuardBytes);
            if guard != [GUARD_BYTE; GUARD] {
                return Err(Fault::Overrun { memory: name.into(), count: self.spec.count, before });
            }
        }
        Ok(())
    }
}
