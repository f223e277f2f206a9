//! Finds the changes that the system does not report, as on NFS, or on a Windows drive under WSL.

use parking_lot::Mutex;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// How each watched file was when its last change was told. No file is looked at under the lock, as that can take long.
#[derive(Default)]
pub struct Stamps(Mutex<BTreeMap<PathBuf, Option<Stamp>>>);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    length: u64,
}

impl Stamp {
    /// `None` where there is no such file.
    fn of(file: &Path) -> Option<Self> {
        let mut about = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        // NFS answers from its cache for up to a minute, unless the file is opened.
        if cfg!(unix) {
            about = fs::File::open(file).and_then(|open| open.metadata()).ok()?;
        }
        Some(Self { modified: about.modified().ok()?, length: about.len() })
    }
}

impl Stamps {
    /// One that is known keeps its stamp, so that a change since then is still found.
    pub fn add(&self, file: &Path) {
        if !self.0.lock().contains_key(file) {
            let stamp = Stamp::of(file);
            self.0.lock().insert(file.into(), stamp);
        }
    }

    pub fn retain(&self, files: &BTreeSet<PathBuf>) {
        self.0.lock().retain(|file, _| files.contains(file));
    }

    pub fn changed(&self) -> Vec<PathBuf> {
        let known = self.0.lock().clone();
        known.into_iter().filter(|(file, stamp)| Stamp::of(file) != *stamp).map(|(file, _)| file).collect()
    }

    /// Notes that the change of `file` is being told.
    pub fn renew(&self, file: &Path) {
        let stamp = Stamp::of(file);
        self.0.lock().entry(file.into()).and_modify(|known| *known = stamp);
    }
}
