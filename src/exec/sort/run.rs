//! A run: entries that are grouped by the range of their keys, with an index of those ranges.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use kifuset_core::{IoContext, Result};
use serde::{Deserialize, Serialize};

use super::arena::Arena;
use super::buffer::RunBuffer;
use super::entry::copy_short;
use crate::dataset::{FileCheckpoint, WorkDir, damaged_work_file, verify_checksum};

pub(crate) const RANGES: usize = 4096;
/// The name of each run's file starts with this.
pub(crate) const RUN_PREFIX: &str = "run";
/// A run's file starts with its index: one item for the start of each range, and one for the end.
const INDEX_BYTES: usize = IndexItem::BYTES * (RANGES + 1);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    /// The name of the file in the work folder.
    pub name: String,
    pub bytes: u64,
    checksum: String,
    /// The entries of a run that has no file. Such a run is never saved, or sent to a cluster.
    #[serde(skip)]
    in_memory: Option<Arc<RunBuffer>>,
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
    pub(super) fn in_file(name: String, file: FileCheckpoint) -> Self {
        Self { name, bytes: file.length, checksum: file.checksum, in_memory: None }
    }

    pub(super) fn in_memory(bytes: u64, grouped: Arc<RunBuffer>) -> Self {
        Self { bytes, in_memory: Some(grouped), ..Self::default() }
    }

    pub fn is_in_memory(&self) -> bool {
        self.in_memory.is_some()
    }

    /// Checks the file against its checksum. A run of an earlier attempt may not have reached the disk.
    pub fn verify(&self, work: &WorkDir) -> Result<()> {
        let path = work.file(&self.name);
        verify_checksum(&path, Some(&self.checksum)).map_err(|_| damaged_work_file(&path))
    }

    /// The index items for the start of each of `ranges`, and for their end.
    pub(super) fn index(&self, work: &WorkDir, ranges: Range<usize>) -> Result<Vec<IndexItem>> {
        if let Some(buffer) = &self.in_memory {
            return Ok(buffer.index()[ranges.start..=ranges.end].to_vec());
        }
        let mut bytes = vec![[0; IndexItem::BYTES]; ranges.len() + 1];
        self.read_at(work, IndexItem::BYTES * ranges.start, bytes.as_flattened_mut())?;
        let items: Vec<_> = bytes.into_iter().map(IndexItem::from_bytes).collect();
        let rises = items.is_sorted_by(|a, b| a.bytes <= b.bytes && a.entries <= b.entries);
        let fits = items.last().is_some_and(|last| u64::from(last.bytes) <= self.bytes);
        if rises && fits { Ok(items) } else { Err(damaged_work_file(&work.file(&self.name))) }
    }

    /// Appends the entries between two items of the index.
    pub(super) fn read_entries(
        &self,
        work: &WorkDir,
        span: Range<IndexItem>,
        out: &mut Arena,
    ) -> Result<()> {
        let Some(buffer) = &self.in_memory else {
            return self.read_bytes(work, span.start.bytes..span.end.bytes, out);
        };
        let room = out.room((span.end.bytes - span.start.bytes) as usize)?;
        let mut length = 0;
        buffer.for_each_entry(span.start.entries as usize..span.end.entries as usize, |entry| {
            length += copy_short(entry, &mut room[length..]);
        });
        out.set_len(out.len() + length);
        Ok(())
    }

    /// Appends these bytes of the entries in the run's file.
    pub(super) fn read_bytes(
        &self,
        work: &WorkDir,
        bytes: Range<u32>,
        out: &mut Arena,
    ) -> Result<()> {
        if !bytes.is_empty() {
            self.read_at(work, INDEX_BYTES + bytes.start as usize, out.room(bytes.len())?)?;
            out.set_len(out.len() + bytes.len());
        }
        Ok(())
    }

    /// The file is not kept open, because there can be more runs than a process may have open files.
    fn read_at(&self, work: &WorkDir, offset: usize, out: &mut [u8]) -> Result<()> {
        let path = work.file(&self.name);
        let mut read = || {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start(offset as u64))?;
            file.read_exact(out)
        };
        read().cannot("read", &path)
    }
}

const RANGE_SHIFT: u32 = u64::BITS - RANGES.ilog2();

#[inline(always)]
pub(super) fn range_of(key: u64) -> usize {
    (key >> RANGE_SHIFT) as usize
}

/// For the range after the last one, this wraps round to 0.
pub(super) fn first_key_of(range: usize) -> u64 {
    (range as u64) << RANGE_SHIFT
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
