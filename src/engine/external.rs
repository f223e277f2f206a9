//! `cl_khr_external_memory`. opencl3 expects the loader to export its functions, and loaders do not.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has the external link"))]

use super::{api::call, context::Context, memory::Object};
use crate::diagnostics::fault::Fault;
use opencl3::{
    error_codes::ClError,
    types::{cl_command_queue, cl_event, cl_mem},
};
use std::{
    ffi::{CStr, c_void},
    ptr::{null, null_mut},
};

const ACQUIRE: &CStr = c"clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE: &CStr = c"clEnqueueReleaseExternalMemObjectsKHR";

type Transfer =
    unsafe extern "system" fn(cl_command_queue, u32, *const cl_mem, u32, *const cl_event, *mut cl_event) -> i32;

/// The functions that take imported memory and hand it back.
pub struct Transfers {
    acquire: Transfer,
    release: Transfer,
}

impl Transfers {
    pub fn find(context: &Context) -> Result<Self, Fault> {
        Ok(Self { acquire: find(context, ACQUIRE)?, release: find(context, RELEASE)? })
    }

    pub fn acquire(&self, context: &Context, object: &Object) -> Result<(), Fault> {
        transfer(ACQUIRE, self.acquire, context, object)
    }

    pub fn release(&self, context: &Context, object: &Object) -> Result<(), Fault> {
        transfer(RELEASE, self.release, context, object)
    }
}

fn find(context: &Context, name: &CStr) -> Result<Transfer, Fault> {
    let library = cl3::load_library().as_ref().ok();
    let address = library
        .and_then(|library| library.clGetExtensionFunctionAddressForPlatform(context.platform.id(), name.as_ptr()));
    let Some(address) = address.filter(|address| !address.is_null()) else {
        return Err(Fault::Unavailable(format!("the driver has no {}", name.to_string_lossy())));
    };
    // SAFETY: the extension gives both functions this signature.
    Ok(unsafe { std::mem::transmute::<*mut c_void, Transfer>(address) })
}

fn transfer(name: &CStr, function: Transfer, context: &Context, object: &Object) -> Result<(), Fault> {
    call(&name.to_string_lossy(), || {
        // SAFETY: a list of one live memory object, which outlives the call.
        let status = unsafe { function(context.queue.get(), 1, &object.handle(), 0, null(), null_mut()) };
        if status == 0 { Ok(()) } else { Err(ClError(status)) }
    })
}

/// The driver takes the descriptor over if the import succeeds. Otherwise it is closed.
#[cfg(target_os = "linux")]
pub fn import(
    context: &Context,
    shape: crate::plan::job::Shape,
    descriptor: Option<std::os::fd::OwnedFd>,
) -> Result<Object, Fault> {
    use super::{
        api::{create, missing},
        memory::describe,
    };
    use crate::plan::{self, job::Shape, pixels::Format};
    use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, Image};
    use std::os::fd::{AsRawFd, IntoRawFd};

    const CL_MEM_DEVICE_HANDLE_LIST_KHR: u64 = 0x2051;
    const CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR: u64 = 0x2060;

    let descriptor = descriptor.ok_or_else(|| missing("descriptor"))?;
    let (number, device) = (descriptor.as_raw_fd() as u64, context.device_id() as u64);
    let list = [CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, number, CL_MEM_DEVICE_HANDLE_LIST_KHR, device, 0, 0];
    let (context, properties) = (&context.context, list.as_ptr());
    let object = match shape {
        Shape::Texture([width, height]) => {
            let (format, description) =
                describe(plan::memory::Image { format: Format::RGBA8, rank: 2 }, [width, height, 1]);
            // SAFETY: the property list ends in 0, and it and the descriptions outlive the call.
            Object::Image(create("clCreateImageWithProperties", || unsafe {
                Image::create_with_properties(context, properties, CL_MEM_READ_WRITE, &format, &description, null_mut())
            })?)
        }
        // SAFETY: the property list ends in 0, and outlives the call.
        Shape::Buffer(bytes) => Object::Buffer(create("clCreateBufferWithProperties", || unsafe {
            Buffer::create_with_properties(context, properties, CL_MEM_READ_WRITE, bytes, null_mut())
        })?),
    };
    _ = descriptor.into_raw_fd();
    Ok(object)
}
