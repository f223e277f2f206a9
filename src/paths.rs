//! Paths as words: put together, taken apart and spelled, with no look at the disk.

use path_clean::PathClean;
use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

const BUILT_IN: &str = "built-in";

static WORKING_FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Names the folder that [`display`] leaves out. Only the first call counts.
pub fn set_working_folder(folder: PathBuf) {
    WORKING_FOLDER.get_or_init(|| folder);
}

/// A path as people want to read it: relative to the working folder where it lies below it.
pub fn display(path: &Path) -> String {
    let inside = WORKING_FOLDER.get().and_then(|folder| path.strip_prefix(folder).ok());
    inside.unwrap_or(path).display().to_string()
}

/// Where `relative` leads, as written in the file `from`. A `..` on disk stays, since it may follow a link.
pub fn beside(from: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let joined = from.parent().unwrap_or(from).join(relative);
    if is_built_in(&joined) { joined.clean() } else { joined }
}

/// The path of a file inside the binary. A user's paths are absolute, so the two never meet.
pub fn built_in(path: &str) -> PathBuf {
    Path::new(BUILT_IN).join(path)
}

pub fn is_built_in(path: &Path) -> bool {
    path.starts_with(BUILT_IN)
}

/// The way from `folder` to `path`, as a kernel or a preset writes it.
pub fn relative(path: &Path, folder: &Path) -> String {
    let near = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into());
    if near.as_os_str().is_empty() {
        ".".into()
    } else {
        near.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The last part of a path, without its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The extension of a path, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
