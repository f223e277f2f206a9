//! The OpenCL half of each link: the memory that a frame ends up in.

use super::{
    Engine,
    api::{self, Handle},
    device::Context,
    memory::describe,
    missing,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{job::Shape, memory::Image, pixels::Format},
};
use ipc_channel::ipc::IpcSharedMemory;
use opencl3::memory::{
    CL_BGRA, CL_IMAGE_FORMAT, CL_MAP_READ, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, CL_MEM_WRITE_ONLY, get_image_info,
};
use serde::{Deserialize, Serialize};
use std::{
    ffi::{CStr, c_void},
    ptr::{null, null_mut},
};

const GL_TEXTURE_2D: u32 = 0x0DE1;
const CL_MEM_DEVICE_HANDLE_LIST_KHR: u64 = 0x2051;
const CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR: u64 = 0x2060;

/// How the engine reaches one surface.
#[derive(Debug, Serialize, Deserialize)]
pub enum Surface {
    /// Memory that the window's process has mapped too.
    Host(IpcSharedMemory),
    /// The name of a texture or a buffer in the GL context that the engine was opened with.
    Gl(u32),
    /// A file descriptor for memory that Vulkan exported. The import takes it over.
    External(i32),
}

pub enum Slot {
    Host(IpcSharedMemory),
    /// A buffer over host memory. A GPU fills it by DMA, with no copy by the processor.
    Pinned {
        buffer: Handle,
        memory: IpcSharedMemory,
    },
    /// `bgra` says that the driver keeps blue first.
    Device {
        memory: Handle,
        bgra: bool,
        external: Option<[Transfer; 2]>,
    },
}

/// `clEnqueueAcquireExternalMemObjectsKHR`, and its releasing twin.
type Transfer =
    unsafe extern "system" fn(*mut c_void, u32, *const *mut c_void, u32, *const *mut c_void, *mut *mut c_void) -> i32;
const TRANSFERS: [&CStr; 2] = [c"clEnqueueAcquireExternalMemObjectsKHR", c"clEnqueueReleaseExternalMemObjectsKHR"];

#[derive(Default)]
pub struct Surfaces {
    pub shape: Option<Shape>,
    pub slots: Vec<Slot>,
}

impl Engine {
    /// Lets go of the present surfaces, and takes these.
    pub fn attach(&mut self, shape: Shape, surfaces: Vec<Surface>) -> Result<(), Fault> {
        self.surfaces = Surfaces::default();
        let slots =
            surfaces.into_iter().map(|surface| Slot::open(&self.context, shape, surface)).collect::<Result<_, _>>()?;
        self.surfaces = Surfaces { shape: Some(shape), slots };
        Ok(())
    }
}

impl Slot {
    pub fn open(context: &Context, shape: Shape, surface: Surface) -> Result<Self, Fault> {
        let (memory, external) = match surface {
            Surface::Host(memory) if context.device.gpu => {
                let (raw, flags, bytes) =
                    (context.context.raw, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory.as_ptr().cast_mut());
                // SAFETY: the mapping is writable, and the slot drops it after the buffer.
                let buffer =
                    unsafe { cl_create!(clCreateBuffer(raw, flags, memory.len(), bytes.cast()), clReleaseMemObject) }?;
                return Ok(Self::Pinned { buffer, memory });
            }
            Surface::Host(memory) => return Ok(Self::Host(memory)),
            Surface::Gl(name) => (share(context, shape, name)?, None),
            Surface::External(descriptor) => {
                let transfers = [transfer(context, TRANSFERS[0])?, transfer(context, TRANSFERS[1])?];
                (import(context, shape, descriptor)?, Some(transfers))
            }
        };
        let order = || {
            get_image_info(memory.raw, CL_IMAGE_FORMAT)
                .ok()
                .and_then(|info| Vec::<opencl3::types::cl_image_format>::from(info).pop())
        };
        let bgra =
            matches!(shape, Shape::Texture(_)) && order().is_some_and(|format| format.image_channel_order == CL_BGRA);
        Ok(Self::Device { memory, bgra, external })
    }

