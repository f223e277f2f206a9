//! What opencl3's objects and calls need around them: releases that may fail, and a record under the C names.

use crate::{
    diagnostics::{fault::Fault, status::Status},
    trace,
};
use opencl3::{
    command_queue::{CommandQueue, release_command_queue},
    context::{Context, context::release_context},
    error_codes::{CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE},
    event::{Event, release_event},
    kernel::{Kernel, release_kernel},
    memory::{Buffer, ClMem, Image, Sampler, release_mem_object},
    program::{Program, release_program},
};
use std::{
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
};

/// Makes the call that OpenCL knows as `name`.
pub fn call<T>(name: &str, call: impl FnOnce() -> opencl3::Result<T>) -> Result<T, Fault> {
    let describe =
        |result: &opencl3::Result<T>| Status(result.as_ref().map_or_else(|error| error.0, |_| 0)).to_string();
    trace::call(name, call, describe).map_err(|error| Fault::Call { call: name.into(), status: Status(error.0) })
}

/// The same for a call that makes an object.
pub fn create<T: Release>(name: &str, create: impl FnOnce() -> opencl3::Result<T>) -> Result<Held<T>, Fault> {
    call(name, create).map(|object| Held(ManuallyDrop::new(object)))
}

/// The same for a command whose event nobody needs.
pub fn enqueue(name: &str, enqueue: impl FnOnce() -> opencl3::Result<Event>) -> Result<(), Fault> {
    create(name, enqueue).map(drop)
}

/// The same for a command of every frame. opencl3 always asks for an event, which on NVIDIA doubles the time of a
/// small dispatch. So `enqueue` calls the library itself, and gives `None` where that lacks the function.
///
/// # Safety
/// cl3 declares these functions safe, though they take raw pointers. Those must be valid for the call.
pub unsafe fn enqueue_without_event(
    name: &str,
    enqueue: impl FnOnce(&cl3::OpenClRuntime) -> Option<i32>,
) -> Result<(), Fault> {
    call(name, || match cl3::load_library().as_ref().ok().and_then(enqueue) {
        Some(CL_SUCCESS) => Ok(()),
        status => Err(ClError(status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE))),
    })
}

/// An object of opencl3. Its own `Drop` panics when the release fails, as it does once a kernel has lost the device.
pub struct Held<T: Release>(ManuallyDrop<T>);

pub trait Release {
    /// Gives up the reference, whether or not the driver agrees.
    ///
    /// # Safety
    /// The object must be neither used nor dropped afterwards.
    unsafe fn release(&self);
}

macro_rules! released_by {
    ($($object:ty: $function:path,)*) => {$(
        impl Release for $object {
            unsafe fn release(&self) {
                // SAFETY: the wrapper owns one reference, and the caller is done with it.
                _ = unsafe { $function(self.get()) };
            }
        }
    )*};
}

released_by! {
    Context: release_context,
    CommandQueue: release_command_queue,
    Program: release_program,
    Kernel: release_kernel,
    Buffer<u8>: release_mem_object,
    Image: release_mem_object,
    Sampler: cl3::sampler::release_sampler,
    Event: release_event,
}

impl<T: Release> Drop for Held<T> {
    fn drop(&mut self) {
        // SAFETY: this is its last use, and `ManuallyDrop` keeps its own `Drop` from running.
        unsafe { self.0.release() }
    }
}

impl<T: Release> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Release> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A job has named something that no earlier op made.
pub fn missing(what: impl std::fmt::Display) -> Fault {
    Fault::Unavailable(format!("the engine holds no `{what}`"))
}
