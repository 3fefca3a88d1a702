//! [`LayerWork`]: writing a layer. Its files wait in a hidden folder until all of them are whole.
//!
//! The dataset itself is locked only for the last step, so an append can run beside a long job.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use kifuset_core::{ArrayName, ArraySpec, Error, IoContext, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checksum::{ChecksummedWriter, verify_checksum};
use super::files::{MANIFEST, list_folder, remove_file, remove_folder, sync_folder};
use super::growth::require_free;
use super::layer::{COLUMN, Checksums, Layer, check_layer_name, label_arrays, layer_file};
use super::manifest::{Manifest, ShardEntry};
use super::npy;
use super::opened::Dataset;
use super::output_check::OutputCheck;
use super::output_dir::OutputDir;
use super::work_dir::WorkDir;

/// The folder that holds a work folder for each unfinished layer.
const LAYERS: &str = ".kifuset-layers";
/// A job that `--resume` can finish has saved this file.
const PLAN: &str = "plan.json";
const LOCK: &str = "lock";
/// This file appears before the last step. From then on, the files in the shards that have the
/// layer's name are kifuset's, even if the manifest does not list them.
const CLAIM: &str = "claim";

pub(crate) struct LayerWork {
    dataset: PathBuf,
    name: String,
    pub work: WorkDir,
    fsync: bool,
    /// Whether the folder stays if the job fails.
    pub has_progress: bool,
    lock: Option<File>,
}

