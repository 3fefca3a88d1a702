//! The output folder while a job has it: locking it, preparing it, and completing it.
//!
//! In a folder without a dataset, each shard moves to its place as soon as it is whole. A job that
//! replaces a dataset keeps its shards in the work folder until the [`Switch`].

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result};

use super::files::{MANIFEST, MARKER, WORK, remove_empty_splits, remove_folder};
use super::growth::{Growth, require_free};
use super::manifest::Manifest;
use super::output_check::{DiskSpace, OutputCheck, free_bytes};
use super::shard_writer::{FinishedShard, listed_shards};
use super::switch::Switch;
use super::work_dir::{WorkDir, unique_name};

pub(crate) struct OutputDir {
    check: OutputCheck,
    /// Whether this job made the folder.
    is_new: bool,
    /// Whether the work folder holds something that `--resume` can use. Shards do not count.
    pub has_progress: bool,
    /// Whether the job's shards are removed too, if it fails.
    discards_shards: bool,
    /// `None` once the dataset is complete.
    lock: Option<File>,
}

impl OutputDir {
    pub fn lock(check: OutputCheck) -> Result<Self> {
        let path = check.path.clone();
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
        let mut dir = Self {
            check,
            is_new,
            has_progress: was_unfinished
                && (path.join(WORK).exists() || !path.join(MANIFEST).exists()),
            discards_shards: false,
            lock: Some(lock),
        };
        // Another job may have ended since the folder was checked.
        if !marker.exists() || (!dir.check.expects_dataset && dir.has_manifest()) {
            return Err(busy());
        }
        if let Some((switch, work)) = Switch::interrupted_in(&path)? {
            switch.run(&path, &work)?;
        }
        if let Some((growth, work)) = Growth::interrupted_in(&path)? {
            growth.run(&path, &work)?;
            dir.discard_work()?;
        }
        Ok(dir)
    }

    pub fn path(&self) -> &Path {
        &self.check.path
    }

    pub fn has_manifest(&self) -> bool {
        self.path().join(MANIFEST).exists()
    }

    /// Finishes an append that was stopped in its last step, if there is one in `folder`.
    pub fn settle(folder: &Path) -> Result<()> {
        match Growth::interrupted_in(folder)? {
            Some(_) => Self::lock(OutputCheck::of_dataset(folder)).map(drop),
            None => Ok(()),
        }
    }

    /// Removes an unfinished job, and makes a work folder. Its name is new, so that a cluster's late
    /// tasks of an earlier job cannot reach it.
    pub fn new_work(&mut self) -> Result<WorkDir> {
        let old = self.check.old_files()?;
        if !old.is_complete() {
            for shard in old.entries() {
                remove_folder(&self.path().join(shard))?;
            }
            remove_empty_splits(self.path());
        }
        self.fresh_work(old.is_complete())
    }

    /// The same for an append, which removes no file of the dataset.
    pub fn new_work_for_append(&mut self) -> Result<WorkDir> {
        self.fresh_work(true)
    }

    /// Removes the work folder of an earlier job, which is complete or is not wanted.
    pub fn discard_work(&mut self) -> Result<()> {
        self.remove_work()?;
        self.has_progress = false;
        Ok(())
    }

    fn fresh_work(&mut self, holds_shards: bool) -> Result<WorkDir> {
        self.discard_work()?;
        let work = WorkDir::at(self.path().join(WORK).join(unique_name("job")));
        let deepest = if holds_shards { work.new_shards() } else { work.path().into() };
        fs::create_dir_all(&deepest).cannot("create", &deepest)?;
        Ok(work)
    }

    /// The folder under which the job puts its splits.
    pub fn shard_folder(&self, work: &WorkDir) -> Result<PathBuf> {
        Ok(if work.replaces_dataset()? { work.new_shards() } else { self.path().into() })
    }

