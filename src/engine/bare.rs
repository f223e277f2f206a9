//! OpenCL with nothing of kernelpad's around it: the baselines of the benchmark, and the lab's
//! experiments, which leave out one step each.

use super::{
    GlProperties,
    api::Handle,
    device::Context,
    dispatch::Program,
    handle_bytes,
    memory::{Memory, ORIGIN},
    missing,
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
    program: Option<(Program, String)>,
    context: Context,
}

impl Bare {
    pub fn open(device: Option<&str>, gl: &GlProperties) -> Result<Self, Fault> {
        Ok(Self { image: None, size: [1; 2], program: None, context: Context::open(device, gl)? })
    }

    /// `clBuildProgram` with default options.
    pub fn build(&mut self, text: &str, kernel: &str) -> Result<(), Fault> {
        let program = self.context.program(text)?;
        self.context.build(&program, "")?;
        self.program = Some((Program::new(program), kernel.into()));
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
                Slot::Device { memory: Memory::create(&self.context, spec, false)?.handle, bgra: false, external: None }
            }
        });
        Ok(())
    }

    fn handle(&self) -> Result<&Handle, Fault> {
        match &self.image {
            Some(Slot::Device { memory, .. }) => Ok(memory),
            _ => Err(missing("image")),
        }
    }

    pub fn acquire(&self) -> Result<(), Fault> {
        self.image.iter().try_for_each(|image| image.transfer(&self.context, false))
    }

    pub fn release(&self) -> Result<(), Fault> {
        self.image.iter().try_for_each(|image| image.transfer(&self.context, true))
    }

    /// Sets the image and then `values` as arguments, and queues the kernel `times` times over `size`.
    pub fn dispatch(&mut self, size: [usize; 2], values: &[&[u8]], times: usize) -> Result<(), Fault> {
        let image = handle_bytes(self.handle()?);
        let (program, name) = self.program.as_mut().ok_or_else(|| missing("program"))?;
        let kernel = program.kernel(&self.context, name)?;
        [&[&image[..]], values].concat().iter().enumerate().try_for_each(|(index, bytes)| kernel.set(index, bytes))?;
        let range = Range { global: [size[0], size[1], 1], local: [0; 3], dimensions: 2 };
        (0..times).try_for_each(|_| kernel.enqueue(&self.context, &range, None))
    }

    pub fn finish(&self) -> Result<(), Fault> {
        self.context.finish()
    }

    pub fn read(&self, into: &mut [u8]) -> Result<(), Fault> {
        self.context.read_image(self.handle()?, ORIGIN, [self.size[0], self.size[1], 1], 4, into)
    }
}
