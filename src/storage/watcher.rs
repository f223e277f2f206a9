//! Tells when files have changed, once their writers seem to be done.

use super::{files, stamps::Stamps};
use crate::paths;
use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode, ModifyKind},
};
use parking_lot::Mutex;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

/// How long after a write a change is told, where no event says that the writer is done.
const SETTLE: Duration = Duration::from_millis(25);
/// How long a file may be empty or missing before that is believed. Editors save in steps.
const GRACE: Duration = Duration::from_millis(300);
/// How often the files are looked at, for the changes that no event tells of.
const POLL: Duration = Duration::from_millis(300);

/// For each watched file, the paths under which it can change: its own, and those that links lead to.
type Aliases = BTreeMap<PathBuf, Vec<PathBuf>>;

pub struct Watcher {
    watcher: Option<RecommendedWatcher>,
    aliases: Arc<Mutex<Aliases>>,
    /// Editors replace files, so it is their folders that are watched.
    folders: BTreeSet<PathBuf>,
    stamps: Arc<Stamps>,
    /// The thread ends when this goes.
    _sender: mpsc::Sender<Change>,
}

struct Change {
    files: Vec<PathBuf>,
    /// Their writer is done. Otherwise more is likely to follow.
    is_complete: bool,
}

impl Watcher {
    /// `listener` is called on a thread of the watcher's.
    pub fn new(listener: impl Fn(BTreeSet<PathBuf>) + Send + 'static) -> Self {
        let aliases: Arc<Mutex<Aliases>> = Arc::default();
        let (sender, changes) = mpsc::channel();
        let (known, reporter) = (aliases.clone(), sender.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if let Some(change) = event.ok().and_then(|event| Change::of(&event, &known.lock())) {
                _ = reporter.send(change);
            }
        });
        let stamps: Arc<Stamps> = Arc::default();
        let (watched, told) = (aliases.clone(), stamps.clone());
        std::thread::spawn(move || {
            while let Some(first) = next_change(&changes, &told) {
                let files = gather(first, &changes, |file| watched.lock().contains_key(file));
                files.iter().for_each(|file| told.renew(file));
                if !files.is_empty() {
                    listener(files);
                }
            }
        });
        let watcher = watcher.inspect_err(|error| log::info!("files are only polled: {error}")).ok();
        Self { watcher, aliases, folders: BTreeSet::new(), stamps, _sender: sender }
    }

    /// The file need not exist, nor its folder. A folder that was made anew has lost its watch, so this renews it.
    pub fn watch(&mut self, file: &Path) {
        if paths::is_built_in(file) {
            return;
        }
        self.stamps.add(file);
        let link_target = fs::read_link(file).map(|target| files::resolve(&paths::beside(file, target)));
        let aliases: Vec<_> = [Ok(file.into()), files::canonical(file), link_target].into_iter().flatten().collect();
        let folders: BTreeSet<_> = aliases.iter().filter_map(|alias| nearest_folder(alias)).collect();
        self.aliases.lock().insert(file.into(), aliases);
        let Some(watcher) = &mut self.watcher else { return };
        for folder in folders {
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => _ = self.folders.insert(folder),
                Err(error) => log::info!("{} is only polled: {error}", paths::display(&folder)),
            }
        }
    }

    /// Stops watching all but `files`.
    pub fn retain(&mut self, files: &BTreeSet<PathBuf>) {
        self.stamps.retain(files);
        let mut aliases = self.aliases.lock();
        aliases.retain(|file, _| files.contains(file));
        let needed: BTreeSet<_> = aliases.values().flatten().filter_map(|alias| nearest_folder(alias)).collect();
        // The thread that unwatches also delivers events, and needs the lock for that.
        drop(aliases);
        let Some(watcher) = &mut self.watcher else { return };
        for folder in self.folders.extract_if(.., |folder| !needed.contains(folder)) {
            _ = watcher.unwatch(&folder);
        }
    }
}

/// Waits for a change that is reported or found. `None` once the watcher is gone.
fn next_change(reported: &mpsc::Receiver<Change>, stamps: &Stamps) -> Option<Change> {
    loop {
        match reported.recv_timeout(POLL) {
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            received => return received.ok(),
        }
        let files = stamps.changed();
        if !files.is_empty() {
            return Some(Change { files, is_complete: false });
        }
    }
}

fn nearest_folder(path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find(|folder| folder.is_dir()).map(Into::into)
}

impl Change {
    fn of(event: &Event, aliases: &Aliases) -> Option<Self> {
        let is_complete = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)) => true,
            EventKind::Access(_) => return None,
            _ => false,
        };
        // A folder on the way to a file counts for the file.
        let is_concerned =
            |alias: &PathBuf| event.need_rescan() || event.paths.iter().any(|path| alias.starts_with(path));
        let concerned = aliases.iter().filter(|(_, aliases)| aliases.iter().any(is_concerned));
        let files: Vec<_> = concerned.map(|(file, _)| file.clone()).collect();
        (!files.is_empty()).then_some(Self { files, is_complete })
    }
}

/// Waits for the rest of a save, and returns the files that have changed meanwhile and are still watched.
fn gather(first: Change, more: &mpsc::Receiver<Change>, is_watched: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    let (started, mut files, mut change) = (Instant::now(), BTreeSet::new(), first);
    loop {
        files.extend(change.files);
        files.retain(|file: &PathBuf| is_watched(file));
        let is_half_saved = files.iter().any(|file| !file.metadata().is_ok_and(|about| about.len() > 0));
        let patience = match (is_half_saved, change.is_complete) {
            (true, _) => GRACE,
            (false, false) => SETTLE,
            (false, true) => return files,
        };
        match patience.checked_sub(started.elapsed()).map(|left| more.recv_timeout(left)) {
            Some(Ok(next)) => change = next,
            _ => return files,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deleted_file_of_a_closed_project_holds_up_no_edit() {
        let (gone, edited) = (PathBuf::from("gone.cl"), PathBuf::from("Cargo.toml"));
        let (sender, more) = mpsc::channel();
        sender.send(Change { files: vec![edited.clone()], is_complete: true }).unwrap();
        let first = Change { files: vec![gone, edited.clone()], is_complete: true };
        assert_eq!(gather(first, &more, |file| file == edited), BTreeSet::from([edited.clone()]));
        assert!(more.try_recv().is_ok(), "it has waited for more");
    }
}
