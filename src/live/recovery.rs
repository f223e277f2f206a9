//! Unsaved text, kept on disk so that it survives any end of the program.

use crate::{
    folders,
    source::{files, key},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

/// One recovery file, in JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsaved {
    /// Of this file format. There is only 1.
    pub version: u32,
    pub path: PathBuf,
    /// The kernel or preset that was open.
    pub target: PathBuf,
    pub text: String,
    /// The file's text that the edits began from.
    pub base: String,
}

fn file_for(path: &Path) -> PathBuf {
    folders::data().join(format!("recovery/{:016x}.json", key(path.to_string_lossy().as_bytes())))
}

fn read(file: &Path) -> Option<Unsaved> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// All unsaved text, the newest first.
pub fn all() -> Vec<Unsaved> {
    let mut found = files::list(&folders::data().join("recovery")).unwrap_or_default();
    found.sort_by_cached_key(|file| std::cmp::Reverse(fs::metadata(file).and_then(|about| about.modified()).ok()));
    found.iter().filter(|file| files::extension(file) == "json").filter_map(|file| read(file)).collect()
}

/// Writes recovery files on a thread, so that typing never waits for the disk.
pub struct Recovery {
    state: Arc<State>,
    nudge: mpsc::Sender<()>,
}

#[derive(Default)]
struct State {
    /// The newest text of each path, or `None` for none.
    pending: Mutex<HashMap<PathBuf, Option<Unsaved>>>,
    /// Held while writing. It keeps the last error.
    writer: Mutex<Option<String>>,
}

impl State {
    fn flush(&self) {
        let mut failure = self.writer.lock();
        let pending = std::mem::take(&mut *self.pending.lock());
        for (path, unsaved) in pending {
            let file = file_for(&path);
            let Some(unsaved) = unsaved else {
                _ = fs::remove_file(file);
                continue;
            };
            let written = fs::create_dir_all(folders::data().join("recovery"))
                .and_then(|()| files::write(&file, &serde_json::to_vec(&unsaved)?));
            *failure = written.err().map(|error| format!("Unsaved text cannot be kept in {}: {error}", file.display()));
        }
    }
}

impl Default for Recovery {
    fn default() -> Self {
        let (state, (nudge, nudges)) = (Arc::<State>::default(), mpsc::channel());
        let shared = state.clone();
        std::thread::spawn(move || nudges.into_iter().for_each(|()| shared.flush()));
        Self { state, nudge }
    }
}

impl Recovery {
    pub fn keep(&self, path: &Path, unsaved: Option<Unsaved>) {
        self.state.pending.lock().insert(path.into(), unsaved);
        _ = self.nudge.send(());
    }

    pub fn find(&self, path: &Path) -> Option<Unsaved> {
        self.flush();
        read(&file_for(path))
    }

    /// Returns when all is on disk.
    pub fn flush(&self) {
        self.state.flush();
    }

    pub fn take_failure(&self) -> Option<String> {
        self.state.writer.try_lock()?.take()
    }
}

impl Drop for Recovery {
    fn drop(&mut self) {
        self.flush();
    }
}
