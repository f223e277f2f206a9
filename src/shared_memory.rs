//! Memory that two processes have mapped, so that each sees what the other writes.
//!
//! ipc-channel's own is copy-on-write on macOS. So Linux and macOS both map a nameless file.

use crate::diagnostics::fault::Fault;
use std::ops::Deref;

pub use platform::{Handle, Mapping};

/// Zeroed bytes, and what another process needs to map them.
pub fn create(length: usize) -> Result<(Mapping, Handle), Fault> {
    let unavailable = |error| Fault::Unavailable(format!("no memory can be shared with a worker: {error}"));
    platform::create(length).map_err(unavailable)
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(unix)]
mod platform {
    use memmap2::MmapMut;
    use serde::{Deserialize, Serialize};
    use std::{fs::File, io, os::fd::OwnedFd};

    pub struct Mapping(pub(super) MmapMut);

    #[derive(Debug, Serialize, Deserialize)]
    pub struct Handle {
        /// It travels beside the message, so it is `None` on the way.
        #[serde(skip)]
        pub descriptor: Option<OwnedFd>,
    }

    pub fn create(length: usize) -> io::Result<(Mapping, Handle)> {
        let file = nameless_file()?;
        file.set_len(length as u64)?;
        let descriptor = OwnedFd::from(file);
        Ok((map(&descriptor)?, Handle { descriptor: Some(descriptor) }))
    }

    #[cfg(target_os = "linux")]
    fn nameless_file() -> io::Result<File> {
        // SAFETY: the name is a C string.
        match unsafe { libc::memfd_create(c"kernelpad".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, so nothing else owns it.
            number => Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(number) }),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn nameless_file() -> io::Result<File> {
        tempfile::tempfile()
    }

    fn map(descriptor: &OwnedFd) -> io::Result<Mapping> {
        // SAFETY: the file has no name, and the two processes that have it never change its length.
        unsafe { MmapMut::map_mut(descriptor) }.map(Mapping)
    }

    impl Handle {
        pub fn map(self) -> io::Result<Mapping> {
            map(&self.descriptor.ok_or_else(|| io::Error::other("its descriptor has not arrived"))?)
        }
    }

    impl Mapping {
        /// The other process must keep off the bytes meanwhile.
        pub fn bytes_mut(&mut self) -> &mut [u8] {
            &mut self.0
        }
    }
}

#[cfg(windows)]
mod platform {
    use ipc_channel::ipc::IpcSharedMemory;
    use serde::{Deserialize, Serialize};
    use std::io;

    pub struct Mapping(pub(super) IpcSharedMemory);

    #[derive(Debug, Serialize, Deserialize)]
    pub struct Handle(IpcSharedMemory);

    pub fn create(length: usize) -> io::Result<(Mapping, Handle)> {
        let memory = IpcSharedMemory::from_byte(0, length);
        Ok((Mapping(memory.clone()), Handle(memory)))
    }

    impl Handle {
        pub fn map(self) -> io::Result<Mapping> {
            Ok(Mapping(self.0))
        }
    }

    impl Mapping {
        /// The other process must keep off the bytes meanwhile.
        pub fn bytes_mut(&mut self) -> &mut [u8] {
            // SAFETY: each clone is a view of its own, and this one is borrowed mutably.
            unsafe { self.0.deref_mut() }
        }
    }
}
