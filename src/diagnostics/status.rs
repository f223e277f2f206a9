//! How an OpenCL call or a process has ended.

use opencl3::error_codes::{DLOPEN_FUNCTION_NOT_AVAILABLE, error_text};
use serde::{Deserialize, Serialize};
use std::fmt;

const NVIDIA_ILLEGAL_ACCESS: i32 = -9999;

/// What an OpenCL call has returned, such as `CL_OUT_OF_RESOURCES`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status(pub i32);

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.0, error_text(self.0)) {
            (NVIDIA_ILLEGAL_ACCESS, _) => f.write_str("NVIDIA's error for an illegal memory access"),
            (DLOPEN_FUNCTION_NOT_AVAILABLE, _) => f.write_str("nothing, as this OpenCL library lacks the function"),
            (_, name) if name.starts_with("CL_") => f.write_str(name),
            (code, _) => write!(f, "an error of the driver's own (code {code})"),
        }
    }
}

/// How a process has died.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Death {
    /// With the system's name for that.
    #[error("touched memory that is not its own ({0})")]
    BadAccess(String),
    #[error("was aborted by the driver")]
    Aborted,
    #[error("was killed (SIGKILL)")]
    Killed,
    #[error("met an arithmetic error")]
    Arithmetic,
    #[error("ended abruptly")]
    Unexplained,
    /// With its exit status.
    #[error("ended with {0}")]
    Other(String),
}
