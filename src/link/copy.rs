//! The `copy` link: the engine reads a frame into shared memory, and GL uploads it.

use super::{
    error::LinkError,
    gl::{Gl, Object},
    kind::Kind,
    slot::{Link, Slot},
};
use crate::{engine::Surface, plan::job::Shape, shared_memory};

pub struct Copy;

impl Link for Copy {
    fn kind(&self) -> Kind {
        Kind::Copy
    }

    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), LinkError> {
        let object = Object::with_storage(gl, shape)?;
        let (memory, handle) = shared_memory::create(shape.bytes())?;
        Ok((Slot { object, host: Some(memory), _backing: None }, Surface::Host(handle)))
    }
}
