//! What the user has opened: a kernel or a preset, with overrides and unsaved text.

use crate::{
    finding::{Code, Finding, Span},
    paths,
    plan::preset::{Preset, Settings},
    source::{
        Source,
        file::{FileReader, SourceFile},
        load::Environment,
        text::closest,
    },
    storage::{
        self,
        files::{self, Files},
    },
};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The preset that opens when nothing else is asked for.
pub const DEFAULT_PRESET: &str = "aurora";

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// A kernel file, or a preset file.
    pub target: PathBuf,
    /// From the command line and the window. They win over the preset's.
    pub settings: Settings,
    pub files: Files,
}

/// A project as its files were at one moment.
#[derive(Debug)]
pub struct Loaded {
    /// The kernel file or the preset file.
    pub target: PathBuf,
    /// With the project's own settings laid over it.
    pub preset: Preset,
    pub source: Arc<Source>,
}

impl Project {
    pub fn at(target: PathBuf) -> Self {
        Self { target, settings: Settings::default(), files: Files::default() }
    }

    /// Finds a file, or else a built-in preset, by the name that the user typed.
    pub fn named(name: &Path, settings: Settings) -> Result<Self, Finding> {
        let built_in = built_in_presets().into_iter().find(|path| Path::new(&paths::stem(path)) == name);
        let target = match built_in {
            Some(preset) if !name.is_file() => preset,
            _ if name.exists() => files::absolute(name),
            _ => {
                let names: Vec<_> = built_in_presets().iter().map(|path| paths::stem(path)).collect();
                let hint = match closest(&paths::stem(name), names.iter().map(String::as_str)) {
                    Some(near) => format!("Did you mean the preset `{near}`?"),
                    None => "`kernelpad presets` lists the built-in presets, and `kernelpad new NAME` starts a kernel."
                        .into(),
                };
                return Err(Finding::error(
                    Code::File,
                    format!("there is no file or built-in preset called {}", name.display()),
                )
                .hint(hint));
            }
        };
        Ok(Self { settings, ..Self::at(target) })
    }

    pub fn is_preset(&self) -> bool {
        paths::extension(&self.target) == "toml"
    }

    /// With the project's own settings laid over it. A kernel file counts as a preset that only names it.
    pub fn preset(&self) -> Result<Preset, Finding> {
        self.read_preset(&self.files)
    }

    fn read_preset(&self, files: &dyn FileReader) -> Result<Preset, Finding> {
        let mut preset = Preset { kernel: self.target.clone(), ..Preset::default() };
        if self.is_preset() {
            let unreadable =
                |error| Finding::error(Code::File, format!("cannot read {}: {error}", paths::display(&self.target)));
            let text = files.text(&self.target).map_err(unreadable)?;
            preset = Preset::parse(&SourceFile::new(self.target.clone(), text), files)?;
        }
        preset.settings.extend(&self.settings);
        Ok(preset)
    }

    /// The command line that opens this project with its settings.
    pub fn arguments(&self) -> Vec<OsString> {
        let settings = &self.settings;
        let values = settings.values.iter().map(|(name, given)| {
            format!(
                "--set={name}={}",
                given.value.as_array().map_or_else(|| format!("[{}]", given.value), |_| given.value.to_string())
            )
        });
        let annotations = settings.annotate.iter().map(|entry| format!("--annotate={}={}", entry.target, entry.text));
        let size = settings.size.map(|[width, height]| format!("--size={width}x{height}"));
        let options =
            values.chain(annotations).chain(size).chain(settings.defines.iter().map(|define| format!("-D{define}")));
        let folders = settings.include_folders.iter().flat_map(|folder| ["-I".into(), folder.into()]);
        let target = if paths::is_built_in(&self.target) {
            paths::stem(&self.target).into()
        } else {
            self.target.clone().into()
        };
        [target].into_iter().chain(options.map(OsString::from)).chain(folders).collect()
    }

    /// Its text, without the `@options` that only a compiler can judge.
    pub fn load(&self) -> Result<Loaded, Finding> {
        self.load_through(&self.files, BTreeSet::new())
    }

    /// With the conditional `@options` at `live_options`.
    pub(super) fn load_through(&self, files: &dyn FileReader, live_options: BTreeSet<Span>) -> Result<Loaded, Finding> {
        let preset = self.read_preset(files)?;
        let environment = Environment { live_options, ..preset.settings.environment()? };
        let source = Source::load(&preset.kernel, files, &environment).map_err(|error| match error.span {
            None if self.is_preset() => {
                let file = SourceFile::new(self.target.clone(), files.text(&self.target).unwrap_or_default());
                let key = file.text.find("\nkernel").map_or(0, |at| at + 1);
                error.at(file.place(key)).hint("`kernel` is a path relative to the preset.")
            }
            _ => error,
        })?;
        Ok(Loaded { target: self.target.clone(), preset, source: Arc::new(source) })
    }
}

pub fn built_in_presets() -> Vec<PathBuf> {
    files::list(&paths::built_in("presets")).unwrap_or_default()
}

/// Writes a first kernel. It never overwrites a file.
pub fn create(path: &Path) -> anyhow::Result<()> {
    anyhow::ensure!(path.symlink_metadata().is_err(), "{} is already there, and was left as it is", path.display());
    storage::write(path, include_bytes!("../../assets/new.cl"))
}

/// Writes a first kernel under a free name in `folder`.
pub fn create_untitled(folder: &Path) -> anyhow::Result<PathBuf> {
    let path =
        (1..).map(|number| folder.join(format!("sketch-{number}.cl"))).find(|path| !path.exists()).unwrap_or_default();
    storage::make_folder_for(&path)?;
    create(&path).map(|()| path)
}
