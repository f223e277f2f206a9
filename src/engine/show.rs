//! Brings a memory into a surface, as RGBA bytes or as vertices.

use super::{
    api::{Held, missing},
    build::ProgramCache,
    context::{Context, ORIGIN},
    dispatch::LoadedProgram,
    memory::{Memory, Object},
    surface::Slot,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        job::{Geometry, Picture, Range, Show},
        memory::Levels,
        number::Scalar,
    },
    trace::{self, Subject},
};
use bytemuck::{cast_slice, cast_slice_mut};
use opencl3::memory::{Buffer, ClMem};
use std::collections::HashMap;

/// The work-items that look for a picture's extremes.
const SEEKERS: usize = 4096;
/// `paint` runs over a multiple of this, so that the driver finds a good group size.
const PAINT_STEP: usize = 256;

/// The conversion kernels and their buffers.
#[derive(Default)]
pub struct SurfaceWriter {
    pub kernels: Conversions,
    /// An image's pixels, which the kernels read as a buffer.
    input: Scratch,
    output: Scratch,
}

/// A buffer and its size, kept for as long as that is about right.
#[derive(Default)]
struct Scratch(Option<(usize, Held<Buffer<u8>>)>);

impl Scratch {
    fn of(&mut self, context: &Context, bytes: usize) -> Result<&mut Buffer<u8>, Fault> {
        let fitting = match self.0.take().filter(|(size, _)| (bytes..bytes * 4).contains(size)) {
            Some(kept) => kept,
            None => (bytes, context.buffer(bytes)?),
        };
        Ok(&mut self.0.insert(fitting).1)
    }
}

/// The kernels of `show.cl`, built when they are first needed.
#[derive(Default)]
pub struct Conversions {
    program: Option<LoadedProgram>,
    pub cache: Option<Box<dyn ProgramCache>>,
}

impl Conversions {
    /// Each takes the buffer to read and the one to write, and then `values`.
    fn run(
        &mut self,
        context: &Context,
        name: &str,
        items: usize,
        buffers: [&Buffer<u8>; 2],
        values: &[&[u8]],
    ) -> Result<(), Fault> {
        let program = match &mut self.program {
            Some(program) => program,
            unbuilt => {
                let built = context.own_program(include_str!("show.cl"), self.cache.as_deref())?;
                unbuilt.insert(LoadedProgram::new(built, false))
            }
        };
        let kernel = program.kernel(name)?;
        for (index, buffer) in buffers.iter().enumerate() {
            kernel.set_memory(index, buffer.get())?;
        }
        for (index, bytes) in values.iter().enumerate() {
            kernel.set_bytes(buffers.len() + index, bytes)?;
        }
        kernel.enqueue(context, &Range { global: [items, 1, 1], local: [0; 3], dimensions: 1 })?;
        trace::subject(|| Subject::Conversion);
        Ok(())
    }
}

impl SurfaceWriter {
    pub fn write(
        &mut self,
        context: &Context,
        show: &Show,
        memories: &HashMap<String, Memory>,
        slot: &mut Slot,
    ) -> Result<(), Fault> {
        match show {
            Show::Picture(picture) => {
                let memory = memories.get(&picture.memory).ok_or_else(|| missing(&picture.memory))?;
                self.picture(context, picture, memory, slot)
            }
            Show::Geometry(geometry) => self.geometry(context, geometry, memories, slot),
        }
    }

    fn geometry(
        &mut self,
        context: &Context,
        geometry: &Geometry,
        memories: &HashMap<String, Memory>,
        slot: &mut Slot,
    ) -> Result<(), Fault> {
        let buffer = |name: &String| memories.get(name).ok_or_else(|| missing(name))?.object.buffer();
        for (part, _) in std::iter::once(&geometry.positions).chain(&geometry.colors) {
            deliver(context, buffer(&part.memory)?, slot, part.offset, part.length)?;
        }
        let Some(part) = &geometry.indices else { return Ok(()) };
        let bounded = self.output.of(context, part.length)?;
        let vertices = (geometry.vertices as u32).to_ne_bytes();
        self.kernels.run(context, "bound", part.length / 4, [buffer(&part.memory)?, bounded], &[&vertices])?;
        deliver(context, bounded, slot, part.offset, part.length)
    }

