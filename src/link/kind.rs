//! The three links.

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
