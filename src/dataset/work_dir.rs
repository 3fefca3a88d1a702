//! The hidden folder in which an unfinished job keeps its progress and its spilled rows.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{WORK, list_folder};

/// The end of the name of a file that belongs to one attempt at a task.
pub(crate) const SCRATCH: &str = ".part";

#[derive(Clone, Debug)]
pub(crate) struct WorkDir {
    path: PathBuf,
}

impl WorkDir {
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    /// The work folder of the job that is running in `dataset`, or that was stopped there.
    pub fn find_in(dataset: &Path) -> Result<Option<Self>> {
        let parent = dataset.join(WORK);
        if !parent.try_exists().cannot("read", &parent)? {
            return Ok(None);
        }
        Ok(list_folder(&parent)?.into_iter().find(|path| path.is_dir()).map(Self::at))
    }

    /// The folder in which a job that replaces a dataset keeps its splits.
    pub(super) fn new_shards(&self) -> PathBuf {
        self.file("new")
    }

    pub fn replaces_dataset(&self) -> Result<bool> {
        self.new_shards().try_exists().cannot("read", &self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Saves a value as JSON. The file appears whole or not at all.
    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value).map_err(io::Error::from);
        self.save_bytes(name, &json.cannot("write", &self.file(name))?, false)
    }

    pub fn save_bytes(&self, name: &str, bytes: &[u8], fsync: bool) -> Result<()> {
        let path = self.file(name);
        let write = || {
            // `create_new` gives the usual permissions, where tempfile's own would make it private.
            let create = |path: &Path| File::create_new(path);
            let mut file = tempfile::Builder::new().suffix(SCRATCH).make_in(&self.path, create)?;
            file.as_file_mut().write_all(bytes)?;
            if fsync {
                file.as_file().sync_all()?;
            }
            file.persist(&path)?;
            Ok(())
        };
        write().cannot("write", &path)
    }

    /// `None` if the file was never saved, or did not survive a power cut.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(serde_json::from_slice(&self.load_bytes(name)?).ok())
    }

    /// A file that does not exist has no bytes.
    pub fn load_bytes(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.file(name);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            read => read.cannot("read", &path),
        }
    }

    /// Loads a file that an earlier step must have saved.
    pub fn require<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.file(name);
        let bytes = fs::read(&path).cannot("read", &path)?;
        serde_json::from_slice(&bytes).map_err(|_| damaged_work_file(&path))
    }

    /// Removes the files and folders whose names `is_stale` picks.
    pub fn remove_where(&self, is_stale: impl Fn(&str) -> bool) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            if is_stale(&entry.file_name().to_string_lossy()) {
                _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

/// A name that no other attempt at the same task has, on this machine or another.
pub(crate) fn unique_name(stem: &str) -> String {
    format!("{stem}.{:016x}{SCRATCH}", RandomState::new().hash_one(std::process::id()))
}

pub(crate) fn damaged_work_file(path: &Path) -> Error {
    Error::data(format!(
        "{} is damaged, so the job cannot go on; --force starts it anew",
        path.display()
    ))
}
