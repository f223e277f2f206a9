//! OpenCL calls under their C names, checked and recorded.
//!
//! opencl3's wrappers panic when a release fails, which it does once a kernel has lost the device.
//! So objects are held here, over the function table of its lower layer, cl3.

use crate::{diagnostics::fault::Fault, trace};
use opencl3::error_codes::{DLOPEN_FUNCTION_NOT_AVAILABLE, error_text};
use std::ffi::c_void;

/// Calls a function that returns a status.
macro_rules! cl {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::engine::api::check(stringify!($function), |api| api.$function($($argument),*))
    };
}

/// Calls a function that returns an object and takes a pointer to its status last.
macro_rules! cl_create {
    ($function:ident($($argument:expr),* $(,)?), $release:ident) => {{
        let mut raw = std::ptr::null_mut();
        $crate::engine::api::check(stringify!($function), |api| {
            let mut status = 0;
            raw = api.$function($($argument,)* &raw mut status)?;
            Some(status)
        })
        .map(|()| $crate::engine::api::Handle { raw, release: |api, raw| _ = api.$release(raw) })
    }};
}

pub type Api = cl3::OpenClRuntime;

/// # Safety
/// `call` must keep the contract of the OpenCL function that it calls. The table declares them safe.
pub unsafe fn check(name: &str, call: impl FnOnce(&Api) -> Option<i32>) -> Result<(), Fault> {
    let api = cl3::load_library().as_ref().ok();
    match trace::call(
        name,
        || api.and_then(call).unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE),
        |&status| status_name(status),
    ) {
        0 => Ok(()),
        status => Err(failure(name, status)),
    }
}

pub fn failure(call: &str, status: i32) -> Fault {
    Fault::Call { call: call.into(), error: status_name(status) }
}

pub fn status_name(status: i32) -> String {
    match (status, error_text(status)) {
        (-9999, _) => "NVIDIA's error for an illegal memory access".into(),
        (DLOPEN_FUNCTION_NOT_AVAILABLE, _) => "nothing, as this OpenCL library lacks the function".into(),
        (_, name) if name.starts_with("CL_") => name.into(),
        _ => format!("an error of the driver's own (code {status})"),
    }
}

/// Owns one reference to an OpenCL object.
pub struct Handle {
    pub raw: *mut c_void,
    pub release: fn(&Api, *mut c_void),
}

// SAFETY: OpenCL objects may be used from any thread, and an engine is used by one at a time.
unsafe impl Send for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Ok(api) = cl3::load_library()
            && !self.raw.is_null()
        {
            (self.release)(api, self.raw);
        }
    }
}
