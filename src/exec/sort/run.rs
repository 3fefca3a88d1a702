//! A run: a file of sorted entries that starts with an index of the key ranges.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use kifuset_core::{IoContext, Result};
use serde::{Deserialize, Serialize};

use crate::dataset::{WorkDir, damaged_work_file, verify_checksum};

pub(crate) const RANGES: usize = 4096;
/// The name of each run's file starts with this.
pub(crate) const RUN_PREFIX: &str = "run";
/// The index has one item for the start of each range, and one for the end of the run.
pub(super) const INDEX_BYTES: usize = IndexItem::BYTES * (RANGES + 1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    /// The name of the file in the work folder.
    pub name: String,
    pub bytes: u64,
    pub(super) checksum: String,
}

/// How much of a run comes before one range.
#[derive(Clone, Copy, Default)]
pub(super) struct IndexItem {
    pub bytes: u32,
    pub entries: u32,
}

impl IndexItem {
    const BYTES: usize = 8;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        (u64::from(self.entries) << 32 | u64::from(self.bytes)).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        let both = u64::from_le_bytes(bytes);
        Self { bytes: both as u32, entries: (both >> 32) as u32 }
    }
}

impl Run {
    /// Checks the file against its checksum. A run of an earlier attempt may not have reached the disk.
    pub fn verify(&self, work: &WorkDir) -> Result<()> {
        let path = work.file(&self.name);
        verify_checksum(&path, Some(&self.checksum)).map_err(|_| damaged_work_file(&path))
    }

    /// The index items for the start of each of `ranges`, and for their end.
    pub(super) fn index(&self, work: &WorkDir, ranges: Range<usize>) -> Result<Vec<IndexItem>> {
        let path = work.file(&self.name);
        let mut items = vec![[0; IndexItem::BYTES]; ranges.len() + 1];
        let mut read = || {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start((IndexItem::BYTES * ranges.start) as u64))?;
            file.read_exact(items.as_flattened_mut())
        };
        read().cannot("read", &path)?;
        Ok(items.into_iter().map(IndexItem::from_bytes).collect())
    }
}

pub(super) fn range_of(key: u64) -> usize {
    (key >> (64 - RANGES.ilog2())) as usize
}

/// Divides all ranges into this many spans, one for each task.
pub(crate) fn share_out_ranges(tasks: usize) -> impl Iterator<Item = Range<usize>> {
    let tasks = tasks.clamp(1, RANGES);
    (0..tasks).map(move |task| task * RANGES / tasks..(task + 1) * RANGES / tasks)
}

/// For each range, how many entries of all runs come before it. The last number is the total.
pub(crate) fn entries_before_each_range(work: &WorkDir, runs: &[Run]) -> Result<Vec<u64>> {
    let mut before = vec![0; RANGES + 1];
    for run in runs {
        for (sum, item) in before.iter_mut().zip(run.index(work, 0..RANGES)?) {
            *sum += u64::from(item.entries);
        }
    }
    Ok(before)
}
