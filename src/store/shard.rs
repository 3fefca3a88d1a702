//! Writing one shard, which appears under its name only when it is whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{PARTIAL, sync_folder};
use super::{Array, ArraySpec, ShardEntry, SummedFile};
use crate::error::{IoContext, Result};

const SPLIT: &str = "train";

pub(crate) struct ShardWriter {
    split_folder: PathBuf,
    name: String,
    arrays: Vec<(Array, ArraySpec, SummedFile)>,
    /// What the headers say.
    announced_rows: u64,
    /// The entries of soft policy so far.
    pub soft_entries: u64,
}

impl ShardWriter {
    pub fn create(
        dataset: &Path,
        index: usize,
        specs: &BTreeMap<Array, ArraySpec>,
        rows: u64,
    ) -> Result<Self> {
        let (split_folder, name) = (dataset.join(SPLIT), format!("{index:05}"));
        let mut shard =
            Self { split_folder, name, arrays: Vec::new(), announced_rows: rows, soft_entries: 0 };
        let partial = shard.partial_folder();
        fs::create_dir_all(&partial).cannot("create", &partial)?;
        for (&array, spec) in specs {
            let mut file = start_array(
                partial.join(array.file_name()),
                spec,
                array.length(rows).unwrap_or(0),
            )?;
            if array == Array::SoftOffsets {
                file.append(|buffer| buffer.extend(0_i64.to_ne_bytes()))?;
            }
            shard.arrays.push((array, spec.clone(), file));
        }
        Ok(shard)
    }

    /// Hidden, so that `train/*` never matches it.
    fn partial_folder(&self) -> PathBuf {
        self.split_folder.join(format!(".{}{PARTIAL}", self.name))
    }

    /// Says that the shard will have at least this many rows.
    pub fn reserve(&mut self, rows: u64) {
        self.arrays.iter_mut().for_each(|(array, spec, file)| {
            file.reserve(array.length(rows).unwrap_or(0) * spec.row_bytes() as u64)
        });
    }

    /// Lets `fill` append the same rows to each array.
    pub fn append(&mut self, mut fill: impl FnMut(Array, &mut Vec<u8>)) -> Result<()> {
        self.arrays
            .iter_mut()
            .try_for_each(|(array, _, file)| file.append(|buffer| fill(*array, buffer)))
    }

    /// `rows` is how many were appended. Returns the manifest's entry and the bytes written.
    pub fn finish(self, rows: u64, fsync: bool) -> Result<(ShardEntry, u64)> {
        let (partial, whole) = (self.partial_folder(), self.split_folder.join(&self.name));
        let (mut checksums, mut bytes) = (BTreeMap::new(), 0);
        for (array, spec, mut file) in self.arrays {
            // A last shard can be too large to wait in memory until its length is known.
            let length = array.length(rows).unwrap_or(self.soft_entries);
            if length != array.length(self.announced_rows).unwrap_or(0) {
                let header = spec.header_bytes(length).cannot("write", &partial)?;
                file.replace_head(&header, length * spec.row_bytes() as u64)?;
            }
            let (checksum, length) = file.finish(fsync)?;
            checksums.insert(array, checksum);
            bytes += length;
        }
        if fsync {
            sync_folder(&partial)?;
        }
        fs::rename(&partial, &whole).cannot("create", &whole)?;
        if fsync {
            sync_folder(&self.split_folder)?;
        }
        Ok((
            ShardEntry {
                path: format!("{SPLIT}/{}", self.name),
                split: SPLIT.into(),
                rows,
                checksums,
            },
            bytes,
        ))
    }
}

fn start_array(path: PathBuf, spec: &ArraySpec, rows: u64) -> Result<SummedFile> {
    let header = spec.header_bytes(rows).cannot("write", &path)?;
    let mut file = SummedFile::create(path)?;
    file.append(|buffer| buffer.extend_from_slice(&header))?;
    Ok(file)
}
