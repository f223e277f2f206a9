//! Files of a cache. Each begins with its hash, since a driver may crash on a damaged binary.

use super::{Changes, make_folder_for};
use crate::hash::key;
use std::path::Path;

/// `None` where the file is missing or damaged.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let bytes = std::fs::read(path).ok()?;
    let (hash, body) = bytes.split_first_chunk()?;
    (u64::from_le_bytes(*hash) == key(body)).then(|| body.into())
}

/// A cache that cannot be written only costs time, so that is no error.
pub fn write(path: &Path, body: &[u8]) {
    let store = || {
        make_folder_for(path)?;
        let mut changes = Changes::default();
        changes.add(path, &[&key(body).to_le_bytes(), body].concat())?;
        changes.commit()
    };
    if let Err(error) = store() {
        log::debug!("a build is not cached on disk: {error:#}");
    }
}
