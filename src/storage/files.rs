//! Where text comes from: an open editor buffer, the binary itself, or the disk.

use super::encoding;
use crate::{
    paths::{built_in, is_built_in, name, plain},
    source::file::FileReader,
};
use include_dir::{Dir, include_dir};
use path_clean::PathClean;
use std::{
    borrow::Cow,
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The largest kernel, header or preset, in bytes.
pub const MAX_TEXT_BYTES: u64 = 4 << 20;

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");
static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/presets");
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");

/// The files of a project. An editor buffer overrides the file at its path.
#[derive(Clone, Debug, Default)]
pub struct Files {
    buffers: HashMap<PathBuf, Arc<str>>,
}

impl Files {
    /// Overrides the file at `path`, or with `None` stops doing so.
    pub fn set_buffer(&mut self, path: PathBuf, text: Option<Arc<str>>) {
        match text {
            Some(text) => self.buffers.insert(path, encoding::readable(&text).into()),
            None => self.buffers.remove(&path),
        };
    }

    /// The text at `path`, with `\n` line endings.
    pub fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        match self.buffers.get(path) {
            Some(text) => Ok(text.clone()),
            None => Ok(encoding::readable(&encoding::decode(&read(path, MAX_TEXT_BYTES)?)).into()),
        }
    }
}

/// The one spelling of a path that a kernel or a preset has led to.
pub fn resolve(path: &Path) -> PathBuf {
    if is_built_in(path) { path.into() } else { absolute(path) }
}

/// The one spelling of a user's path: absolute, with folders resolved and the file's name kept.
pub fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (path.parent().map(canonical), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => plain(path).clean(),
    }
}

/// The path of something that exists, with all links followed.
#[expect(clippy::disallowed_methods, reason = "this is the one to use instead")]
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(plain)
}

fn embedded(path: &Path) -> Option<(&'static Dir<'static>, &Path)> {
    let roots = [("kernels", &KERNELS), ("presets", &PRESETS), ("assets", &ASSETS)];
    roots.into_iter().find_map(|(name, root)| Some((root, path.strip_prefix(built_in(name)).ok()?)))
}

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Cow<'static, [u8]>> {
    if let Some((root, inside)) = embedded(path) {
        let file = root.get_file(inside).ok_or(io::Error::new(io::ErrorKind::NotFound, "no such built-in file"))?;
        return Ok(file.contents().into());
    }
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it has {} bytes, and the limit is {} MiB", metadata.len(), limit >> 20)));
    }
    Ok(fs::read(path)?.into())
}

/// What a folder holds, sorted by name.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = match embedded(folder) {
        Some((root, inside)) => {
            let entries = root.get_dir(inside).unwrap_or(root).entries();
            entries.iter().map(|entry| folder.join(name(entry.path()))).collect()
        }
        None => fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?,
    };
    paths.sort();
    Ok(paths)
}

impl FileReader for Files {
    fn resolve(&self, path: &Path) -> PathBuf {
        resolve(path)
    }

    fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        self.text(path)
    }
}

/// The folder that the command line's paths are relative to.
pub fn working_folder() -> PathBuf {
    std::env::current_dir().and_then(|folder| canonical(&folder)).unwrap_or_default()
}
