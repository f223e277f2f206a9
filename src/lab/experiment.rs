//! Each experiment is a right interop sequence with one classic mistake in it.

use super::{in_own_process, spelling};
use crate::{
    diagnostics::fault::Fault,
    engine::bare::Bare,
    link::{Gl, Kind, LinkError, context, gl::Object},
    plan::job::Shape,
};
use clap::ValueEnum;

const SIZE: [usize; 2] = [512, 512];
const RESIZED: [usize; 2] = [640, 640];
/// What the kernels write. Each spins first, so that a missing wait can show.
const COLOR: [u8; 4] = [255, 51, 102, 255];
const KERNELS: &str = "
    static int spin(int turns) { uint x = get_global_id(0); while (turns--) x = x * 1664525u + 1u | 1u; return x == 0; }
    kernel void right(write_only image2d_t out, int turns)
    { write_imagef(out, (int2)(get_global_id(0) + spin(turns), get_global_id(1)), (float4)(1.0f, 0.2f, 0.4f, 1.0f)); }
    kernel void wrong(write_only image2d_t out, int turns)
    { write_imageui(out, (int2)(get_global_id(0) + spin(turns), get_global_id(1)), (uint4)(255, 51, 102, 255)); }";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mistake {
    NoGlContext,
    NoStorage,
    Incomplete,
    NoAcquire,
    NoRelease,
    NoSync,
    StaleImage,
    WrongWrite,
}

impl Mistake {
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::NoGlContext => "A CL context made without the GL one",
            Self::NoStorage => "A texture shared before it has storage",
            Self::Incomplete => "An incomplete texture",
            Self::NoAcquire => "No acquire",
            Self::NoRelease => "No release",
            Self::NoSync => "No synchronisation",
            Self::StaleImage => "A resize with no new CL image",
            Self::WrongWrite => "The wrong write function for the format",
        }
    }

    /// What the specification says.
    pub fn rule(self) -> &'static str {
        match self {
            Self::NoGlContext => {
                "clCreateFromGLTexture returns CL_INVALID_CONTEXT. Make the GL context first, and name it in clCreateContext's properties."
            }
            Self::NoStorage => "clCreateFromGLTexture returns CL_INVALID_GL_OBJECT. Call glTexImage2D first.",
            Self::Incomplete => {
                "clCreateFromGLTexture returns CL_INVALID_GL_OBJECT. A new texture's filter asks for mipmaps: set GL_TEXTURE_MIN_FILTER to GL_NEAREST or GL_LINEAR."
            }
            Self::NoAcquire => {
                "The result is undefined. OpenCL may only use a shared object between clEnqueueAcquireGLObjects and the release."
            }
            Self::NoRelease => {
                "The result is undefined. GL may only use the object again after clEnqueueReleaseGLObjects."
            }
            Self::NoSync => {
                "The result is undefined, unless the driver has cl_khr_gl_event. Call glFinish before the acquire, and clFinish after the release."
            }
            Self::StaleImage => {
                "The result is undefined. Release the CL image, give the texture its new storage, and call clCreateFromGLTexture again."
            }
            Self::WrongWrite => {
                "The result is undefined, and no call fails. A normalised format such as RGBA8 takes write_imagef."
            }
        }
    }

    /// What this driver does, found out in a throw-away process.
    pub fn run(self, device: Option<&str>) -> String {
        in_own_process(&["experiment", &spelling(&self)], device).unwrap_or_else(|why| why.to_string())
    }

    /// Makes the mistake in this process.
    pub fn make(self, gl: &Gl, device: Option<&str>) -> Result<String, LinkError> {
        let sharing = super::connect(gl, Kind::Shared, device).map(drop);
        // The wrong write is as wrong on an image of OpenCL's own.
        if let Err(why) = &sharing
            && self != Self::WrongWrite
        {
            return Ok(format!(
                "This machine cannot share with GL ({why}), so the mistake cannot be made here. The rule holds wherever it can."
            ));
        }
        let mut texture = Object::new(gl, Shape::Texture(SIZE))?;
        if self != Self::NoStorage {
            texture.store(Shape::Texture(SIZE))?;
            texture.upload(&vec![0; texture.shape.bytes()]);
        }
        if self == Self::Incomplete {
            texture.ask_for_mipmaps();
        }
        let properties =
            if self == Self::NoGlContext || sharing.is_err() { Vec::new() } else { context::properties()? };
        let pixels = self.sequence(gl, &mut texture, Bare::open(device, &properties), sharing.is_ok());
        Ok(match pixels {
            Err(fault) => format!("{fault}."),
            Ok(pixels) => match pixels.as_chunks().0.iter().filter(|pixel| **pixel != COLOR).collect::<Vec<_>>()[..] {
                [] => "No call failed, and the picture is right. This driver forgives it; another need not.".into(),
                ref wrong => format!(
                    "No call failed, and {}% of the pixels are wrong: {:?} in place of {COLOR:?}.",
                    (wrong.len() * 400).div_ceil(pixels.len()),
                    wrong[0]
                ),
            },
        })
    }

    fn sequence(
        self,
        gl: &Gl,
        texture: &mut Object,
        host: Result<Bare, Fault>,
        shares: bool,
    ) -> Result<Vec<u8>, LinkError> {
        // After a mistake, even releasing the objects may crash. The process ends soon anyway.
        let mut host = std::mem::ManuallyDrop::new(host?);
        host.build(KERNELS, if self == Self::WrongWrite { "wrong" } else { "right" })?;
        gl.finish();
        host.image(SIZE, shares.then(|| texture.number()))?;
        if self == Self::StaleImage {
            texture.store(Shape::Texture(RESIZED))?;
            texture.upload(&vec![0; texture.shape.bytes()]);
            gl.finish();
        }
        if shares && self != Self::NoAcquire {
            host.acquire()?;
        }
        let turns: i32 = if self == Self::NoSync { 200_000 } else { 1 };
        host.dispatch(if self == Self::StaleImage { RESIZED } else { SIZE }, turns, 1)?;
        if shares && !matches!(self, Self::NoAcquire | Self::NoRelease) {
            host.release()?;
        }
        if self != Self::NoSync {
            host.finish()?;
        }
        if shares {
            return texture.read();
        }
        let mut pixels = vec![0; texture.shape.bytes()];
        host.read(&mut pixels)?;
        Ok(pixels)
    }
}
