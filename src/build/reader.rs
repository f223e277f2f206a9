//! Reads a project's files. Each is watched before it is read, so no change can slip in between.

use crate::{
    media::input,
    plan::contents::{InputRequest, Inputs},
    source::file::FileReader,
    storage::{
        files::{self, Files},
        watcher::Watcher,
    },
};
use parking_lot::Mutex;
use std::{
    cell::RefCell,
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Default)]
pub struct Reader {
    watcher: Option<RefCell<Watcher>>,
    /// Every path that was read or looked for since [`Self::unwatch_unread`].
    read: RefCell<BTreeSet<PathBuf>>,
    /// Those that have changed since `inputs` was last looked through.
    changed: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Decoding is slow, so these are kept until their files change.
    inputs: Inputs,
}

/// A project's texts, as seen through a [`Reader`].
struct WatchedFiles<'a> {
    reader: &'a Reader,
    files: &'a Files,
}

impl Reader {
    /// One that calls `on_change`, from another thread, when files that it has read or missed have changed.
    pub fn watching(on_change: impl Fn(BTreeSet<PathBuf>) + Send + 'static) -> Self {
        let changed: Arc<Mutex<BTreeSet<_>>> = Arc::default();
        let noted = changed.clone();
        let watcher = Watcher::new(move |paths| {
            noted.lock().extend(paths.iter().cloned());
            on_change(paths);
        });
        Self { watcher: Some(RefCell::new(watcher)), changed, ..Self::default() }
    }

    pub fn watch(&self, path: &Path) {
        self.read.borrow_mut().insert(path.into());
        if let Some(watcher) = &self.watcher {
            watcher.borrow_mut().watch(path);
        }
    }

    /// Stops watching the files that were not asked for since the last call.
    pub fn unwatch_unread(&mut self) {
        let read = self.read.take();
        if let Some(watcher) = &mut self.watcher {
            watcher.get_mut().retain(&read);
        }
    }

    pub(super) fn texts<'a>(&'a self, files: &'a Files) -> impl FileReader + 'a {
        WatchedFiles { reader: self, files }
    }

    /// The inputs that are at hand, and still as their files have them.
    pub(super) fn inputs(&mut self) -> &Inputs {
        let changed = std::mem::take(&mut *self.changed.lock());
        if !changed.is_empty() {
            self.inputs.retain(|request, _| !changed.contains(&files::resolve(&request.path)));
        }
        &self.inputs
    }

    /// Holds `wanted` from now on, and no others. Returns them all if any had to be read.
    pub(super) fn load_inputs(&mut self, wanted: &[InputRequest]) -> Option<&Inputs> {
        self.inputs.retain(|request, _| wanted.contains(request));
        let mut has_read = false;
        for request in wanted {
            let path = files::resolve(&request.path);
            self.watch(&path);
            if !self.inputs.contains_key(request) {
                self.inputs.insert(request.clone(), input::load(&path, request.raw));
                has_read = true;
            }
        }
        has_read.then_some(&self.inputs)
    }
}

impl FileReader for WatchedFiles<'_> {
    fn resolve(&self, path: &Path) -> PathBuf {
        files::resolve(path)
    }

    fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        self.reader.watch(path);
        self.files.text(path)
    }
}
