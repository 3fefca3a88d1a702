//! Gathering entries in memory, and writing them as a sorted run.

use kifuset_core::Result;

use super::entry::Entry;
use super::merge::MIN_READ_BYTES;
use super::run::{IndexItem, RANGES, RUN_PREFIX, Run, range_of};
use crate::dataset::{ChecksummedWriter, WorkDir, unique_name};

/// Entries go into buckets by the top bits of their keys. Each bucket is then sorted and written
/// within the cache, however large the run is.
const BUCKET_BITS: u32 = 7;
/// For sorting, an entry's number replaces the low bits of its key, so that plain integers are sorted.
const NUMBER_BITS: u32 = 26;
const NUMBER_MASK: u64 = (1 << NUMBER_BITS) - 1;
/// A run of this size is well within what those numbers and the index can count.
const MAX_RUN_BYTES: usize = 1 << 30;

/// How large the next run may be, when a task has `memory` and there are this many `runs` already.
///
/// Merging needs a read buffer for each run anyway. Runs may grow to the size of those buffers,
/// because with smaller runs the time would be quadratic.
pub(crate) fn run_bytes(memory: usize, runs: usize) -> usize {
    memory.max(runs * MIN_READ_BYTES).min(MAX_RUN_BYTES)
}

pub(crate) struct RunBuffer {
    buckets: Vec<Bucket>,
    entries: usize,
    entry_bytes: usize,
}

#[derive(Clone, Default)]
struct Bucket {
    bytes: Vec<u8>,
    /// Where each entry starts in `bytes`.
    starts: Vec<u32>,
}

impl Default for RunBuffer {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); 1 << BUCKET_BITS], entries: 0, entry_bytes: 0 }
    }
}

impl Bucket {
    #[inline]
    fn entry(&self, number: usize) -> &[u8] {
        let end = self.starts.get(number + 1).map_or(self.bytes.len(), |&end| end as usize);
        &self.bytes[self.starts[number] as usize..end]
    }

    #[inline]
    fn key_and_tie(&self, number: usize) -> (u64, u64) {
        Entry::first_of(self.entry(number)).map_or((0, 0), |entry| (entry.key, entry.tie))
    }

    /// Fills `order` with one item for each entry, in sorted order. Its low bits are the entry's number.
    fn sort(&self, order: &mut Vec<u64>) {
        let item = |number| self.key_and_tie(number).0 & !NUMBER_MASK | number as u64;
        order.clear();
        order.extend((0..self.starts.len()).map(item));
        order.sort_unstable();
        // Entries whose keys share their high bits are sorted again, by the whole key and tie.
        for close in order.chunk_by_mut(|left, right| (left ^ right) <= NUMBER_MASK) {
            close.sort_unstable_by_key(|&item| self.key_and_tie((item & NUMBER_MASK) as usize));
        }
    }

    /// Empties the bucket. The next run may crowd into other buckets, so this one keeps no more
    /// than twice the memory that it has used.
    fn clear(&mut self) {
        self.bytes.shrink_to(2 * self.bytes.len());
        self.starts.shrink_to(2 * self.starts.len());
        self.bytes.clear();
        self.starts.clear();
    }
}

impl RunBuffer {
    /// Adds an entry. `fill` appends its payload.
    #[inline]
    pub fn push(&mut self, key: u64, tie: u64, fill: impl FnOnce(&mut Vec<u8>)) {
        let bucket = &mut self.buckets[(key >> (64 - BUCKET_BITS)) as usize];
        let start = bucket.bytes.len();
        bucket.starts.push(start as u32);
        Entry::write(key, tie, &mut bucket.bytes, fill);
        self.entries += 1;
        self.entry_bytes += bucket.bytes.len() - start;
    }

    /// The memory in use. Each entry also needs its start and its item for sorting.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.entry_bytes + (size_of::<u32>() + size_of::<u64>()) * self.entries
    }

    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }

    /// Writes the entries as a run. The buffer is then empty, and keeps its memory for the next run.
    pub fn write_run(&mut self, work: &WorkDir) -> Result<Run> {
        let name = unique_name(RUN_PREFIX);
        let index = self.index();
        let mut file = ChecksummedWriter::create(work.file(&name))?;
        file.reserve(self.entry_bytes as u64, 0);
        file.append(|out| out.extend(index.into_iter().flat_map(IndexItem::to_bytes)))?;

        let mut order = Vec::new();
        for bucket in &mut self.buckets {
            bucket.sort(&mut order);
            for items in order.chunks(64) {
                file.append(|out| {
                    for item in items {
                        out.extend_from_slice(bucket.entry((item & NUMBER_MASK) as usize));
                    }
                })?;
            }
            bucket.clear();
        }
        self.entries = 0;
        self.entry_bytes = 0;
        let written = file.finish(false)?;
        Ok(Run { name, bytes: written.length, checksum: written.checksum })
    }

    fn index(&self) -> Vec<IndexItem> {
        let mut index = vec![IndexItem::default(); RANGES + 1];
        for bucket in &self.buckets {
            for number in 0..bucket.starts.len() {
                let next_range = &mut index[range_of(bucket.key_and_tie(number).0) + 1];
                next_range.bytes += bucket.entry(number).len() as u32;
                next_range.entries += 1;
            }
        }
        for range in 1..=RANGES {
            index[range].bytes += index[range - 1].bytes;
            index[range].entries += index[range - 1].entries;
        }
        index
    }
}
