//! Gives a checked kernel its two further arguments, and looks at what it has noted.

use super::{api::Held, context::Context, kernel::Kernel, memory::Memory};
use crate::{
    bounds::record::{self, Bounds, HEAD},
    diagnostics::fault::Fault,
    plan::job::Argument,
    trace::{self, Subject},
};
use bytemuck::{cast_slice, cast_slice_mut};
use opencl3::memory::{Buffer, ClMem};
use std::collections::HashMap;

pub struct Record {
    buffer: Held<Buffer<u8>>,
    /// How many arguments the kernel has of its own.
    arguments: usize,
    /// What the kernel was last told of them.
    bounds: Option<Vec<Bounds>>,
}

pub fn bounds(argument: &Argument, memories: &HashMap<String, Memory>) -> Bounds {
    let plain = |bytes: usize| Bounds { bytes: bytes as u64, ..Bounds::default() };
    match argument {
        Argument::Memory { name, .. } => memories.get(name).map_or(plain(0), |memory| Bounds {
            slack: memory.slack() as u64,
            element: Some(memory.spec.element_size as u64),
            ..plain(memory.spec.bytes())
        }),
        Argument::Pointer(bytes) => plain(bytes.len()),
        Argument::Local(bytes) => plain(*bytes),
        Argument::Value(_) | Argument::Sampler(_) => plain(0),
    }
}

impl Record {
    pub fn attach(context: &Context, kernel: &Kernel, arguments: usize) -> Result<Self, Fault> {
        let blank = vec![0_u64; HEAD + arguments];
        let mut buffer = context.buffer(size_of_val(&blank[..]))?;
        context.write(&mut buffer, cast_slice(&blank))?;
        kernel.set_memory(arguments + 1, buffer.get())?;
        Ok(Self { buffer, arguments, bounds: None })
    }

    /// Tells the kernel the bounds of its arguments, unless it knows them.
    pub fn bound(&mut self, kernel: &Kernel, bounds: impl Iterator<Item = Bounds> + Clone) -> Result<(), Fault> {
        if self.bounds.as_ref().is_some_and(|known| known.iter().copied().eq(bounds.clone())) {
            return Ok(());
        }
        kernel.set_bytes(self.arguments, &Bounds::argument(self.bounds.insert(bounds.collect())))
    }

    /// Fails if a work-item has strayed.
    pub fn check(&self, context: &Context) -> Result<(), Fault> {
        let mut words = vec![0_u64; HEAD + self.arguments];
        context.read(&self.buffer, 0, cast_slice_mut(&mut words))?;
        trace::subject(|| Subject::BoundsChecks);
        record::read(&words, self.bounds.as_deref().unwrap_or_default())
            .map_or(Ok(()), |stray| Err(Fault::Stray(stray)))
    }
}
