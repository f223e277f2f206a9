//! How a worker is to be started.

use super::protocol::Command;
use crate::{engine::GlProperties, plan::reflection::Device};
use std::ffi::OsString;

/// What a child process needs to know.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// `--device`.
    pub device: Option<String>,
    pub environment: Vec<(&'static str, OsString)>,
    /// Leaves the guard bytes out, for a memory checker.
    pub unguarded: bool,
    /// Lets it write anywhere. It must then neither compile nor run anything of the user's.
    pub uncontained: bool,
}

impl Launch {
    pub fn on(device: Option<String>) -> Self {
        Self { device, ..Self::default() }
    }

    pub fn on_device(device: &Device) -> Self {
        Self::on(Some(device.index.to_string()))
    }

    /// The command that opens the device.
    pub fn open(&self, gl: GlProperties) -> Command {
        Command::Open { device: self.device.clone(), gl, guards: !self.unguarded }
    }
}
