//! Writes a stand-alone host program for a plan, in C, Rust or Python.
//!
//! A language is a folder of templates in `assets/export`. They all see the same `model::Host`.

mod formula;
mod language;
mod model;
mod presenter;

pub use language::Language;

use crate::{
    build::project::Project,
    headless::{
        batch::{Batch, Failure},
        worker::RunOptions,
    },
    paths,
    storage::{self, Changes, files},
};
use anyhow::anyhow;
use minijinja::{syntax::SyntaxConfig, value::Serde};
use std::path::{Path, PathBuf};

pub struct Export {
    pub language: Language,
    /// By their paths in the host's folder.
    files: Vec<(PathBuf, Vec<u8>)>,
    /// The files that it was made from.
    inputs: Vec<PathBuf>,
}

impl Export {
    pub fn of(project: &Project, run_options: &RunOptions, language: Language) -> Result<Self, Failure> {
        let batch = Batch::open(project, run_options)?;
        let (model, mut written) = model::describe(&batch, &paths::stem(&project.target), language)?;
        log::debug!("export model: {}", serde_json::json!(model));
        let mut templates = minijinja::Environment::new();
        templates.set_undefined_behavior(minijinja::UndefinedBehavior::Strict);
        let mut render = || {
            let mut syntax = SyntaxConfig::builder();
            templates.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
            for path in files::list(&paths::built_in(&format!("assets/export/{}", language.name().to_lowercase())))? {
                let text = templates.render_str(&files::Files::default().text(&path)?, Serde(&model))?;
                written.push((paths::stem(&path).into(), text.into_bytes()));
            }
            anyhow::Ok(())
        };
        render()?;
        Ok(Self { language, files: written, inputs: batch.program.inputs() })
    }

    /// The files in `folder` that writing would replace with something else.
    pub fn clashes(&self, folder: &Path) -> Vec<PathBuf> {
        let differs = |path: &Path, bytes: &[u8]| {
            path.symlink_metadata().is_ok() && !std::fs::read(path).is_ok_and(|old| old == bytes)
        };
        self.files
            .iter()
            .map(|(name, bytes)| (folder.join(name), bytes))
            .filter(|(path, bytes)| differs(path, bytes))
            .map(|(path, _)| path)
            .collect()
    }

    /// Writes nothing where there are clashes, unless told to `overwrite`. Its own inputs are never overwritten.
    pub fn write(&self, folder: &Path, overwrite: bool) -> Result<(), Failure> {
        let mut changes = Changes::sparing(self.inputs.clone());
        let clashes = self.clashes(folder);
        for clash in &clashes {
            changes.check(clash)?;
        }
        if !overwrite && !clashes.is_empty() {
            let clashes = clashes.iter().map(|path| paths::display(path)).collect::<Vec<_>>().join(", ");
            return Err(anyhow!(
                "nothing was written, because this would overwrite {clashes}. Choose another folder, or add --force"
            )
            .into());
        }
        let is_new = !folder.exists();
        let write = || {
            for (name, bytes) in &self.files {
                let path = folder.join(name);
                if !path.exists() || clashes.contains(&path) {
                    storage::make_folder_for(&path)?;
                    changes.add(&path, bytes)?;
                }
            }
            changes.commit()
        };
        let written = write();
        if written.is_err() && is_new {
            _ = std::fs::remove_dir(folder);
        }
        Ok(written?)
    }
}
