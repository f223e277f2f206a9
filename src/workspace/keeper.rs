//! Keeps unsaved work on disk, so that it survives any end of the program.
//!
//! Each window writes files of its own, and holds a lock on each. A file that nobody holds is left
//! over, and the next window to open the same path takes it.

use crate::{
    folders,
    hash::key,
    paths,
    storage::{self, files},
};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::SystemTime,
};

/// Work that belongs to a path, and is kept as JSON.
pub trait Kept: Clone + Serialize + DeserializeOwned + Send + 'static {
    /// Its folder in the data folder.
    const FOLDER: &str;
}

/// The right to write one kept file.
struct Claim {
    file: PathBuf,
    /// `None` where the system has no locks.
    lock: Option<File>,
}

impl Claim {
    fn lock_path(file: &Path) -> PathBuf {
        folders::data().join("locks").join(paths::stem(file))
    }

    /// `None` if another window holds it.
    fn take(file: PathBuf) -> Option<Self> {
        let path = Self::lock_path(&file);
        let lock = storage::make_folder_for(&path).ok().and_then(|()| File::create(&path).ok());
        match lock.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self { file, lock }),
        }
    }

    fn new<T: Kept>(path: &Path) -> Self {
        let unique = key((T::FOLDER, std::process::id(), SystemTime::now(), std::thread::current().id()));
        let file = folder::<T>().join(format!("{}-{unique:016x}.json", prefix(path)));
        Self::take(file.clone()).unwrap_or(Self { file, lock: None })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.lock.is_some() {
            _ = fs::remove_file(Self::lock_path(&self.file));
        }
    }
}

fn folder<T: Kept>() -> PathBuf {
    folders::data().join(T::FOLDER)
}

/// How the names of a path's files begin.
fn prefix(path: &Path) -> String {
    format!("{:016x}", key(path.to_string_lossy().as_bytes()))
}

/// The files that are left over of `path`. On Windows, release 0.2.0 named them after its verbatim spelling.
fn left_over_of<T: Kept>(path: &Path) -> impl DoubleEndedIterator<Item = (Claim, T)> + use<T> {
    let of_release = paths::verbatim(path).map(|spelling| left_over(&prefix(&spelling)));
    left_over(&prefix(path)).chain(of_release.into_iter().flatten())
}

fn read<T: Kept>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// The files whose names begin with `prefix`, the newest first.
fn list<T: Kept>(prefix: &str) -> Vec<PathBuf> {
    let mut found = files::list(&folder::<T>()).unwrap_or_default();
    found.retain(|file| paths::extension(file) == "json" && paths::name(file).starts_with(prefix));
    found.sort_by_cached_key(|file| std::cmp::Reverse(fs::metadata(file).and_then(|about| about.modified()).ok()));
    found
}

/// Those of them that no window holds, each claimed as it is reached.
fn left_over<T: Kept>(prefix: &str) -> impl DoubleEndedIterator<Item = (Claim, T)> + use<T> {
    let claims = list::<T>(prefix).into_iter().filter_map(Claim::take);
    claims.filter_map(|claim| read(&claim.file).map(|work| (claim, work)))
}

/// All that is kept, the newest first.
pub fn all<T: Kept>() -> Vec<T> {
    list::<T>("").iter().filter_map(|file| read(file)).collect()
}

/// The newest work that no window has open.
pub fn newest_left_over<T: Kept>() -> Option<T> {
    left_over("").next().map(|(_, work)| work)
}

/// One window's kept work. It writes on a thread, so that typing never waits for the disk.
pub struct Keeper<T: Kept> {
    state: Arc<State<T>>,
    nudge: mpsc::Sender<()>,
}

struct State<T> {
    /// The newest work of each path, or `None` for none.
    pending: Mutex<HashMap<PathBuf, Option<T>>>,
    /// Held while writing.
    disk: Mutex<Disk<T>>,
}

struct Disk<T> {
    claims: HashMap<PathBuf, Claim>,
    /// What exists only in this process, because it could not be written, and why.
    unwritten: HashMap<PathBuf, (T, String)>,
    /// Why writing has begun to fail, until the user is told.
    new_failure: Option<String>,
}

