//! Watches exactly the files that the last load read or missed.

use super::files;
use crate::paths;
use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode, ModifyKind},
};
use parking_lot::Mutex;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

/// A watched file has changed.
pub struct Change {
    pub path: PathBuf,
    /// Its writer is done with it. Otherwise more is likely to follow.
    pub complete: bool,
}

pub struct Watcher {
    watcher: notify::Result<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
    /// Each path that counts, and the file that it counts for.
    aliases: Arc<Mutex<BTreeMap<PathBuf, PathBuf>>>,
}

impl Watcher {
    pub fn new(listener: impl Fn(Change) + Send + 'static) -> Self {
        let aliases: Arc<Mutex<BTreeMap<PathBuf, PathBuf>>> = Arc::default();
        let known = aliases.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            let complete = match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)) => {
                    true
                }
                EventKind::Access(_) => return,
                _ => false,
            };
            // A folder on the way to a file counts for the file.
            let concerned =
                |alias: &Path| event.need_rescan() || event.paths.iter().any(|path| alias.starts_with(path));
            let changed: Vec<_> =
                known.lock().iter().filter(|(alias, _)| concerned(alias)).map(|(_, file)| file.clone()).collect();
            changed.into_iter().for_each(|path| listener(Change { path, complete }));
        });
        Self { watcher, folders: BTreeSet::new(), aliases }
    }

    /// Watches `paths` and nothing else. Editors replace files, so it is their folders that are watched.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> Result<(), String> {
        let on_disk = paths.into_iter().filter(|path| !paths::is_built_in(path));
        let with_targets = on_disk.flat_map(|path| {
            let target = std::fs::read_link(&path).map(|target| files::resolve(&paths::beside(&path, target)));
            [std::fs::canonicalize(&path), target, Ok(path.clone())]
                .into_iter()
                .flatten()
                .map(move |alias| (alias, path.clone()))
        });
        let aliases: BTreeMap<_, _> = with_targets.collect();
        let folders: BTreeSet<PathBuf> = aliases
            .keys()
            .filter_map(|alias| alias.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Into::into)
            .collect();
        *self.aliases.lock() = aliases;
        let watcher = self.watcher.as_mut().map_err(|error| error.to_string())?;
        self.folders.difference(&folders).for_each(|folder| _ = watcher.unwatch(folder));
        // A folder that was deleted and made again has lost its watch, so all are renewed.
        let renewed = folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive));
        self.folders = folders;
        renewed.map_err(|error| error.to_string())
    }
}
