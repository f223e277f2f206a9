//! The one way to write files: whole or not at all, with every error reported and nothing left behind.
//!
//! New contents wait in a hidden folder beside their target, until all of them are complete.

pub mod checksummed;
pub mod encoding;
pub mod files;
mod identity;
mod signals;
mod stamps;
mod temporary;
pub mod watcher;

pub use temporary::{TemporaryFolder, abandon_all};

use crate::paths;
use anyhow::{Context, bail, ensure};
use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes one file, and returns when it is on the disk.
pub fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    Changes::default().write(path, bytes)
}

/// Makes the folder that `path` lies in.
pub fn make_folder_for(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", paths::display(folder)))
}

/// Files that change together. Dropping this before [`Self::commit`] leaves them all as they were.
#[derive(Default)]
pub struct Changes {
    /// The files that the work reads.
    inputs: Vec<PathBuf>,
    staged: Vec<Staged>,
    targets: HashSet<PathBuf>,
    /// By the folder that each lies in.
    folders: HashMap<PathBuf, TemporaryFolder>,
}

/// The new contents of one file.
#[derive(Clone)]
pub struct Staged {
    /// Where they wait.
    pub path: PathBuf,
    /// The file as the user named it.
    named: PathBuf,
    /// The same at the end of its symlinks.
    target: PathBuf,
    arrival: Arrival,
}

/// How new contents get to their target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Arrival {
    /// They are copied into the old file, because a new one would lose its hard links or its owner.
    /// Only this takes more room on the disk, so these go first.
    Overwrite,
    Replace,
    Create,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", paths::display(path))
}

impl Changes {
    /// Changes that refuse to touch any of `inputs`, under any name.
    pub fn sparing(inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { inputs: inputs.into_iter().filter(|input| !paths::is_built_in(input)).collect(), ..Self::default() }
    }

    /// Refuses a file that must not be replaced. Returns whether there is one at `path`.
    pub fn check(&self, path: &Path) -> anyhow::Result<bool> {
        let check = || {
            let metadata = match fs::metadata(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
                found => found?,
            };
            ensure!(metadata.is_file(), "it is no regular file");
            if let Some(input) = self.inputs.iter().find(|input| same_file::is_same_file(input, path).unwrap_or(false))
            {
                bail!("that would replace {}, which is one of the inputs. Choose another name", paths::display(input));
            }
            ensure!(!metadata.permissions().readonly(), "it is read-only");
            Ok(true)
        };
        check().with_context(|| cannot_write(path))
    }

    /// Makes an empty stand-in for `path`. This shows at once whether the file can be written.
    pub fn reserve(&mut self, path: &Path) -> anyhow::Result<Staged> {
        let exists = self.check(path)?;
        self.stage(path, exists).with_context(|| cannot_write(path))
    }

    fn stage(&mut self, path: &Path, exists: bool) -> anyhow::Result<Staged> {
        let target = follow_links(path)?;
        ensure!(self.targets.insert(target.clone()), "two outputs have this name");
        let parent = target.parent().filter(|parent| parent.is_dir()).context("its folder does not exist")?;
        let folder = match self.folders.entry(parent.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(TemporaryFolder::create(parent)?),
        };
        let (staged_path, file) = folder.new_file(&self.staged.len().to_string())?;
        let arrival = match exists {
            false => Arrival::Create,
            true if identity::transfer(&target, &file)? => Arrival::Replace,
            true => Arrival::Overwrite,
        };
        let staged = Staged { path: staged_path, named: path.into(), target, arrival };
        self.staged.push(staged.clone());
        Ok(staged)
    }

    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> anyhow::Result<Staged> {
        let staged = self.reserve(path)?;
        staged.fill(|writer| Ok(writer.write_all(bytes)?))?;
        Ok(staged)
    }

    /// Adds a last file and commits, and returns when that file is on the disk.
    pub fn write(mut self, path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
        let staged = self.add(path, bytes)?;
        if staged.arrival == Arrival::Create {
            staged.sync()?;
        }
        self.commit()
    }

    pub fn commit(mut self) -> anyhow::Result<()> {
        self.staged.sort_by_key(|staged| staged.arrival);
        // An old file only gives way to contents that a power cut cannot take.
        self.staged.iter().filter(|staged| staged.arrival != Arrival::Create).try_for_each(Staged::sync)?;
        temporary::uninterrupted(|| self.staged.iter().try_for_each(Staged::arrive))
    }
}

impl Staged {
    /// Has `write` give the contents.
    pub fn fill(&self, write: impl FnOnce(&mut BufWriter<File>) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.attempt(|| {
            let mut writer = BufWriter::new(File::options().write(true).open(&self.path)?);
            write(&mut writer)?;
            Ok(writer.flush()?)
        })
    }

    /// Does `work` on this file, and names the file in its error.
    pub fn attempt(&self, work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
        work().with_context(|| cannot_write(&self.named))
    }

    fn sync(&self) -> anyhow::Result<()> {
        self.attempt(|| Ok(File::options().write(true).open(&self.path)?.sync_data()?))
    }

    fn arrive(&self) -> anyhow::Result<()> {
        self.attempt(|| match self.arrival {
            Arrival::Overwrite => Ok(overwrite(&self.target, &self.path)?),
            Arrival::Replace | Arrival::Create => Ok(rename(&self.path, &self.target)?),
        })
    }
}

/// Windows refuses to replace a file that is open, as it is for a moment in a virus scanner or an indexer.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let mut retries = if cfg!(windows) { 40 } else { 0 };
    loop {
        match fs::rename(from, to) {
            Err(_) if retries > 0 => retries -= 1,
            outcome => return outcome,
        }
        std::thread::sleep(std::time::Duration::from_millis(25));
    }
}

/// The file that `path` leads to, whether or not that exists yet.
fn follow_links(path: &Path) -> anyhow::Result<PathBuf> {
    let mut path = files::absolute(path);
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(next) => path = paths::beside(&path, next),
            Err(_) => return Ok(path),
        }
    }
    bail!("its symlinks run in a circle")
}

/// Copies `contents` into the file `target`. That first grows to its new length, so that a full disk
/// shows before any old byte has changed.
fn overwrite(target: &Path, contents: &Path) -> io::Result<()> {
    let (mut from, mut to) = (File::open(contents)?, File::options().write(true).open(target)?);
    let (old_length, new_length) = (to.metadata()?.len(), from.metadata()?.len());
    let mut copy_from = |offset: u64, to: &mut File| {
        from.seek(SeekFrom::Start(offset))?;
        to.seek(SeekFrom::Start(offset))?;
        io::copy(&mut from, to)?;
        to.sync_data()
    };
    if new_length > old_length {
        copy_from(old_length, &mut to).inspect_err(|_| _ = to.set_len(old_length))?;
    }
    copy_from(0, &mut to)?;
    to.set_len(new_length)?;
    to.sync_data()
}

#[cfg(all(test, unix))]
mod tests;
