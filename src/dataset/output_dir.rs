//! The output folder while a job has it: locking it, clearing it, and completing it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result};

use super::files::{MANIFEST, MARKER, SIDE_FILES, is_shard, sync_folder};
use super::manifest::Manifest;
use super::output_check::{OutputCheck, free_bytes};
use super::work_dir::{WorkDir, unique_name};

const WORK: &str = ".kifuset-work";

pub(crate) struct OutputDir {
    path: PathBuf,
    /// The old dataset. It stays until the new one has a shard to put in its place.
    old_dataset: Option<OutputCheck>,
    /// Whether this job made the folder.
    is_new: bool,
    /// Whether the folder held an unfinished job before this one.
    was_unfinished: bool,
    /// Whether the work folder holds something that `--resume` can use. Shards do not count.
    pub has_progress: bool,
    /// `None` once the dataset is complete.
    lock: Option<File>,
}

impl OutputDir {
    pub fn lock(mut check: OutputCheck) -> Result<Self> {
        let path = check.path.clone();
        let was_empty = check.old.is_empty();
        let marker = path.join(MARKER);
        let is_new = !path.exists();
        let was_unfinished = marker.exists();
        fs::create_dir_all(&path).cannot("create", &path)?;
        let lock =
            File::options().create(true).append(true).open(&marker).cannot("write to", &path)?;
        let busy = || Error::data(format!("another job is writing to {}", path.display()));
        // A file system that has no locks is no reason to refuse the job.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(busy());
        }
        check.list_old_files(true)?;
        // Another job may have ended since the folder was inspected.
        let was_overtaken = !marker.exists() || (was_empty && path.join(MANIFEST).exists());
        let error = busy();
        let folder = Self {
            path,
            old_dataset: Some(check),
            is_new,
            was_unfinished,
            has_progress: was_unfinished,
            lock: Some(lock),
        };
        if was_overtaken { Err(error) } else { Ok(folder) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The work folder of the job that was stopped here.
    pub fn earlier_work(&self) -> Option<WorkDir> {
        let entry = fs::read_dir(self.path.join(WORK)).ok()?.flatten().next()?;
        Some(WorkDir::at(entry.path()))
    }

    /// Makes a work folder. Its name is new, so that a cluster's late tasks of an earlier job cannot reach it.
    pub fn new_work(&mut self) -> Result<WorkDir> {
        self.remove_work().cannot("remove", &self.path.join(WORK))?;
        self.has_progress = false;
        let path = self.path.join(WORK).join(unique_name("job"));
        fs::create_dir_all(&path).cannot("create", &path)?;
        Ok(WorkDir::at(path))
    }

    /// The rename comes first, so that no job resumes from half a work folder.
    fn remove_work(&self) -> io::Result<()> {
        let work = self.path.join(WORK);
        let renamed = self.path.join(format!("{WORK}.old"));
        if renamed.exists() {
            fs::remove_dir_all(&renamed)?;
        }
        if work.exists() {
            fs::rename(work, &renamed)?;
            fs::remove_dir_all(&renamed)?;
        }
        Ok(())
    }

    /// Keeps the shards at these paths when the old dataset is removed.
    pub fn keep_shards<'a>(&mut self, shards: impl Iterator<Item = &'a str>) {
        let kept: std::collections::HashSet<_> =
            shards.map(|shard| self.path.join(shard)).collect();
        if let Some(check) = &mut self.old_dataset {
            check.old.retain(|old| !old.ancestors().take(2).any(|path| kept.contains(path)));
        }
    }

    /// Removes the old dataset.
    pub fn remove_old_dataset(&mut self) -> Result<()> {
        self.old_dataset.take().map_or(Ok(()), |check| check.remove_old())
    }

    pub fn free_bytes(&self) -> Option<u64> {
        self.old_dataset.as_ref().map_or_else(|| free_bytes(&self.path), OutputCheck::free_bytes)
    }

    /// Writes the manifest, and returns its length. The files that it lists are in `work`.
    pub fn commit(mut self, work: &WorkDir, manifest: &Manifest, fsync: bool) -> Result<u64> {
        self.remove_old_dataset()?;
        let json = serde_json::to_string_pretty(manifest).map_err(Error::data)? + "\n";
        work.save_bytes(MANIFEST, json.as_bytes(), fsync)?;
        self.publish(work)?;
        let path = self.path.clone();
        self.unlock()?;
        if fsync {
            sync_folder(&path)?;
        }
        Ok(json.len() as u64)
    }

    /// If `work` has the manifest, moves it and the files beside it to their places. That can be
    /// stopped anywhere and done again.
    pub fn publish(&self, work: &WorkDir) -> Result<bool> {
        let is_ready = work.file(MANIFEST).exists();
        for name in SIDE_FILES.into_iter().chain([MANIFEST]) {
            let whole = self.path.join(name);
            if is_ready && work.file(name).exists() {
                fs::rename(work.file(name), &whole).cannot("create", &whole)?;
            }
        }
        Ok(is_ready || (!work.file(SIDE_FILES[0]).exists() && self.has_manifest()))
    }

    pub fn has_manifest(&self) -> bool {
        self.path.join(MANIFEST).exists()
    }

    /// Leaves a complete dataset with no trace of the job.
    pub fn unlock(mut self) -> Result<()> {
        let lock = self.lock.take();
        let marker = self.path.join(MARKER);
        self.remove_work().cannot("remove", &self.path.join(WORK))?;
        // Windows may not let go of the name of an open file.
        let _held = lock.filter(|_| cfg!(unix));
        fs::remove_file(&marker).cannot("remove", &marker)
    }
}

/// A job that fails with nothing worth resuming leaves nothing, so that it can simply be run again.
impl Drop for OutputDir {
    fn drop(&mut self) {
        let Some(lock) = self.lock.take().filter(|_| !self.has_progress) else { return };
        let mut written = OutputCheck { path: self.path.clone(), old: Vec::new() };
        let is_cleared = self.old_dataset.is_none();
        if is_cleared
            && (written.list_old_files(true).is_err()
                || written.old.iter().any(|path| is_shard(path)))
        {
            return;
        }
        _ = self.remove_work();
        let is_as_before =
            if is_cleared { written.remove_old().is_ok() } else { !self.was_unfinished };
        if is_as_before {
            drop(lock);
            _ = fs::remove_file(self.path.join(MARKER));
            if self.is_new {
                _ = fs::remove_dir(&self.path);
            }
        }
    }
}
