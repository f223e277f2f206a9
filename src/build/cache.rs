//! Builds seen before, in memory and on disk. Both are bounded.

use super::order::{Build, Order};
use crate::{folders, storage::checksummed, worker};
use parking_lot::Mutex;
use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
    time::SystemTime,
};

const MEMORY_BYTES: usize = 16 << 20;
const DISK_BYTES: u64 = 256 << 20;
/// For what PoCL keeps in a worker's folder.
const POCL_BYTES: u64 = 64 << 20;
/// On average, the disk is trimmed once in this many stores.
const STORES_PER_TRIM: u64 = 32;

/// The most recently used last.
static RECENT: LazyLock<Mutex<VecDeque<Arc<Build>>>> = LazyLock::new(Mutex::default);

fn path(key: u64) -> PathBuf {
    folders::cache().join(format!("programs/{key:016x}"))
}

pub fn get(wanted: u64) -> Option<Arc<Build>> {
    let recent = RECENT.lock().iter().find(|build| build.binary.key == wanted).cloned();
    let build = recent.or_else(|| {
        let body = checksummed::read(&path(wanted))?;
        _ = fs::File::options().write(true).open(path(wanted)).and_then(|file| file.set_modified(SystemTime::now()));
        postcard::from_bytes(&body).ok().map(Arc::new)
    })?;
    remember(&build);
    Some(build)
}

/// The build for `order`, if one is there whose log fits the text.
pub fn fulfilling(order: &Order) -> Option<Arc<Build>> {
    get(order.key).filter(|build| build.describes(&order.source))
}

fn remember(build: &Arc<Build>) {
    let mut recent = RECENT.lock();
    recent.retain(|other| other.binary.key != build.binary.key);
    recent.push_back(build.clone());
    while recent.iter().map(|build| build.size()).sum::<usize>() > MEMORY_BYTES {
        recent.pop_front();
    }
}

pub fn put(build: &Arc<Build>) {
    remember(build);
    if let Ok(body) = postcard::to_vec(&**build) {
        checksummed::write(&path(build.binary.key), &body);
    }
    if build.binary.key.is_multiple_of(STORES_PER_TRIM) {
        trim(&folders::cache().join("programs"), 1, DISK_BYTES);
        worker::pocl_caches().iter().for_each(|folder| trim(folder, 2, POCL_BYTES));
        // Release 0.2.0 kept one for all workers.
        _ = fs::remove_dir_all(folders::cache().join("pocl"));
    }
}

/// Drops a build whose binary the driver has refused.
pub fn forget(key: u64) {
    RECENT.lock().retain(|build| build.binary.key != key);
    _ = fs::remove_file(path(key));
}

/// Removes the oldest entries `depth` levels below `folder` until the rest fit in `limit`.
fn trim(folder: &Path, depth: usize, limit: u64) {
    let walk =
        |root: &Path, least, most| walkdir::WalkDir::new(root).min_depth(least).max_depth(most).into_iter().flatten();
    let size = |root: &Path| {
        walk(root, 0, usize::MAX).filter_map(|entry| entry.metadata().ok()).map(|about| about.len()).sum::<u64>()
    };
    // Files above that level are a compiler's leftovers.
    let entries = walk(folder, 1, depth).filter(|entry| entry.depth() == depth || entry.file_type().is_file());
    let mut entries: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.into_path()))).collect();
    entries.sort_unstable();
    let mut kept = 0;
    for (_, path) in entries.iter().rev() {
        kept += size(path);
        if kept > limit {
            _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn trimming_keeps_the_newest_that_fit() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        for age in 0..5 {
            let mut file = fs::File::create(folder.path().join(age.to_string()))?;
            file.write_all(&[0; 100])?;
            file.set_modified(SystemTime::now() - std::time::Duration::from_secs(age * 60))?;
        }
        trim(folder.path(), 1, 250);
        assert_eq!(crate::storage::files::list(folder.path())?, ["0", "1"].map(|name| folder.path().join(name)));
        Ok(())
    }
}