    fn picture(&mut self, context: &Context, picture: &Picture, memory: &Memory, slot: &mut Slot) -> Result<(), Fault> {
        let [width, height] = picture.size;
        let region = [width, height, 1];
        let bgra = matches!(slot, Slot::Device { bgra: true, .. });
        let count = (memory.spec.bytes() / picture.pixels.bytes()).min(width * height);
        let as_is = (picture.pixels.scalar, picture.pixels.stride) == (Scalar::U8, 4)
            && picture.channels[..3] == [Some(0), Some(1), Some(2)]
            && picture.levels == Levels::Fixed([0.0, 255.0])
            && !(picture.linear || bgra || count < width * height);
        let is_normalized = memory.spec.image.is_some_and(|image| image.format.normalized);
        let mut source: &Buffer<u8> = match (&memory.object, &mut *slot) {
            (Object::Buffer(buffer), _) => buffer,
            (Object::Image(image), Slot::Host(to)) if as_is => {
                return context.read_image(image, ORIGIN, region, 4, to.bytes_mut());
            }
            (Object::Image(image), Slot::Device { object: Object::Image(to), .. }) if as_is && is_normalized => {
                return context.copy_image(image, to, region);
            }
            (Object::Image(image), _) => {
                let flat = self.input.of(context, count * picture.pixels.bytes())?;
                context.copy_image_to_buffer(image, flat, region)?;
                flat
            }
        };
        if !as_is {
            let items = (width * height).next_multiple_of(PAINT_STEP);
            let output = &*self.output.of(context, (items * 4).max(SEEKERS * 8))?;
            let flags = i32::from(picture.linear) | i32::from(picture.flag) << 1 | i32::from(bgra) << 2;
            let how = [picture.pixels.scalar as i32, picture.pixels.stride as i32, count as i32, flags];
            let channels = picture.channels.map(|channel| channel.map_or(-1, |position| position as i32));
            let (how, channels) = (cast_slice(&how), cast_slice(&channels));
            let levels = match picture.levels {
                Levels::Fixed(levels) => levels,
                Levels::Stretch => {
                    self.kernels.run(context, "extremes", SEEKERS, [source, output], &[how, channels])?;
                    stretched_levels(context, output)?
                }
            };
            self.kernels.run(context, "paint", items, [source, output], &[how, channels, cast_slice(&levels)])?;
            source = output;
        }
        match slot {
            Slot::Device { object: Object::Image(to), .. } => context.copy_buffer_to_image(source, to, region),
            _ => deliver(context, source, slot, 0, width * height * 4),
        }
    }
}

/// The levels that span what the seekers have found.
fn stretched_levels(context: &Context, extremes: &Buffer<u8>) -> Result<[f32; 2], Fault> {
    let mut found = vec![[0.0f32; 2]; SEEKERS];
    context.read(extremes, 0, cast_slice_mut(&mut found))?;
    Ok(match found.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
        Some([least, most]) if least < most => [least, most],
        Some([only, _]) if only.is_finite() && only > 0.0 => [0.0, only],
        _ => [0.0, 1.0],
    })
}

/// Copies the start of a buffer to `offset` in a host surface or a shared buffer.
fn deliver(context: &Context, buffer: &Buffer<u8>, slot: &mut Slot, offset: usize, length: usize) -> Result<(), Fault> {
    match slot {
        Slot::Host(memory) => context.read(buffer, 0, &mut memory.bytes_mut()[offset..offset + length]),
        Slot::Pinned { buffer: to, .. } | Slot::Device { object: Object::Buffer(to), .. } => {
            context.copy(buffer, to, offset, length)
        }
        Slot::Device { .. } => Err(missing("surface for vertices")),
    }
}
