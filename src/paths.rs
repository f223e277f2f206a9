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

/// A path without the `\\?\` that Windows puts before a canonical one. Rust puts it back where a long path needs it.
pub fn plain(path: PathBuf) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path };
    match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if rest.get(1..2) == Some(":") => rest.into(),
        None => path,
    }
}

/// The reverse of [`plain`], for a path on a drive or a share.
pub fn verbatim(path: &Path) -> Option<PathBuf> {
    let text = path.to_str()?;
    match text.strip_prefix(r"\\") {
        Some(share) => Some(format!(r"\\?\UNC\{share}").into()),
        None => (text.get(1..3) == Some(r":\")).then(|| format!(r"\\?\{text}").into()),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix() {
        for (canonical, written) in [
            (r"\\?\C:\My Kernels\k.cl", r"C:\My Kernels\k.cl"),
            (r"\\?\UNC\wsl$\Ubuntu\k.cl", r"\\wsl$\Ubuntu\k.cl"),
            ("/home/k.cl", "/home/k.cl"),
        ] {
            assert_eq!(plain(canonical.into()).to_str(), Some(written));
            assert_eq!(verbatim(written.as_ref()).unwrap_or(written.into()).to_str(), Some(canonical));
        }
    }
}