    /// Takes the surface from GL, or with `release` hands it back.
    pub fn transfer(&self, context: &Context, release: bool) -> Result<(), Fault> {
        if let (Self::Pinned { buffer, memory }, true) = (self, release) {
            let (queue, buffer) = (context.queue.raw, buffer.raw);
            // SAFETY: mapping such a buffer only brings its host memory up to date, and it is unmapped at once.
            return unsafe {
                let mut mapped = null_mut();
                api::check("clEnqueueMapBuffer", |api| {
                    let mut status = 0;
                    mapped = api.clEnqueueMapBuffer(
                        queue,
                        buffer,
                        1,
                        CL_MAP_READ,
                        0,
                        memory.len(),
                        0,
                        null(),
                        null_mut(),
                        &raw mut status,
                    )?;
                    Some(status)
                })?;
                cl!(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null(), null_mut()))
            };
        }
        let Self::Device { memory, external, .. } = self else { return Ok(()) };
        let (queue, memory) = (context.queue.raw, &raw const memory.raw);
        // SAFETY: a list of one live memory object, which outlives the call.
        unsafe {
            match external.map(|both| both[usize::from(release)]) {
                Some(function) => api::check(&TRANSFERS[usize::from(release)].to_string_lossy(), |_| {
                    Some(function(queue, 1, memory, 0, null(), null_mut()))
                }),
                None if release => cl!(clEnqueueReleaseGLObjects(queue, 1, memory, 0, null(), null_mut())),
                None => cl!(clEnqueueAcquireGLObjects(queue, 1, memory, 0, null(), null_mut())),
            }
        }
    }
}

/// Looks up a function that the OpenCL loader does not export.
fn transfer(context: &Context, name: &CStr) -> Result<Transfer, Fault> {
    let api = cl3::load_library().as_ref().ok();
    let address =
        api.and_then(|api| api.clGetExtensionFunctionAddressForPlatform(context.platform.id(), name.as_ptr()));
    let address = address
        .filter(|address| !address.is_null())
        .ok_or_else(|| Fault::Unavailable(format!("the driver has no {}", name.to_string_lossy())))?;
    // SAFETY: cl_khr_external_memory gives both functions this signature.
    Ok(unsafe { std::mem::transmute::<*mut c_void, Transfer>(address) })
}

fn share(context: &Context, shape: Shape, name: u32) -> Result<Handle, Fault> {
    let (raw, flags) = (context.context.raw, CL_MEM_WRITE_ONLY);
    // SAFETY: the driver checks the name against its GL context.
    unsafe {
        match shape {
            Shape::Texture(_) => {
                cl_create!(clCreateFromGLTexture(raw, flags, GL_TEXTURE_2D, 0, name), clReleaseMemObject)
            }
            Shape::Buffer(_) => cl_create!(clCreateFromGLBuffer(raw, flags, name), clReleaseMemObject),
        }
    }
}

fn import(context: &Context, shape: Shape, descriptor: i32) -> Result<Handle, Fault> {
    let device = context.id.id() as u64;
    let list =
        [CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, descriptor as u64, CL_MEM_DEVICE_HANDLE_LIST_KHR, device, 0, 0];
    let (raw, list) = (context.context.raw, list.as_ptr());
    // SAFETY: the property list ends in 0, and it and the descriptions outlive the calls.
    unsafe {
        match shape {
            Shape::Texture([width, height]) => {
                let (format, description) = describe(Image { format: Format::RGBA8, rank: 2 }, [width, height, 1]);
                cl_create!(
                    clCreateImageWithProperties(raw, list, CL_MEM_READ_WRITE, &format, &description, null_mut()),
                    clReleaseMemObject
                )
            }
            Shape::Buffer(bytes) => cl_create!(
                clCreateBufferWithProperties(raw, list, CL_MEM_READ_WRITE, bytes, null_mut()),
                clReleaseMemObject
            ),
        }
    }
}

impl Surfaces {
    pub fn acquire(&self, context: &Context, slot: usize) -> Result<(), Fault> {
        self.slots.get(slot).ok_or_else(|| missing("surface"))?.transfer(context, false)
    }

    pub fn release(&self, context: &Context, slot: usize) -> Result<(), Fault> {
        self.slots.get(slot).ok_or_else(|| missing("surface"))?.transfer(context, true)
    }
}
