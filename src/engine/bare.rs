//! OpenCL with nothing of kernelpad's around it: the baselines of the benchmark, and the lab's
//! experiments, which leave out one step each.

use super::{
    api::missing,
    context::{Context, GlProperties, ORIGIN},
    kernel::Kernel,
    memory::{Memory, Object},
    surface::{Slot, Surface},
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        job::{Range, Shape, Spec},
        memory::Image,
        pixels::Format,
    },
};

/// A host for one kernel whose first argument is the RGBA8 image that it writes.
pub struct Bare {
    image: Option<Slot>,
    size: [usize; 2],
    kernel: Option<Kernel>,
    context: Context,
}

impl Bare {
    pub fn open(device: Option<&str>, gl: &GlProperties) -> Result<Self, Fault> {
        Ok(Self { image: None, size: [1; 2], kernel: None, context: Context::open(device, gl)? })
    }

    /// `clBuildProgram` with default options.
    pub fn build(&mut self, text: &str, kernel: &str) -> Result<(), Fault> {
        let program = self.context.program(text)?;
        self.context.build(&program, "")?;
        self.kernel = Some(Kernel::create(&program, kernel)?);
        Ok(())
    }

    /// Makes the image: from a GL texture if one is named, else a plain one.
    pub fn image(&mut self, size: [usize; 2], texture: Option<u32>) -> Result<(), Fault> {
        let image = Some(Image { format: Format::RGBA8, rank: 2 });
        let spec = Spec { sides: [size[0], size[1], 1], count: size[0] * size[1], element_size: 4, image };
        self.size = size;
        self.image = Some(match texture {
            Some(name) => Slot::open(&self.context, Shape::Texture(size), Surface::Gl(name))?,
            None => {
                Slot::Device { object: Memory::create(&self.context, spec, false)?.object, bgra: false, external: None }
            }
        });
        Ok(())
    }

    fn slot(&self) -> Result<&Slot, Fault> {
        self.image.as_ref().ok_or_else(|| missing("image"))
    }

    fn object(&self) -> Result<&opencl3::memory::Image, Fault> {
        match self.slot()? {
            Slot::Device { object: Object::Image(image), .. } => Ok(image),
            _ => Err(missing("image")),
        }
    }

    pub fn acquire(&self) -> Result<(), Fault> {
        self.slot()?.acquire(&self.context)
    }

    pub fn release(&self) -> Result<(), Fault> {
        self.slot()?.release(&self.context)
    }

    /// Sets the image and then `value` as arguments, and queues the kernel `times` times over `size`.
    pub fn dispatch(&self, size: [usize; 2], value: i32, times: usize) -> Result<(), Fault> {
        let kernel = self.kernel.as_ref().ok_or_else(|| missing("program"))?;
        kernel.set_memory(0, opencl3::memory::ClMem::get(self.object()?))?;
        kernel.set_bytes(1, &value.to_ne_bytes())?;
        let range = Range { global: [size[0], size[1], 1], local: [0; 3], dimensions: 2 };
        for _ in 0..times {
            kernel.enqueue(&self.context, &range)?;
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Fault> {
        self.context.finish()
    }

    pub fn read(&self, into: &mut [u8]) -> Result<(), Fault> {
        self.context.read_image(self.object()?, ORIGIN, [self.size[0], self.size[1], 1], 4, into)
    }
}
