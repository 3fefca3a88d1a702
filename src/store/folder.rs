//! The output folder: claiming it, clearing it for `--force`, and completing it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::manifest::{self, MANIFEST};
use super::{Array, Manifest, SummedFile};
use crate::error::{Error, IoContext, Result};

pub(crate) const GAMES: &str = "games.jsonl";
pub(crate) const REJECTED: &str = "rejected.jsonl";
pub(crate) const RECORDS: &str = "records.usi";
pub(super) const PARTIAL: &str = ".partial";
/// Locked while a job runs. Left behind, it proves that the files beside it are kifuset's.
const MARKER: &str = ".kifuset-incomplete";
const PARTIAL_MANIFEST: &str = ".manifest.partial";
const PARTIAL_GAMES: &str = ".games.partial";
const SPLITS: [&str; 3] = ["train", "val", "test"];

/// Whether kifuset has written to this folder, to the end or not.
fn is_ours(folder: &Path) -> bool {
    manifest::is_in(folder) || folder.join(MARKER).exists()
}

/// Whether a folder is meant as a dataset, even one that has lost its manifest.
pub(crate) fn is_dataset(folder: &Path) -> bool {
    is_ours(folder) || (folder.join(GAMES).is_file() && folder.join(SPLITS[0]).is_dir())
}

/// A folder that may be written to, once the old files listed here are removed.
pub(crate) struct Vacancy {
    path: PathBuf,
    /// The manifest first, and each folder after its files.
    old: Vec<PathBuf>,
}

impl Vacancy {
    /// Changes nothing. `inputs` are absolute and free of links.
    pub fn inspect(path: &Path, force: bool, inputs: &[PathBuf]) -> Result<Self> {
        let refuse =
            |why: String| Err(Error::data(format!("cannot write to {}: {why}", path.display())));
        let mut vacancy = Self { path: path.to_owned(), old: Vec::new() };
        if !path.exists() || list(path)?.is_empty() {
            return Ok(vacancy);
        }
        if !force {
            return refuse("it is not empty; --force replaces a dataset that is there".into());
        }
        let foreign = vacancy.sort_out(is_ours(path))?;
        if let Some(obstacle) = foreign.first() {
            return refuse(format!(
                "{} is in the way, and kifuset did not write it",
                obstacle.display()
            ));
        }
        let root = path.canonicalize().cannot("read", path)?;
        let is_doomed = |input: &Path| {
            input.strip_prefix(&root).is_ok_and(|inner| {
                inner.as_os_str().is_empty() || vacancy.old.contains(&path.join(inner))
            })
        };
        match inputs.iter().find(|input| is_doomed(input)) {
            Some(input) => refuse(format!("{} is an input", input.display())),
            None => Ok(vacancy),
        }
    }

    /// Lists what kifuset wrote in `old`. Returns what has a name that it needs, but is not its own.
    fn sort_out(&mut self, is_ours: bool) -> Result<Vec<PathBuf>> {
        let files =
            [MANIFEST, PARTIAL_MANIFEST, GAMES, REJECTED, RECORDS].map(|name| self.path.join(name));
        self.old.extend(files.into_iter().filter(|file| file.symlink_metadata().is_ok()));
        let mut foreign = Vec::new();
        for split in SPLITS.map(|name| self.path.join(name)).iter().filter(|split| split.is_dir()) {
            for shard in list(split)?.into_iter().filter(|entry| is_shard(entry)) {
                if !shard.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                    foreign.push(shard);
                    continue;
                }
                let (arrays, others): (Vec<_>, _) =
                    list(&shard)?.into_iter().partition(|file| is_array(file));
                foreign.extend(others);
                self.old.extend(arrays.into_iter().chain([shard]));
            }
        }
        Ok(if is_ours { foreign } else { [std::mem::take(&mut self.old), foreign].concat() })
    }

    /// The space that the job will have. `None` if the file system does not tell.
    pub fn free_bytes(&self) -> Option<u64> {
        let absolute = std::path::absolute(&self.path).ok()?;
        let freed = self
            .old
            .iter()
            .filter_map(|file| file.symlink_metadata().ok())
            .map(|metadata| metadata.len());
        Some(free_bytes(absolute.ancestors().find(|folder| folder.exists())?)? + freed.sum::<u64>())
    }

    pub fn claim(self) -> Result<Folder> {
        let (is_new, was_marked) = (!self.path.exists(), self.path.join(MARKER).exists());
        fs::create_dir_all(&self.path).cannot("create", &self.path)?;
        let marker = self.path.join(MARKER);
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&marker)
            .cannot("write to", &self.path)?;
        // A file system that has no locks is no reason to refuse the job.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::data(format!("another job is writing to {}", self.path.display())));
        }
        _ = fs::remove_file(self.path.join(PARTIAL_GAMES));
        Ok(Folder {
            path: self.path.clone(),
            uncleared: Some(self),
            is_new,
            was_marked,
            lock: Some(lock),
        })
    }

    fn remove_old(&self) -> Result<()> {
        for path in &self.old {
            let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
            if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }
                .cannot("remove", path)?;
        }
        // These fail, as they should, on a folder that holds a user's files.
        SPLITS.iter().for_each(|split| _ = fs::remove_dir(self.path.join(split)));
        Ok(())
    }
}

