//! The `shared` link: OpenCL makes its image or buffer from GL's, with `cl_khr_gl_sharing`.

use super::{
    error::LinkError,
    gl::{Gl, Object},
    kind::Kind,
    slot::{Link, Slot},
};
use crate::{engine::Surface, plan::job::Shape};

pub struct Shared;

impl Link for Shared {
    fn kind(&self) -> Kind {
        Kind::Shared
    }

    fn allocate(&self, gl: &Gl, shape: Shape) -> Result<(Slot, Surface), LinkError> {
        let object = Object::with_storage(gl, shape)?;
        gl.finish();
        let surface = Surface::Gl(object.number());
        Ok((Slot { object, host: None, _backing: None }, surface))
    }
}
