//! Which files in a folder kifuset wrote. Only these may be removed, and only by `--force`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use kifuset_core::{ArrayName, Error, IoContext, Result};
use serde::Deserialize;

use super::files::{MANIFEST, REPORT, is_report, is_shard_path, is_side_file, list_folder};
use super::layer::{Layer, layer_file};
use super::manifest::{ShardEntry, is_manifest};
use super::shard_writer::listed_shards;
use super::work_dir::WorkDir;

/// The files that a dataset's manifest lists, or that an unfinished job lists in its work folder.
/// All paths are relative to the dataset's folder.
#[derive(Default)]
pub(super) struct OwnFiles {
    /// The manifest and the files beside it. An unfinished job has none.
    files: Vec<PathBuf>,
    shards: BTreeSet<PathBuf>,
    /// The names of the files in each shard. `None` for an unfinished job, which has no such list.
    arrays: Option<BTreeSet<String>>,
}

/// The keys of a manifest that name files. The others are not read, so that a dataset can be
/// replaced even if they are wrong.
#[derive(Deserialize)]
struct Listing {
    files: BTreeMap<String, String>,
    #[serde(default)]
    more_files: BTreeMap<String, String>,
    shards: Vec<ShardEntry>,
    #[serde(default)]
    layers: BTreeMap<String, Layer>,
}

impl OwnFiles {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        if let Some(own) = Self::of_dataset(folder)? {
            return Ok(own);
        }
        let mut own = Self::default();
        if let Some(work) = WorkDir::find_in(folder)? {
            own.shards = listed_shards(&work)?.iter().map(|id| id.path().into()).collect();
        }
        Ok(own)
    }

    /// `None` if the folder has no manifest of kifuset's.
    fn of_dataset(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        let json = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.cannot("read", &path)?,
        };
        if !is_manifest(&json) {
            return Ok(None);
        }
        let listing: Listing = serde_json::from_slice(&json).map_err(|why| {
            Error::data(format!(
                "{} does not tell which files are the dataset's: {why}",
                path.display()
            ))
        })?;
        let mut files = vec![PathBuf::from(MANIFEST)];
        let names = listing.files.keys().chain(listing.more_files.keys());
        files.extend(names.filter(|name| is_side_file(name)).map(PathBuf::from));
        if is_report(&folder.join(REPORT)) {
            files.push(REPORT.into());
        }
        let shards = listing.shards.iter().filter(|shard| is_shard_path(&shard.path));
        let arrays = shards.clone().flat_map(|shard| shard.checksums.keys());
        let layer_files = listing
            .layers
            .iter()
            .flat_map(|(name, layer)| layer.arrays.keys().map(|array| layer_file(name, array)));
        Ok(Some(Self {
            files,
            shards: shards.map(|shard| PathBuf::from(&shard.path)).collect(),
            arrays: Some(arrays.map(ArrayName::file_name).chain(layer_files).collect()),
        }))
    }

    /// Whether the files are those of a complete dataset.
    pub fn is_complete(&self) -> bool {
        !self.files.is_empty()
    }

    /// The files beside the shards, and then the shards' folders. The manifest is the first.
    pub fn entries(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.shards)
    }

    pub fn contains(&self, path: &Path) -> bool {
        if self.files.iter().any(|file| file == path) || self.shards.contains(path) {
            return true;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_array = match &self.arrays {
            Some(arrays) => arrays.contains(&*name),
            None => name.ends_with(".npy"),
        };
        is_array && path.parent().is_some_and(|shard| self.shards.contains(shard))
    }

    /// The disk space that the files take.
    pub fn bytes(&self, folder: &Path) -> u64 {
        let shards = self.shards.iter().map(|shard| list_folder(&folder.join(shard)));
        let files = self.files.iter().map(|file| folder.join(file));
        let all = files.chain(shards.flatten().flatten());
        all.filter_map(|file| file.symlink_metadata().ok()).map(|file| file.len()).sum()
    }
}

/// The folder of the dataset whose manifest lists the file at `path`, if there is one.
/// `path` is absolute and free of links. A report is not listed.
fn dataset_with_file(path: &Path) -> Option<&Path> {
    if is_report(path) {
        return None;
    }
    // An array lies three levels below its dataset.
    path.ancestors().skip(1).take(3).find(|folder| {
        let Ok(Some(own)) = OwnFiles::of_dataset(folder) else { return false };
        path.strip_prefix(folder).is_ok_and(|inner| own.contains(inner))
    })
}

/// Refuses to write a single file at `path` over something that must stay. Returns whether a file is there.
pub(crate) fn require_replaceable(
    path: &Path,
    force: bool,
    is_input: &dyn Fn() -> bool,
) -> Result<bool> {
    let Ok(found) = path.symlink_metadata() else { return Ok(false) };
    let why = if !found.is_file() {
        "is not a regular file"
    } else if is_input() {
        "is among the inputs, so it is not replaced"
    } else if dataset_with_file(&path.canonicalize().cannot("read", path)?).is_some() {
        "is a part of a dataset, so it is not replaced, even with --force"
    } else if !force {
        "exists; --force replaces it"
    } else {
        return Ok(true);
    };
    Err(Error::data(format!("{} {why}", path.display())))
}
