//! The index of the op that a child's job has reached, in memory that its parent has mapped too.

use ipc_channel::ipc::IpcSharedMemory;
use serde::{Deserialize, Serialize};
use std::{
    ptr::NonNull,
    sync::atomic::{AtomicUsize, Ordering},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct SharedProgress(IpcSharedMemory);

impl SharedProgress {
    pub fn new() -> Self {
        Self(IpcSharedMemory::from_byte(0, size_of::<AtomicUsize>()))
    }

    /// Takes over the mapping for good, so that nothing can reach its bytes but through the counter.
    pub fn into_counter(mut self) -> Counter {
        // SAFETY: no reference to this mapping is alive, here or in the process that has sent it.
        let bytes = unsafe { self.0.deref_mut() };
        let address = NonNull::from(&mut bytes[..size_of::<AtomicUsize>()]).cast();
        Counter { address, _mapping: self.0 }
    }
}

pub struct Counter {
    address: NonNull<AtomicUsize>,
    _mapping: IpcSharedMemory,
}

// SAFETY: the address is only used as an atomic, and its mapping travels with it.
unsafe impl Send for Counter {}
// SAFETY: as above.
unsafe impl Sync for Counter {}

impl Counter {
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
