//! Brings a memory into a surface, as RGBA bytes or as vertices.

use super::{
    Engine,
    api::Handle,
    build::ProgramCache,
    device::Context,
    dispatch::Program,
    handle_bytes,
    memory::{Memory, ORIGIN},
    missing,
    surface::Slot,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        job::{Picture, Range, Show},
        memory::Levels,
        number::Scalar,
    },
};
use bytemuck::{cast_slice, cast_slice_mut};
use std::ptr::{null, null_mut};

/// The work-items that look for a picture's extremes.
const SEEKERS: usize = 4096;
/// `paint` runs over a multiple of this, so that the driver finds a good group size.
const PAINT_STEP: usize = 256;

/// The conversion kernels and their buffers.
#[derive(Default)]
pub struct Shower {
    pub kernels: Conversions,
    /// An image's pixels, which the kernels read as a buffer.
    input: Scratch,
    output: Scratch,
}

#[derive(Default)]
struct Scratch(Option<(usize, Handle)>);

impl Scratch {
    fn of(&mut self, context: &Context, bytes: usize) -> Result<&Handle, Fault> {
        let kept = self.0.take().filter(|(size, _)| (bytes..bytes * 4).contains(size));
        Ok(&self.0.insert(kept.map_or_else(|| context.buffer(bytes).map(|buffer| (bytes, buffer)), Ok)?).1)
    }
}

/// The kernels of `show.cl`, built when they are first needed.
#[derive(Default)]
pub struct Conversions {
    program: Option<Program>,
    pub cache: Option<Box<dyn ProgramCache>>,
}

impl Conversions {
    fn run(&mut self, context: &Context, name: &str, items: usize, arguments: &[&[u8]]) -> Result<(), Fault> {
        let program = match &mut self.program {
            Some(program) => program,
            unbuilt => {
                unbuilt.insert(Program::new(context.own_program(include_str!("show.cl"), self.cache.as_deref())?))
            }
        };
        let kernel = program.kernel(context, name)?;
        arguments.iter().enumerate().try_for_each(|(index, bytes)| kernel.set(index, bytes))?;
        kernel.enqueue(context, &Range { global: [items, 1, 1], local: [0; 3], dimensions: 1 }, None)?;
        crate::trace::subject("conversion for the canvas");
        Ok(())
    }
}

impl Engine {
    pub(super) fn show(&mut self, show: &Show, slot: usize) -> Result<(), Fault> {
        let (context, shower) = (&self.context, &mut self.shower);
        let fits = self.surfaces.shape == Some(show.shape());
        let slot = self.surfaces.slots.get_mut(slot).filter(|_| fits).ok_or_else(|| missing("surface"))?;
        let memory = |name: &String| self.memories.get(name).ok_or_else(|| missing(name));
        let geometry = match show {
            Show::Picture(picture) => return shower.picture(context, picture, memory(&picture.memory)?, slot),
            Show::Geometry(geometry) => geometry,
        };
        for (part, _) in std::iter::once(&geometry.positions).chain(&geometry.colors) {
            deliver(context, &memory(&part.memory)?.handle, slot, part.offset, part.length)?;
        }
        let Some(part) = &geometry.indices else { return Ok(()) };
        let bounded = shower.output.of(context, part.length)?;
        let vertices = (geometry.vertices as u32).to_ne_bytes();
        shower.kernels.run(
            context,
            "bound",
            part.length / 4,
            &[&handle_bytes(&memory(&part.memory)?.handle), &handle_bytes(bounded), &vertices],
        )?;
        deliver(context, bounded, slot, part.offset, part.length)
    }
}

/// The bytes of a host surface.
fn host_bytes(memory: &mut ipc_channel::ipc::IpcSharedMemory) -> &mut [u8] {
    // SAFETY: the window does not read a slot between sending a job for it and getting the report.
    unsafe { memory.deref_mut() }
}

/// Copies the start of a buffer to `offset` in a host surface or a shared buffer.
fn deliver(context: &Context, buffer: &Handle, slot: &mut Slot, offset: usize, length: usize) -> Result<(), Fault> {
    match slot {
        Slot::Host(memory) => context.read(buffer, 0, &mut host_bytes(memory)[offset..offset + length]),
        Slot::Pinned { buffer: memory, .. } | Slot::Device { memory, .. } => {
            context.copy(buffer, memory, offset, length)
        }
    }
}

impl Shower {
    fn picture(&mut self, context: &Context, picture: &Picture, memory: &Memory, slot: &mut Slot) -> Result<(), Fault> {
        let [width, height] = picture.size;
        let (region, queue) = ([width, height, 1], context.queue.raw);
        let bgra = matches!(slot, Slot::Device { bgra: true, .. });
        let count = (memory.spec.bytes() / picture.pixels.bytes()).min(width * height);
        let as_is = (picture.pixels.scalar, picture.pixels.stride) == (Scalar::U8, 4)
            && picture.channels[..3] == [Some(0), Some(1), Some(2)]
            && picture.levels == Levels::Fixed([0.0, 255.0])
            && !(picture.linear || bgra || count < width * height);
        let mut source = &memory.handle;
        match (memory.spec.image, &mut *slot) {
            (Some(_), Slot::Host(to)) if as_is => return context.read_image(source, ORIGIN, region, 4, host_bytes(to)),
            (Some(image), Slot::Device { memory: to, .. }) if as_is && image.format.normalized => {
                return context.copy_image(source, to, region);
            }
            (Some(_), _) => {
                let flat = self.input.of(context, count * picture.pixels.bytes())?;
                // SAFETY: the arrays outlive the call, and the driver checks the region.
                unsafe {
                    cl!(clEnqueueCopyImageToBuffer(
                        queue,
                        source.raw,
                        flat.raw,
                        ORIGIN.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        null(),
                        null_mut()
                    ))
                }?;
                source = flat;
            }
            (None, _) => {}
        }
        if !as_is {
            let items = (width * height).next_multiple_of(PAINT_STEP);
            let output = self.output.of(context, (items * 4).max(SEEKERS * 8))?;
            let flags = i32::from(picture.linear) | i32::from(picture.flag) << 1 | i32::from(bgra) << 2;
            let how = [picture.pixels.scalar as i32, picture.pixels.stride as i32, count as i32, flags];
            let channels = picture.channels.map(|channel| channel.map_or(-1, |position| position as i32));
            let arguments = [&handle_bytes(source)[..], &handle_bytes(output), cast_slice(&how), cast_slice(&channels)];
            let levels = match picture.levels {
                Levels::Fixed(levels) => levels,
                Levels::Stretch => {
                    self.kernels.run(context, "extremes", SEEKERS, &arguments)?;
                    let mut found = vec![[0.0f32; 2]; SEEKERS];
                    context.read(output, 0, cast_slice_mut(&mut found))?;
                    match found.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
                        Some([least, most]) if least < most => [least, most],
                        Some([only, _]) if only.is_finite() && only > 0.0 => [0.0, only],
                        _ => [0.0, 1.0],
                    }
                }
            };
            self.kernels.run(context, "paint", items, &[&arguments[..], &[cast_slice(&levels)]].concat())?;
            source = output;
        }
        match slot {
            Slot::Host(_) | Slot::Pinned { .. } => deliver(context, source, slot, 0, width * height * 4),
            // SAFETY: the arrays outlive the call, and the driver checks the region.
            Slot::Device { memory: to, .. } => unsafe {
                cl!(clEnqueueCopyBufferToImage(
                    queue,
                    source.raw,
                    to.raw,
                    0,
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    0,
                    null(),
                    null_mut()
                ))
            },
        }
    }
}
