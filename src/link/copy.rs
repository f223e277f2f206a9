//! The `copy` link: the engine reads a frame into shared memory, and GL uploads it.

use super::{
    error::LinkError,
    gl::{Gl, Object},
    kind::Kind,
    slot::{Link, Slot},
};
use crate::{engine::Surface, plan::job::Shape};
use ipc_channel::ipc::IpcSharedMemory;

pub struct Copy;

impl Link for Copy {
    fn kind(&self) -> Kind {
        Kind::Copy
    }

    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), LinkError> {
        let object = Object::with_storage(gl, shape)?;
        let memory = IpcSharedMemory::from_byte(0, shape.bytes());
        Ok((Slot { object, host: Some(memory.clone()), _backing: None }, Surface::Host(memory)))
    }
}
