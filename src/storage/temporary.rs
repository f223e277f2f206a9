//! Hidden folders that go away however the process ends. After a `kill -9`, the next one made beside them sees to that.

use crate::storage::signals;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::fs;
use std::fs::File;
use std::io;
use std::path::Path;
use std::path::PathBuf;
use std::sync::Once;

const PREFIX: &str = ".kernelpad-";
/// A file in each folder, locked for as long as the folder is in use.
const LOCK: &str = "lock";

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { open: BTreeMap::new(), swept: BTreeSet::new(), ended: false });

struct Registry {
    /// This process's temporary folders, each with its lock.
    open: BTreeMap<PathBuf, File>,
    /// The folders that have been searched for what killed processes left.
    swept: BTreeSet<PathBuf>,
    ended: bool,
}

/// Dropping it removes it, with all that is still in it.
pub struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    pub fn create(parent: &Path) -> io::Result<Self> {
        static WATCH_SIGNALS: Once = Once::new();
        WATCH_SIGNALS.call_once(|| {
            if let Err(error) = signals::before_ending(abandon_all_for_good) {
                log::warn!("Ctrl+C may leave unfinished files behind: {error}");
            }
        });
        let mut registry = REGISTRY.lock();
        if registry.ended {
            return Err(io::Error::other("kernelpad is ending"));
        }
        if registry.swept.insert(parent.into()) {
            remove_orphans(parent);
        }
        let make = |path: &Path| fs::create_dir(path).and_then(|()| lock(path).inspect_err(|_| remove(path)));
        let made = tempfile::Builder::new().prefix(PREFIX).disable_cleanup(true).make_in(parent, make)?;
        let (lock, path) = made.into_parts();
        registry.open.insert(path.to_path_buf(), lock);
        Ok(Self(path.to_path_buf()))
    }

    /// Whether `path` is named as these folders are.
    pub fn is_one(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// It is opened as any new file is, so that the umask decides who may read it.
    pub(super) fn new_file(&self, name: &str) -> io::Result<(PathBuf, File)> {
        let path = self.0.join(name);
        let file = uninterrupted(|| File::create_new(&path))?;
        Ok((path, file))
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut registry = REGISTRY.lock();
        registry.open.remove(&self.0);
        remove(&self.0);
    }
}

/// Does `work` to its end, even if the process is told to end meanwhile.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _registry = REGISTRY.lock();
    work()
}

/// Removes every unfinished file, and lets no more begin. For a process that ends while its threads still write.
pub fn abandon_all() {
    REGISTRY.lock().abandon_all();
}

/// Ctrl+C reaches the workers too. Threads that now wait here for ever cannot report that as a crash.
fn abandon_all_for_good() {
    let mut registry = REGISTRY.lock();
    registry.abandon_all();
    std::mem::forget(registry);
}

impl Registry {
    fn abandon_all(&mut self) {
        self.ended = true;
        std::mem::take(&mut self.open).into_keys().for_each(|folder| remove(&folder));
    }
}

/// The lock file only gets a length once it is held, so that a folder that is being made is no orphan.
fn lock(folder: &Path) -> io::Result<File> {
    let file = File::create_new(folder.join(LOCK))?;
    if file.lock().is_ok() {
        file.set_len(1)?;
    }
    Ok(file)
}

fn remove_orphans(parent: &Path) {
    let is_orphan = |folder: &Path| {
        let Ok(file) = File::options().write(true).open(folder.join(LOCK)) else { return false };
        file.metadata().is_ok_and(|about| about.len() == 1) && file.try_lock().is_ok()
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if TemporaryFolder::is_one(&entry.path()) && is_orphan(&entry.path()) {
            remove(&entry.path());
        }
    }
}

fn remove(folder: &Path) {
    _ = fs::remove_dir_all(folder);
}
