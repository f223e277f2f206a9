//! The GL context, and textures and buffers that delete themselves.

use super::error::LinkError;
use crate::plan::job::Shape;
use eframe::glow::{self, HasContext, PixelPackData, PixelUnpackData};
use std::{
    ffi::{CStr, c_void},
    sync::Arc,
};

/// Makes a GL call that the lab should see.
macro_rules! traced {
    ($name:literal, $call:expr) => {
        $crate::trace::call($name, || $call, |_| "done".into())
    };
}
pub(super) use traced;

/// A GL context. All its uses, and the drops of its objects, are on the thread where it is current.
#[derive(Clone)]
pub struct Gl {
    pub context: Arc<glow::Context>,
    /// Looks up the functions that glow lacks.
    pub load: Arc<dyn Fn(&CStr) -> *const c_void + Send + Sync>,
}

impl Gl {
    /// The device and the version.
    pub fn describe(&self) -> String {
        // SAFETY: the context is current.
        unsafe {
            format!(
                "{}, OpenGL {}",
                self.context.get_parameter_string(glow::RENDERER),
                self.context.get_parameter_string(glow::VERSION)
            )
        }
    }

    /// Waits until GL has done all that it was given.
    pub fn finish(&self) {
        // SAFETY: the context is current.
        traced!("glFinish", unsafe { self.context.finish() });
    }

    /// Fails if GL has noted an error since the last check.
    pub fn check(&self, call: &str) -> Result<(), LinkError> {
        // SAFETY: the context is current.
        let error = match unsafe { self.context.get_error() } {
            glow::NO_ERROR => return Ok(()),
            glow::OUT_OF_MEMORY => "GL_OUT_OF_MEMORY",
            glow::INVALID_VALUE => "GL_INVALID_VALUE, most likely for a size beyond GL's limit",
            glow::INVALID_ENUM => "GL_INVALID_ENUM",
            glow::CONTEXT_LOST => "GL_CONTEXT_LOST",
            _ => "GL_INVALID_OPERATION",
        };
        Err(LinkError::Gl(format!("{call} failed with {error}")))
    }
}

#[derive(Clone, Copy)]
pub enum Name {
    Texture(glow::Texture),
    Buffer(glow::Buffer),
}

/// An RGBA8 texture, or a buffer.
pub struct Object {
    gl: Gl,
    pub name: Name,
    pub shape: Shape,
}

