//! Why a link does not work, and what would make it.

use super::kind::Kind;
use crate::diagnostics::fault::Fault;
use opencl3::error_codes::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
use serde::{Deserialize, Serialize};

const OTHER_DEVICE: &str = "OpenGL runs on another device than OpenCL";

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum LinkError {
    #[error("there is no display to open a window on")]
    NoDisplay,
    /// With the call that has said so, if one has.
    #[error("{}{OTHER_DEVICE}", .0.as_ref().map(|fault| format!("{fault}, as ")).unwrap_or_default())]
    OtherDevice(Option<Fault>),
    #[error("the device is not a GPU")]
    NotAGpu,
    #[error("with this driver, a kernel's fault over it can close the window")]
    EndangersWindow,
    /// A driver or the system lacks something.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Gl(String),
    #[error("{0}")]
    Vulkan(String),
    #[error("{0}")]
    OpenCl(Fault),
    /// The throw-away process has crashed, or given no answer.
    #[error("the driver failed when it was tried: {0}")]
    Trial(Fault),
    #[error("every call succeeded, and GL read back other pixels than OpenCL wrote")]
    WrongPixels,
}

impl From<Fault> for LinkError {
    fn from(fault: Fault) -> Self {
        match fault.status() {
            Some(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR) => Self::OtherDevice(Some(fault)),
            _ => Self::OpenCl(fault),
        }
    }
}

impl LinkError {
    /// The cause, without the call that has shown it.
    pub fn summary(&self) -> String {
        if matches!(self, Self::OtherDevice(_)) { OTHER_DEVICE.into() } else { self.to_string() }
    }
}

/// Why a link is not used.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub link: Kind,
    pub why: LinkError,
}

impl Refusal {
    /// What would make the link work.
    pub fn remedy(&self) -> &'static str {
        match (&self.why, self.link) {
            (LinkError::OtherDevice(_), _) => {
                "Choose the device that draws the window, or start kernelpad on the other GPU (on Linux, with prime-run or DRI_PRIME=1)."
            }
            (LinkError::NoDisplay, _) => "Run this in a desktop session.",
            (LinkError::Vulkan(_), _) => "Install the Vulkan loader and your GPU's Vulkan driver.",
            (LinkError::NotAGpu, _) => "Choose a GPU as the device. A CPU driver's pixels are in main memory anyway.",
            (LinkError::EndangersWindow, _) => "To use it all the same, choose it by name, as with --link shared.",
            (_, Kind::External) => "It needs Linux and a driver with cl_khr_external_memory, such as NVIDIA's.",
            (_, Kind::Shared) => {
                "It needs GL and OpenCL from one vendor's driver on one GPU. NVIDIA shares under X11 only; PoCL does not share."
            }
            (_, Kind::Copy) => "Update the graphics driver: kernelpad needs OpenGL 3.3.",
        }
    }
}
