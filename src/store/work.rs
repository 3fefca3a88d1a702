//! The hidden folder in which an unfinished job keeps its progress and its spilled rows.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, IoContext, Result};

#[derive(Clone, Debug)]
pub(crate) struct Work {
    path: PathBuf,
}

impl Work {
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The file appears whole or not at all.
    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.file(name);
        self.save_bytes(
            name,
            &serde_json::to_vec(value).map_err(io::Error::from).cannot("write", &path)?,
            false,
        )
    }

    pub fn save_bytes(&self, name: &str, bytes: &[u8], fsync: bool) -> Result<()> {
        let (partial, whole) = (self.file(&unique(name)), self.file(name));
        let write = || {
            let mut file = fs::File::create_new(&partial)?;
            file.write_all(bytes)?;
            if fsync {
                file.sync_all()?;
            }
            drop(file);
            fs::rename(&partial, &whole)
        };
        write().cannot("write", &whole)
    }

    /// `None` if it was never saved, or did not survive a power cut.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(name)).ok()?).ok()
    }

    /// For a file that an earlier step saved.
    pub fn require<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.file(name);
        let bytes = fs::read(&path).cannot("read", &path)?;
        serde_json::from_slice(&bytes).map_err(|_| lost(&path))
    }

    /// Removes the files and folders whose names `is_stale` picks.
    pub fn sweep(&self, is_stale: impl Fn(&str) -> bool) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            if is_stale(&entry.file_name().to_string_lossy()) {
                _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

/// A name that no other attempt at the same task has, on this machine or another.
pub(crate) fn unique(stem: &str) -> String {
    format!("{stem}.{:016x}{SCRATCH}", RandomState::new().hash_one(std::process::id()))
}

/// How the names from [`unique`] end.
pub(crate) const SCRATCH: &str = ".part";

pub(crate) fn lost(path: &Path) -> Error {
    Error::data(format!(
        "{} is damaged, so the job cannot go on; --force starts it anew",
        path.display()
    ))
}