impl<T: Kept> State<T> {
    fn flush(&self) -> parking_lot::MutexGuard<'_, Disk<T>> {
        let mut disk = self.disk.lock();
        let pending = std::mem::take(&mut *self.pending.lock());
        pending.into_iter().for_each(|(path, work)| disk.store(path, work));
        disk
    }
}

impl<T: Kept> Disk<T> {
    fn store(&mut self, path: PathBuf, work: Option<T>) {
        let failed_before = self.unwritten.remove(&path).is_some();
        let Some(work) = work else {
            _ = self.claims.remove(&path).map(|claim| fs::remove_file(&claim.file));
            return;
        };
        let file = &self.claims.entry(path.clone()).or_insert_with(|| Claim::new::<T>(&path)).file;
        let write = || {
            storage::make_folder_for(file)?;
            storage::write(file, &serde_json::to_vec(&work)?)
        };
        if let Err(error) = write() {
            let why = format!("{} cannot be written: {}", folder::<T>().display(), error.root_cause());
            if !failed_before {
                self.new_failure = Some(why.clone());
            }
            self.unwritten.insert(path, (work, why));
        }
    }
}

impl<T: Kept> Default for Keeper<T> {
    fn default() -> Self {
        let disk = Disk { claims: HashMap::new(), unwritten: HashMap::new(), new_failure: None };
        let state = Arc::new(State { pending: Mutex::default(), disk: Mutex::new(disk) });
        let (shared, (nudge, nudges)) = (state.clone(), mpsc::channel());
        std::thread::spawn(move || nudges.into_iter().for_each(|()| drop(shared.flush())));
        Self { state, nudge }
    }
}

impl<T: Kept> Keeper<T> {
    /// Replaces this window's work on `path`, or with `None` gives it up.
    pub fn keep(&self, path: &Path, work: Option<T>) {
        self.state.pending.lock().insert(path.into(), work);
        _ = self.nudge.send(());
    }

    /// This window's work on `path`, or else the newest that is left over, which becomes this window's.
    pub fn take(&self, path: &Path) -> Option<T> {
        let mut disk = self.state.flush();
        if let Some((work, _)) = disk.unwritten.get(path) {
            return Some(work.clone());
        }
        if let Some(claim) = disk.claims.get(path) {
            return read(&claim.file);
        }
        let (claim, work) = left_over_of(path).next()?;
        disk.claims.insert(path.into(), claim);
        Some(work)
    }

    /// The work on `path` that no window holds, the newest first.
    pub fn left_over(&self, path: &Path) -> Vec<T> {
        left_over_of(path).map(|(_, work)| work).collect()
    }

    /// Takes the oldest work on `path` that is left over, and leaves this window's own over in its place.
    pub fn exchange(&self, path: &Path) -> Option<T> {
        let mut disk = self.state.flush();
        let (claim, work) = left_over_of(path).next_back().filter(|_| !disk.unwritten.contains_key(path))?;
        disk.claims.insert(path.into(), claim);
        Some(work)
    }

    /// Removes the work on `path` that is left over.
    pub fn discard_left_over(&self, path: &Path) {
        left_over_of::<T>(path).for_each(|(claim, _)| _ = fs::remove_file(&claim.file));
    }

    /// Leaves all that is on disk over, for whichever window opens it next.
    pub fn release(&self) {
        let Disk { claims, unwritten, .. } = &mut *self.state.flush();
        claims.retain(|path, _| unwritten.contains_key(path));
    }

    /// Tries once more to write all, and returns each path whose work would be lost now, with the reason.
    pub fn unwritten(&self) -> Vec<(PathBuf, String)> {
        let mut disk = self.state.flush();
        for (path, (work, _)) in disk.unwritten.clone() {
            disk.store(path, Some(work));
        }
        disk.unwritten.iter().map(|(path, (_, why))| (path.clone(), why.clone())).collect()
    }

    pub fn take_failure(&self) -> Option<String> {
        self.state.disk.try_lock()?.new_failure.take()
    }
}

impl<T: Kept> Drop for Keeper<T> {
    fn drop(&mut self) {
        self.state.flush().claims.clear();
    }
}
