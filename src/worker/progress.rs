//! The index of the op that a child's job has reached, in memory that its parent has mapped too.

use crate::shared_memory::{self, Handle, Mapping};
use std::{
    io,
    ptr::NonNull,
    sync::atomic::{AtomicUsize, Ordering},
};

pub struct Counter {
    address: NonNull<AtomicUsize>,
    _mapping: Mapping,
}

// SAFETY: the address is only used as an atomic, and its mapping travels with it.
unsafe impl Send for Counter {}
// SAFETY: as above.
unsafe impl Sync for Counter {}

impl Counter {
    /// A new counter, and what another process can [open](Self::open) it by.
    pub fn create() -> io::Result<(Self, Handle)> {
        let (mapping, handle) = shared_memory::create(size_of::<AtomicUsize>()).map_err(io::Error::other)?;
        Ok((Self::over(mapping), handle))
    }

    pub fn open(handle: Handle) -> io::Result<Self> {
        handle.map().map(Self::over)
    }

    /// Takes over the mapping for good, so that nothing can reach its bytes but through the counter.
    fn over(mut mapping: Mapping) -> Self {
        let address = NonNull::from(&mut mapping.bytes_mut()[..size_of::<AtomicUsize>()]).cast();
        Self { address, _mapping: mapping }
    }

    pub fn get(&self) -> usize {
        self.atomic().load(Ordering::Relaxed)
    }

    pub fn set(&self, op: usize) {
        self.atomic().store(op, Ordering::Relaxed);
    }

    fn atomic(&self) -> &AtomicUsize {
        // SAFETY: the address comes from a mutable borrow of a mapping, which is aligned to a page and still there.
        unsafe { self.address.as_ref() }
    }
}
