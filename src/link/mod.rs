//! The GL half of getting the engine's output into a texture or a vertex buffer.

mod connector;
pub mod context;
mod copy;
#[cfg(target_os = "linux")]
mod external;
pub mod gl;
pub mod painter;
mod screen;
mod shared;
#[cfg(target_os = "linux")]
mod vulkan;

pub use connector::{Connection, Connector, Refusal};
pub use gl::Gl;
pub use screen::Screen;

use crate::{engine::Surface, plan::job::Shape};
use ipc_channel::ipc::IpcSharedMemory;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Vulkan allocates, and GL and OpenCL import the same memory
    External,
    /// cl_khr_gl_sharing, with the engine in the window's process
    Shared,
    /// Through shared memory on the host
    Copy,
}

impl Kind {
    /// In the order in which `auto` tries them.
    pub const ALL: [Self; 3] = [Self::External, Self::Shared, Self::Copy];

    pub fn name(self) -> &'static str {
        ["external", "shared", "copy"][self as usize]
    }

    /// The bytes that pass through the host's memory for a frame of `bytes`: down, and up again.
    pub fn host_traffic(self, bytes: usize) -> usize {
        if self == Self::Copy { 2 * bytes } else { 0 }
    }
}

/// A way to make memory that both GL and the engine reach.
pub trait Link: Send {
    fn kind(&self) -> Kind;

    /// One surface: GL's side of it, and the engine's.
    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), String>;
}

/// GL's side of a surface. Fields drop in this order.
pub struct Slot {
    object: gl::Object,
    /// Where the engine leaves a frame that GL must upload.
    host: Option<IpcSharedMemory>,
    /// Whatever must outlive the object.
    _backing: Option<Box<dyn std::any::Any>>,
}

impl Slot {
    /// Makes GL see what the engine has put in.
    fn receive(&self) {
        if let Some(bytes) = &self.host {
            self.object.upload(bytes);
        }
    }
}
