//! The OpenCL half of each link: the memory that a frame ends up in.

use super::{
    api::{Held, create, enqueue, enqueue_without_event},
    context::Context,
    external::Transfers,
    memory::Object,
};
use crate::{
    diagnostics::fault::Fault,
    plan::job::Shape,
    shared_memory::{Handle, Mapping},
};
use opencl3::{
    memory::{Buffer, CL_BGRA, CL_MAP_READ, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, CL_MEM_WRITE_ONLY, ClMem, Image},
    types::CL_BLOCKING,
};
use serde::{Deserialize, Serialize};
use std::ptr::{null, null_mut};

const GL_TEXTURE_2D: u32 = 0x0DE1;

/// How the engine reaches one surface.
#[derive(Debug, Serialize, Deserialize)]
pub enum Surface {
    /// Memory that the window's process has mapped too.
    Host(Handle),
    /// The name of a texture or a buffer in the GL context that the engine was opened with.
    Gl(u32),
    /// Memory that Vulkan has exported. The descriptor travels beside the message, so it is `None` on the way.
    #[cfg(target_os = "linux")]
    External(#[serde(skip)] Option<std::os::fd::OwnedFd>),
}

/// A surface that the engine has opened.
pub enum Slot {
    Host(Mapping),
    /// A buffer over host memory. A GPU fills it by DMA, with no copy by the processor.
    Pinned {
        buffer: Held<Buffer<u8>>,
        memory: Mapping,
    },
    /// `external` is `None` for an object of GL's. `bgra` says that the driver keeps blue first.
    Device {
        object: Object,
        bgra: bool,
        external: Option<Transfers>,
    },
}

impl Slot {
    pub fn open(context: &Context, shape: Shape, surface: Surface) -> Result<Self, Fault> {
        let (object, external) = match surface {
            Surface::Host(handle) => {
                let unmapped = |error| Fault::Unavailable(format!("the frame's memory cannot be mapped: {error}"));
                let memory = handle.map().map_err(unmapped)?;
                return if context.device.gpu { Self::pin(context, memory) } else { Ok(Self::Host(memory)) };
            }
            Surface::Gl(name) => (share(context, shape, name)?, None),
            #[cfg(target_os = "linux")]
            Surface::External(descriptor) => {
                let transfers = Transfers::find(context)?;
                (super::external::import(context, shape, descriptor)?, Some(transfers))
            }
        };
        let formats = if let Object::Image(image) = &object { image.format().unwrap_or_default() } else { Vec::new() };
        let bgra = formats.iter().any(|format| format.image_channel_order == CL_BGRA);
        Ok(Self::Device { object, bgra, external })
    }

    fn pin(context: &Context, mut memory: Mapping) -> Result<Self, Fault> {
        let bytes = memory.bytes_mut();
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the slot drops the mapping after the buffer.
        let buffer = create("clCreateBuffer", || unsafe {
            Buffer::create(&context.context, flags, bytes.len(), bytes.as_mut_ptr().cast())
        })?;
        Ok(Self::Pinned { buffer, memory })
    }

    /// Takes the surface from GL.
    pub fn acquire(&self, context: &Context) -> Result<(), Fault> {
        match self {
            Self::Host(_) | Self::Pinned { .. } => Ok(()),
            Self::Device { object, external: Some(transfers), .. } => transfers.acquire(context, object),
            // SAFETY: the handle outlives the call, and the driver checks it.
            Self::Device { object, .. } => unsafe {
                enqueue_without_event("clEnqueueAcquireGLObjects", |library| {
                    library.clEnqueueAcquireGLObjects(context.queue.get(), 1, &object.handle(), 0, null(), null_mut())
                })
            },
        }
    }

    /// Hands the surface back to GL.
    pub fn release(&self, context: &Context) -> Result<(), Fault> {
        let queue = &context.queue;
        match self {
            Self::Host(_) => Ok(()),
            Self::Pinned { buffer, memory } => {
                let mut mapped = null_mut();
                // SAFETY: mapping such a buffer only brings its host memory up to date, and it is unmapped at once.
                unsafe {
                    enqueue("clEnqueueMapBuffer", || {
                        queue.enqueue_map_buffer(buffer, CL_BLOCKING, CL_MAP_READ, 0, memory.len(), &mut mapped, &[])
                    })?;
                    enqueue("clEnqueueUnmapMemObject", || queue.enqueue_unmap_mem_object(buffer.get(), mapped, &[]))
                }
            }
            Self::Device { object, external: Some(transfers), .. } => transfers.release(context, object),
            // SAFETY: the handle outlives the call, and the driver checks it.
            Self::Device { object, .. } => unsafe {
                enqueue_without_event("clEnqueueReleaseGLObjects", |library| {
                    library.clEnqueueReleaseGLObjects(context.queue.get(), 1, &object.handle(), 0, null(), null_mut())
                })
            },
        }
    }
}

fn share(context: &Context, shape: Shape, name: u32) -> Result<Object, Fault> {
    let (context, flags) = (&context.context, CL_MEM_WRITE_ONLY);
    // SAFETY: the driver checks the name against its GL context.
    unsafe {
        match shape {
            Shape::Texture(_) => create("clCreateFromGLTexture", || {
                Image::create_from_gl_texture(context, flags, GL_TEXTURE_2D, 0, name)
            })
            .map(Object::Image),
            Shape::Buffer(_) => create("clCreateFromGLBuffer", || Buffer::create_from_gl_buffer(context, flags, name))
                .map(Object::Buffer),
        }
    }
}
