//! GL's side of a surface, and what makes one.

use super::{
    error::LinkError,
    gl::{self, Gl},
    kind::Kind,
};
use crate::{engine::Surface, plan::job::Shape, shared_memory::Mapping};

/// A way to make memory that both GL and the engine reach.
pub trait Link: Send {
    fn kind(&self) -> Kind;

    /// One surface: GL's side of it, and the engine's.
    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), LinkError>;
}

/// GL's side of a surface. Fields drop in this order.
pub struct Slot {
    pub(super) object: gl::Object,
    /// Where the engine leaves a frame that GL must upload.
    pub(super) host: Option<Mapping>,
    /// Whatever must outlive the object.
    pub(super) _backing: Option<Box<dyn std::any::Any>>,
}

impl Slot {
    /// Makes GL see what the engine has put in.
    pub(super) fn receive(&self) {
        if let Some(bytes) = &self.host {
            self.object.upload(bytes);
        }
    }
}