/// A folder that a job is writing to.
pub(crate) struct Folder {
    path: PathBuf,
    /// An old dataset stays until the new one has a shard to put in its place.
    uncleared: Option<Vacancy>,
    is_new: bool,
    was_marked: bool,
    /// `None` once the dataset is complete.
    lock: Option<File>,
}

impl Folder {
    /// The folder's path, once the old dataset is out of the way.
    pub fn cleared(&mut self) -> Result<&Path> {
        self.uncleared.take().map_or(Ok(()), |vacancy| vacancy.remove_old())?;
        Ok(&self.path)
    }

    /// Becomes `games.jsonl` when the dataset is complete.
    pub fn create_games_file(&self) -> Result<SummedFile> {
        SummedFile::create(self.path.join(PARTIAL_GAMES))
    }

    pub fn free_bytes(&self) -> Option<u64> {
        self.uncleared.as_ref().map_or_else(|| free_bytes(&self.path), Vacancy::free_bytes)
    }

    /// Writes the manifest, and returns its length.
    pub fn complete(mut self, manifest: &Manifest, fsync: bool) -> Result<u64> {
        let (partial, whole) = (self.path.join(PARTIAL_MANIFEST), self.path.join(MANIFEST));
        let json = serde_json::to_string_pretty(manifest)
            .map_err(io::Error::from)
            .cannot("write", &whole)?;
        let mut file = SummedFile::create(partial.clone())?;
        file.append(|buffer| buffer.extend(json.bytes().chain([b'\n'])))?;
        let (_, length) = file.finish(fsync)?;
        let games = self.path.join(GAMES);
        fs::rename(self.path.join(PARTIAL_GAMES), &games).cannot("create", &games)?;
        fs::rename(partial, &whole).cannot("create", &whole)?;
        self.lock = None;
        let marker = self.path.join(MARKER);
        fs::remove_file(&marker).cannot("remove", &marker)?;
        if fsync {
            sync_folder(&self.path)?;
        }
        Ok(length)
    }
}

/// A job that fails before its first shard leaves nothing, so that it can simply be run again.
impl Drop for Folder {
    fn drop(&mut self) {
        if self.lock.take().is_none() {
            return;
        }
        _ = fs::remove_file(self.path.join(PARTIAL_GAMES));
        let mut written = Vacancy { path: self.path.clone(), old: Vec::new() };
        let is_whole_shard = |path: &PathBuf| is_shard(path) && path.extension().is_none();
        let leaves_no_shard = match self.uncleared {
            Some(_) => !self.was_marked,
            None => {
                written.sort_out(true).is_ok()
                    && !written.old.iter().any(is_whole_shard)
                    && written.remove_old().is_ok()
            }
        };
        if leaves_no_shard {
            _ = fs::remove_file(self.path.join(MARKER));
            if self.is_new {
                _ = fs::remove_dir(&self.path);
            }
        }
    }
}

/// Some network and virtual file systems report a size of zero.
fn free_bytes(folder: &Path) -> Option<u64> {
    fs4::statvfs(folder)
        .ok()
        .filter(|stats| stats.total_space() > 0)
        .map(|stats| stats.available_space())
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.cannot("write to", folder)
}

fn is_shard(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let number =
        name.strip_prefix('.').and_then(|name| name.strip_suffix(PARTIAL)).unwrap_or(&name);
    number.len() >= 5 && number.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_array(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".npy").is_some_and(|stem| Array::from_str(stem, false).is_ok())
}

/// Makes the names in a folder survive a power cut, on the systems that need and allow it.
pub(super) fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder).and_then(|handle| handle.sync_all()).cannot("write", folder)
    } else {
        Ok(())
    }
}
