//! The folders that one worker may write to, and the variables that send its driver there.

use crate::{
    folders,
    storage::{TemporaryFolder, files},
};
use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

const NVIDIA_CACHE: &str = "CUDA_CACHE_PATH";
const POCL_CACHE: &str = "POCL_CACHE_DIR";

/// Dropping this removes the worker's own folder.
pub struct WorkerFolders {
    /// PoCL trusts whatever it finds in its cache, and crashes on a damaged file. So that cache lies in here,
    /// and begins empty for each worker. kernelpad's own cache has the binaries, with a checksum each.
    own: TemporaryFolder,
}

/// For the drivers that check their caches.
fn drivers() -> PathBuf {
    folders::cache().join("drivers")
}

/// Where the engine keeps the binaries of its own kernels.
pub fn engine_cache() -> PathBuf {
    drivers().join("kernelpad")
}

/// The folder of the workers' own folders.
fn home() -> PathBuf {
    let chosen = std::env::var_os(POCL_CACHE).filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| folders::cache().join("workers"), |folder| files::absolute(folder.as_ref()))
}

/// Where PoCL keeps what it builds, for each worker.
pub fn pocl_caches() -> Vec<PathBuf> {
    let workers = files::list(&home()).unwrap_or_default().into_iter().filter(|path| TemporaryFolder::is_one(path));
    workers.map(|folder| folder.join("pocl")).collect()
}

/// Gives this process the NVIDIA cache of its workers, so that over the `shared` link it loads what they have
/// assembled.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn share_driver_cache() {
    if std::env::var_os(NVIDIA_CACHE).is_none() {
        // SAFETY: with no other thread, nothing reads the environment meanwhile.
        unsafe { std::env::set_var(NVIDIA_CACHE, nvidia_cache()) };
    }
}

fn nvidia_cache() -> PathBuf {
    std::env::var_os(NVIDIA_CACHE).map_or_else(|| drivers().join("nvidia"), Into::into)
}

impl WorkerFolders {
    pub fn create() -> io::Result<Self> {
        let in_cache = fs::create_dir_all(home()).and_then(|()| TemporaryFolder::create(&home()));
        let own = in_cache.or_else(|_| TemporaryFolder::create(&std::env::temp_dir()))?;
        // A driver does without a cache that cannot be made.
        _ = fs::create_dir_all(drivers()).and_then(|()| fs::create_dir_all(nvidia_cache()));
        Ok(Self { own })
    }

    pub fn own(&self) -> &Path {
        self.own.path()
    }

    pub fn writable(&self) -> [PathBuf; 3] {
        [self.own().into(), drivers(), nvidia_cache()]
    }

    pub fn environment(&self) -> [(&'static str, OsString); 4] {
        [
            ("TMPDIR", self.own().into()),
            (POCL_CACHE, self.own().join("pocl").into()),
            ("XDG_CACHE_HOME", drivers().into()),
            (NVIDIA_CACHE, nvidia_cache().into()),
        ]
    }
}
