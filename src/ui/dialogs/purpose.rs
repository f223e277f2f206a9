//! What a path is chosen for.

use crate::{export::Language, headless::batch::Timeline, paths, storage::files};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Purpose {
    Open,
    SaveAs,
    SavePreset,
    Screenshot(image::RgbaImage),
    Record(Recording),
    Export(Language),
}

#[derive(Clone, Copy)]
pub struct Recording {
    pub size: [usize; 2],
    pub timeline: Timeline,
    /// The end of the file's name.
    pub ending: &'static str,
    /// The user has agreed to replace numbered files.
    pub replaces_take: bool,
}

impl Purpose {
    pub(super) fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a kernel or a preset",
            Self::SaveAs => "Save the kernel as",
            Self::SavePreset => "Save the values as a preset",
            Self::Screenshot(_) => "Save the picture",
            Self::Record(_) => "Record to",
            Self::Export(_) => "Export into a folder",
        }
    }

    pub(super) fn suggestion(&self, target: &Path) -> PathBuf {
        let ending = match self {
            Self::Open => {
                return files::absolute(if paths::is_built_in(target) { "-".as_ref() } else { target })
                    .with_file_name("");
            }
            Self::SaveAs => "-copy.cl",
            Self::SavePreset => "-values.toml",
            Self::Screenshot(_) => ".png",
            Self::Record(recording) => recording.ending,
            Self::Export(_) => "-host",
        };
        Self::Open.suggestion(target).join(paths::stem(target) + ending)
    }
}
