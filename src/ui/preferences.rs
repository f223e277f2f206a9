//! What the window remembers. egui itself keeps the theme, the zoom and the panels' sizes.

use serde::Deserialize;
use serde::Serialize;
use std::path::Path;
use std::path::PathBuf;

const RECENT: usize = 10;

/// A field that a stored file lacks gets its default.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub editor: bool,
    pub parameters: bool,
    /// The open bottom panel.
    pub tab: Option<Tab>,
    pub recent: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tab {
    Problems,
    Log,
    Console,
    Inspector,
    Profiler,
    Lab,
}

impl Tab {
    pub const ALL: [Self; 6] = [Self::Problems, Self::Log, Self::Console, Self::Inspector, Self::Profiler, Self::Lab];

    pub fn name(self) -> &'static str {
        ["Problems", "Log", "Console", "Inspector", "Profiler", "Lab"][self as usize]
    }
}

impl Default for Preferences {
    fn default() -> Self {
        Self { editor: true, parameters: true, tab: None, recent: Vec::new() }
    }
}

impl Preferences {
    pub fn note_recent(&mut self, path: &Path) {
        if self.recent.first().is_none_or(|first| first != path)
            && !crate::paths::is_built_in(path)
            && path.to_str().is_some()
        {
            self.recent.retain(|other| crate::paths::plain(other.clone()) != path);
            self.recent.insert(0, path.into());
            self.recent.truncate(RECENT);
        }
    }
}