impl LayerWork {
    pub fn lock(dataset: &Dataset, name: &str, fsync: bool) -> Result<Self> {
        if !dataset.manifest.layers.contains_key(name) {
            check_layer_name(name, &dataset.manifest)?;
        }
        let work = WorkDir::at(dataset.folder().join(LAYERS).join(name));
        let path = work.file(LOCK);
        fs::create_dir_all(work.path()).cannot("create", work.path())?;
        let lock =
            File::options().create(true).append(true).open(&path).cannot("write to", &path)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let folder = dataset.folder().display();
            return Err(Error::data(format!(
                "another job is writing the layer {name} of {folder}"
            )));
        }
        let has_progress = list_folder(work.path())?.len() > 1;
        let this = Self {
            dataset: dataset.folder().into(),
            name: name.into(),
            work,
            fsync,
            has_progress,
            lock: Some(lock),
        };
        this.require_no_user_files(&dataset.manifest)?;
        Ok(this)
    }

    /// Removes what an unfinished job has written.
    pub fn clear(&mut self) -> Result<()> {
        for path in list_folder(self.work.path())? {
            if !path.ends_with(LOCK) && !path.ends_with(CLAIM) {
                remove_file(&path)?;
            }
        }
        self.has_progress = self.is_claimed()?;
        Ok(())
    }

    pub fn has_plan(&self) -> Result<bool> {
        self.work.file(PLAN).try_exists().cannot("read", self.work.path())
    }

    pub fn save_plan(&self, plan: &impl Serialize) -> Result<()> {
        self.work.save(PLAN, plan)
    }

    pub fn load_plan<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.work.load(PLAN)
    }

    fn is_claimed(&self) -> Result<bool> {
        self.work.file(CLAIM).try_exists().cannot("read", self.work.path())
    }

    /// The start of the name of each file in the work folder that belongs to a shard.
    pub fn prefix_of(shard: &ShardEntry) -> String {
        // The checksum keeps apart the shards of a dataset that has been replaced since.
        format!("{}-{}.", shard.path.replace('/', "-"), shard.checksums[&ArrayName::POSITION])
    }

    fn waiting_file(&self, shard: &ShardEntry, array: &ArrayName) -> PathBuf {
        self.work.file(&(Self::prefix_of(shard) + &array.file_name()))
    }

    fn final_file(&self, shard: &ShardEntry, array: &ArrayName) -> PathBuf {
        self.dataset.join(&shard.path).join(layer_file(&self.name, array))
    }

    /// Starts an array whose first axis has this length.
    pub fn create(
        &self,
        shard: &ShardEntry,
        array: &ArrayName,
        spec: &ArraySpec,
        length: u64,
    ) -> Result<ChecksummedWriter> {
        let path = self.waiting_file(shard, array);
        let header = npy::header_bytes(spec, length).cannot("write", &path)?;
        // An earlier attempt may have left a part of the file.
        remove_file(&path)?;
        let mut file = ChecksummedWriter::create(path)?;
        file.append_slice(&header)?;
        Ok(file)
    }

    /// Whether an earlier attempt has left these files. It may have moved some of them already.
    pub fn has_files(&self, shard: &ShardEntry, checksums: &Checksums) -> bool {
        checksums.iter().all(|(array, checksum)| {
            let waiting = self.waiting_file(shard, array);
            let path = if waiting.exists() { waiting } else { self.final_file(shard, array) };
            verify_checksum(&path, Some(checksum)).is_ok()
        })
    }

    /// The places in the shards where a file of the layer could be, but is not listed.
    fn unlisted_files<'a>(&'a self, manifest: &'a Manifest) -> impl Iterator<Item = PathBuf> + 'a {
        let layer = manifest.layers.get(&self.name);
        manifest.shards.iter().flat_map(move |shard| {
            let listed = layer.and_then(|layer| layer.shards.get(&shard.path));
            let arrays = label_arrays().chain([COLUMN]);
            let unlisted =
                arrays.filter(move |array| listed.is_none_or(|listed| !listed.contains_key(array)));
            unlisted.map(|array| self.final_file(shard, &array))
        })
    }

    fn require_no_user_files(&self, manifest: &Manifest) -> Result<()> {
        if self.is_claimed()? {
            return Ok(());
        }
        self.unlisted_files(manifest).try_for_each(|path| require_free(&path))
    }

    /// Makes `layer` the dataset's layer of this name, or removes that layer for `None`.
    /// The files of `new_shards` have been written with [`LayerWork::create`].
    pub fn commit(
        mut self,
        dataset: &Dataset,
        layer: Option<Layer>,
        new_shards: &[&ShardEntry],
    ) -> Result<()> {
        let _dir = OutputDir::lock(OutputCheck::of_dataset(&self.dataset))?;
        let mut manifest = Manifest::read(&self.dataset)?;
        let old = manifest.layers.get(&self.name);
        if !dataset.is_part_of(&manifest) || old != dataset.manifest.layers.get(&self.name) {
            let folder = self.dataset.display();
            return Err(Error::data(format!("another job has changed {folder} in the meantime")));
        }
        self.require_no_user_files(&manifest)?;
        self.work.save_bytes(CLAIM, &[], self.fsync)?;
        self.has_progress = true;

        // The manifest never lists a file while that file is replaced.
        if old
            .is_some_and(|old| new_shards.iter().any(|shard| old.shards.contains_key(&shard.path)))
        {
            manifest.layers.remove(&self.name);
            self.save_manifest(&manifest)?;
        }
        match layer {
            Some(layer) => {
                new_shards.iter().try_for_each(|shard| self.move_files(shard, &layer))?;
                manifest.layers.insert(self.name.clone(), layer);
            }
            None => _ = manifest.layers.remove(&self.name),
        }
        self.save_manifest(&manifest)?;
        self.unlisted_files(&manifest).try_for_each(|path| remove_file(&path))?;
        self.remove_work()
    }

    fn move_files(&self, shard: &ShardEntry, layer: &Layer) -> Result<()> {
        for array in layer.arrays.keys() {
            let waiting = self.waiting_file(shard, array);
            if waiting.try_exists().cannot("read", &waiting)? {
                fs::rename(&waiting, self.final_file(shard, array)).cannot("move", &waiting)?;
            }
        }
        if self.fsync { sync_folder(&self.dataset.join(&shard.path)) } else { Ok(()) }
    }

    fn save_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.work.save_bytes(MANIFEST, manifest.to_text()?.as_bytes(), self.fsync)?;
        let path = self.dataset.join(MANIFEST);
        fs::rename(self.work.file(MANIFEST), &path).cannot("write", &path)?;
        if self.fsync { sync_folder(&self.dataset) } else { Ok(()) }
    }

    fn remove_work(&mut self) -> Result<()> {
        // Windows cannot remove a folder that has an open file.
        let _held = self.lock.take().filter(|_| cfg!(unix));
        remove_folder(self.work.path())?;
        _ = fs::remove_dir(self.dataset.join(LAYERS));
        Ok(())
    }
}

/// A job that fails with nothing worth resuming leaves nothing, so that it can simply be run again.
impl Drop for LayerWork {
    fn drop(&mut self) {
        if self.lock.is_some() && !self.has_progress {
            _ = self.remove_work();
        }
    }
}

/// The names of the layers that a job is writing, or has left unfinished.
pub(crate) fn unfinished_layers(dataset: &Path) -> Vec<String> {
    let folders = list_folder(&dataset.join(LAYERS)).unwrap_or_default();
    folders.iter().filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())).collect()
}
