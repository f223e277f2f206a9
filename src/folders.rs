//! Where kernelpad keeps things. `KERNELPAD_HOME` moves them all below one folder.

use directories::ProjectDirs;
use std::path::Path;
use std::path::PathBuf;
use std::sync::OnceLock;

static HOME: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Does what `KERNELPAD_HOME` does, for a program that uses this library. It must come first.
pub fn move_to(home: &Path) {
    HOME.get_or_init(|| Some(home.into()));
}

fn folder(name: &str, usual: fn(&ProjectDirs) -> &Path) -> PathBuf {
    let moved =
        HOME.get_or_init(|| std::env::var_os("KERNELPAD_HOME").map(Into::into)).as_ref().map(|home| home.join(name));
    let usual = || ProjectDirs::from("", "", "kernelpad").map(|folders| usual(&folders).into());
    crate::storage::files::absolute(&moved.or_else(usual).unwrap_or_else(|| Path::new(".kernelpad").join(name)))
}

/// Built programs. Deleting it loses nothing.
pub fn cache() -> PathBuf {
    folder("cache", ProjectDirs::cache_dir)
}

/// Settings, recovery files, lesson progress, and the user's copies of built-in presets.
pub fn data() -> PathBuf {
    folder("data", ProjectDirs::data_dir)
}