impl Object {
    /// One without storage, left bound. A texture gets no mipmap filter, which would make it incomplete.
    pub fn new(gl: &Gl, shape: Shape) -> Result<Self, LinkError> {
        let context = &gl.context;
        _ = gl.check("an earlier call");
        // SAFETY: the context is current, and no pointers are passed.
        let name = unsafe {
            match shape {
                Shape::Texture(_) => {
                    let texture = traced!("glGenTextures", context.create_texture()).map_err(LinkError::Gl)?;
                    context.bind_texture(glow::TEXTURE_2D, Some(texture));
                    traced!(
                        "glTexParameteri",
                        context.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32)
                    );
                    for axis in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T] {
                        context.tex_parameter_i32(glow::TEXTURE_2D, axis, glow::CLAMP_TO_EDGE as i32);
                    }
                    Name::Texture(texture)
                }
                Shape::Buffer(_) => {
                    let buffer = traced!("glGenBuffers", context.create_buffer()).map_err(LinkError::Gl)?;
                    context.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
                    Name::Buffer(buffer)
                }
            }
        };
        Ok(Self { gl: gl.clone(), name, shape })
    }

    pub fn with_storage(gl: &Gl, shape: Shape) -> Result<Self, LinkError> {
        let mut object = Self::new(gl, shape)?;
        object.store(shape).map(|()| object)
    }

    fn bind(&self) {
        // SAFETY: the context is current, and the object is alive.
        unsafe {
            match self.name {
                Name::Texture(texture) => self.gl.context.bind_texture(glow::TEXTURE_2D, Some(texture)),
                Name::Buffer(buffer) => self.gl.context.bind_buffer(glow::ARRAY_BUFFER, Some(buffer)),
            }
        }
    }

    /// Gives it new storage of the same kind.
    pub fn store(&mut self, shape: Shape) -> Result<(), LinkError> {
        let context = &self.gl.context;
        self.shape = shape;
        self.bind();
        // SAFETY: the context is current, and no data is passed.
        unsafe {
            match shape {
                Shape::Texture(size) => {
                    let ([width, height], none) = (size.map(|side| side as i32), PixelUnpackData::Slice(None));
                    traced!(
                        "glTexImage2D",
                        context.tex_image_2d(
                            glow::TEXTURE_2D,
                            0,
                            glow::RGBA8 as i32,
                            width,
                            height,
                            0,
                            glow::RGBA,
                            glow::UNSIGNED_BYTE,
                            none
                        )
                    );
                }
                Shape::Buffer(bytes) => {
                    let bytes =
                        bytes.try_into().map_err(|_| LinkError::Gl("a vertex buffer holds at most 2 GiB".into()))?;
                    traced!("glBufferData", context.buffer_data_size(glow::ARRAY_BUFFER, bytes, glow::STREAM_DRAW));
                }
            }
        }
        self.gl.check(if matches!(shape, Shape::Texture(_)) { "glTexImage2D" } else { "glBufferData" })
    }

    /// Brings back the filter that a new texture has, which asks for mipmaps.
    pub fn ask_for_mipmaps(&self) {
        self.bind();
        // SAFETY: the context is current.
        unsafe {
            self.gl.context.tex_parameter_i32(
                glow::TEXTURE_2D,
                glow::TEXTURE_MIN_FILTER,
                glow::NEAREST_MIPMAP_LINEAR as i32,
            )
        }
    }

    /// The number by which OpenCL knows it.
    pub fn number(&self) -> u32 {
        match self.name {
            Name::Texture(texture) => texture.0.get(),
            Name::Buffer(buffer) => buffer.0.get(),
        }
    }

    pub fn upload(&self, bytes: &[u8]) {
        let (context, bytes) = (&self.gl.context, &bytes[..self.shape.bytes()]);
        self.bind();
        // SAFETY: the context is current, and the slicing above proves that GL reads within `bytes`.
        unsafe {
            match self.shape {
                Shape::Texture(size) => {
                    let ([width, height], data) = (size.map(|side| side as i32), PixelUnpackData::Slice(Some(bytes)));
                    traced!(
                        "glTexSubImage2D",
                        context.tex_sub_image_2d(
                            glow::TEXTURE_2D,
                            0,
                            0,
                            0,
                            width,
                            height,
                            glow::RGBA,
                            glow::UNSIGNED_BYTE,
                            data
                        )
                    );
                }
                Shape::Buffer(_) => {
                    traced!("glBufferSubData", context.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, 0, bytes))
                }
            }
        }
    }

    /// Does `work` with this texture as the framebuffer, and the viewport over all of it.
    pub fn as_target<T>(&self, work: impl FnOnce([i32; 2]) -> T) -> Result<T, LinkError> {
        let (Name::Texture(texture), Shape::Texture(size)) = (self.name, self.shape) else {
            return Err(LinkError::Gl("a buffer is no picture".into()));
        };
        let (context, size) = (&self.gl.context, size.map(|side| side as i32));
        // SAFETY: the context is current, and the texture is alive.
        unsafe {
            let framebuffer = context.create_framebuffer().map_err(LinkError::Gl)?;
            context.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            context.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                Some(texture),
                0,
            );
            context.viewport(0, 0, size[0], size[1]);
            [glow::SCISSOR_TEST, glow::BLEND, glow::DITHER].into_iter().for_each(|stage| context.disable(stage));
            let result = work(size);
            // Deleting it brings the window's framebuffer back.
            context.delete_framebuffer(framebuffer);
            Ok(result)
        }
    }

    /// A texture's pixels.
    pub fn read(&self) -> Result<Vec<u8>, LinkError> {
        self.as_target(|[width, height]| {
            let mut bytes = vec![0; self.shape.bytes()];
            let into = PixelPackData::Slice(Some(&mut bytes));
            // SAFETY: the context is current, and `bytes` holds the whole texture.
            traced!("glReadPixels", unsafe {
                self.gl.context.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into)
            });
            bytes
        })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the context is current, and nothing uses the name after this.
        unsafe {
            match self.name {
                Name::Texture(texture) => self.gl.context.delete_texture(texture),
                Name::Buffer(buffer) => self.gl.context.delete_buffer(buffer),
            }
        }
    }
}