    /// `None` if the file system does not tell.
    pub fn disk_space(&self, bytes_needed: u64) -> Option<DiskSpace> {
        let free = free_bytes(self.path())?;
        // Adding up the old dataset is slow, and only an error message needs it.
        let is_short = free < bytes_needed && self.has_manifest();
        if is_short { self.check.disk_space() } else { Some(DiskSpace { free, old_dataset: 0 }) }
    }

    /// After this call, a job that fails removes its work folder, with the shards in it.
    pub fn give_up(&mut self) {
        self.has_progress = false;
        self.discards_shards = true;
    }

    /// Completes the dataset, and returns the manifest's length. Its side files are in `work`.
    pub fn commit(mut self, work: &WorkDir, manifest: &Manifest, fsync: bool) -> Result<u64> {
        let json = manifest.to_text()?;
        work.save_bytes(MANIFEST, json.as_bytes(), fsync)?;
        let old = if work.replaces_dataset()? { Some(self.check.old_files()?) } else { None };
        let switch = Switch::plan(self.path(), old.as_ref(), manifest, fsync)?;
        switch.save(work)?;
        self.has_progress = true;
        switch.run(self.path(), work)?;
        self.unlock()?;
        Ok(json.len() as u64)
    }

    /// Completes an append. `manifest` has all but the new `shards`, and its side files are in `work`.
    pub fn commit_append(
        mut self,
        work: &WorkDir,
        earlier: &Manifest,
        mut manifest: Manifest,
        shards: Vec<FinishedShard>,
        fsync: bool,
    ) -> Result<()> {
        for (name, _) in manifest.side_files() {
            if earlier.side_files().all(|(listed, _)| listed != name) {
                require_free(&self.path().join(name))?;
            }
        }
        let growth = Growth::plan(self.path(), &mut manifest, shards, fsync)?;
        work.save_bytes(MANIFEST, manifest.to_text()?.as_bytes(), fsync)?;
        growth.save(work)?;
        self.has_progress = true;
        growth.run(self.path(), work)?;
        self.unlock()
    }

    /// If the job in `work` got as far as its last step, finishes that step and returns true.
    pub fn finish_commit(&self, work: &WorkDir) -> Result<bool> {
        let Some(switch) = Switch::load(work)? else { return Ok(false) };
        switch.run(self.path(), work)?;
        Ok(true)
    }

    /// Leaves a complete dataset with no trace of the job.
    pub fn unlock(mut self) -> Result<()> {
        let lock = self.lock.take();
        self.remove_work()?;
        // Windows may keep the name of a file for as long as it is open.
        let _held = lock.filter(|_| cfg!(unix));
        let marker = self.path().join(MARKER);
        fs::remove_file(&marker).cannot("remove", &marker)
    }

    /// The same for the hidden folder of a job with `--to`, which is empty by then.
    pub fn remove(self) -> Result<()> {
        let path = self.path().to_owned();
        self.unlock()?;
        fs::remove_dir(&path).cannot("remove", &path)
    }

    /// The rename comes first, so that no job resumes from half a work folder.
    fn remove_work(&self) -> Result<()> {
        let work = self.path().join(WORK);
        let renamed = self.path().join(format!("{WORK}.old"));
        remove_folder(&renamed)?;
        if work.exists() {
            fs::rename(&work, &renamed).cannot("remove", &work)?;
        }
        remove_folder(&renamed)
    }

    fn has_shards(&self) -> Result<bool> {
        let Some(work) = WorkDir::find_in(self.path())? else { return Ok(false) };
        Ok(!listed_shards(&work)?.is_empty())
    }
}

/// A job that fails with nothing worth resuming leaves nothing, so that it can simply be run again.
impl Drop for OutputDir {
    fn drop(&mut self) {
        let Some(lock) = self.lock.take() else { return };
        let keeps_shards = !self.discards_shards && self.has_shards().unwrap_or(true);
        if self.has_progress || keeps_shards || self.remove_work().is_err() {
            return;
        }
        drop(lock);
        _ = fs::remove_file(self.path().join(MARKER));
        if self.is_new {
            _ = fs::remove_dir(self.path());
        }
    }
}
