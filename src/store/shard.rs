//! Writing one shard, which appears under its name only when it is whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::sync_folder;
use super::summed::verify_checksum;
use super::{Array, ArraySpec, SPLITS, ShardEntry, SummedFile, Work, unique};
use crate::error::{IoContext, Result};

/// Where the shards of a job go.
#[derive(Clone)]
pub(crate) struct Site {
    pub dataset: PathBuf,
    pub work: Work,
    pub fsync: bool,
}

/// An index into [`SPLITS`], and the shard's number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ShardId(pub usize, pub u64);

/// Saved before a shard appears, so that a later attempt knows it for the job's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FinishedShard {
    pub id: ShardId,
    pub entry: ShardEntry,
    pub bytes: u64,
}

const RECEIPT: &str = "shard-";

impl FinishedShard {
    fn is_intact(&self, dataset: &Path) -> bool {
        self.entry.checksums.iter().all(|(array, checksum)| {
            let path = dataset.join(&self.entry.path).join(array.file_name());
            File::open(&path).is_ok_and(|file| verify_checksum(file, &path, Some(checksum)).is_ok())
        })
    }
}

impl Site {
    /// The shards of earlier attempts that still have their checksums.
    pub fn finished_shards(&self) -> BTreeMap<ShardId, FinishedShard> {
        let names = fs::read_dir(self.work.path()).into_iter().flatten().flatten();
        names
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| name.starts_with(RECEIPT) && name.ends_with(".json"))
            .filter_map(|name| self.work.load::<FinishedShard>(&name))
            .filter(|shard| shard.is_intact(&self.dataset))
            .map(|shard| (shard.id, shard))
            .collect()
    }
}

pub(crate) struct ShardWriter {
    id: ShardId,
    partial: PathBuf,
    arrays: Vec<(Array, ArraySpec, SummedFile)>,
    /// What the headers say.
    announced_rows: u64,
    /// The entries of soft policy so far.
    pub soft_entries: u64,
}

impl ShardWriter {
    pub fn create(
        site: &Site,
        id: ShardId,
        specs: &BTreeMap<Array, ArraySpec>,
        rows: u64,
    ) -> Result<Self> {
        let (partial, mut arrays) = (site.work.file(&unique("shard")), Vec::new());
        fs::create_dir(&partial).cannot("create", &partial)?;
        for (&array, spec) in specs {
            let path = partial.join(array.file_name());
            let header =
                spec.header_bytes(array.length(rows).unwrap_or(0)).cannot("write", &path)?;
            let mut file = SummedFile::create(path)?;
            file.append(|buffer| buffer.extend_from_slice(&header))?;
            if array == Array::SoftOffsets {
                file.append(|buffer| buffer.extend(0_i64.to_ne_bytes()))?;
            }
            arrays.push((array, spec.clone(), file));
        }
        Ok(Self { id, partial, arrays, announced_rows: rows, soft_entries: 0 })
    }

    /// Says that the shard will have at least this many rows.
    pub fn reserve(&mut self, rows: u64) {
        self.arrays.iter_mut().for_each(|(array, spec, file)| {
            let bytes =
                |rows| array.length(rows).unwrap_or(0).saturating_mul(spec.row_bytes() as u64);
            file.reserve(bytes(rows), bytes(self.announced_rows))
        });
    }

    /// Lets `fill` append the same rows to each array.
    pub fn append(&mut self, mut fill: impl FnMut(Array, &mut Vec<u8>)) -> Result<()> {
        self.arrays
            .iter_mut()
            .try_for_each(|(array, _, file)| file.append(|buffer| fill(*array, buffer)))
    }

    /// `rows` is how many were appended.
    pub fn finish(self, site: &Site, rows: u64) -> Result<FinishedShard> {
        let (mut checksums, mut bytes) = (BTreeMap::new(), 0);
        for (array, spec, mut file) in self.arrays {
            // A last shard can be too large to wait in memory until its length is known.
            let length = array.length(rows).unwrap_or(self.soft_entries);
            if length != array.length(self.announced_rows).unwrap_or(0) {
                let header = spec.header_bytes(length).cannot("write", &self.partial)?;
                file.replace_head(&header, length * spec.row_bytes() as u64)?;
            }
            let (checksum, length) = file.finish(site.fsync)?;
            checksums.insert(array, checksum);
            bytes += length;
        }
        let (split, number) = (SPLITS[self.id.0], self.id.1);
        let entry = ShardEntry {
            path: format!("{split}/{number:05}"),
            split: split.into(),
            rows,
            checksums,
        };
        let (split_folder, whole) = (site.dataset.join(split), site.dataset.join(&entry.path));
        let shard = FinishedShard { id: self.id, entry, bytes };
        site.work.save(&format!("{RECEIPT}{split}-{number}.json"), &shard)?;
        if site.fsync {
            sync_folder(&self.partial)?;
        }
        fs::create_dir_all(&split_folder).cannot("create", &split_folder)?;
        match fs::rename(&self.partial, &whole) {
            // A cluster runs a task again when it has lost touch with a worker.
            Err(_) if shard.is_intact(&site.dataset) => _ = fs::remove_dir_all(&self.partial),
            renamed => renamed.cannot("create", &whole)?,
        }
        if site.fsync {
            sync_folder(&split_folder)?;
        }
        Ok(shard)
    }
}
