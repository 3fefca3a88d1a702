//! Sorting more records than fit in memory.
//!
//! Records are gathered, sorted and written as *runs*. The keys are cut into [`RANGES`] equal
//! ranges, and any stretch of ranges can be merged from all runs without the others, so the merging
//! is shared out as independent tasks. The order never depends on where the runs were cut.

mod buffer;
mod merge;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use buffer::RunBuffer;
pub(crate) use merge::Merge;

use super::summed::verify_checksum;
use super::{Work, lost};
use crate::error::{IoContext, Result};

pub(crate) const RANGES: usize = 4096;
/// A record's length, key and tie.
const HEAD_BYTES: usize = 20;
/// A run starts with the bytes and the records that come before each range, and before the end.
const INDEX_BYTES: usize = 8 * (RANGES + 1);

/// A file of sorted records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub name: String,
    pub records: u64,
    pub bytes: u64,
    checksum: String,
}

/// Records are in the order of `key`, then of `tie`.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub key: u64,
    pub tie: u64,
    pub payload: &'a [u8],
}

impl<'a> Record<'a> {
    /// The length of the record that `bytes` starts with, if they tell.
    #[inline]
    fn length(bytes: &[u8]) -> Option<usize> {
        bytes.first_chunk().map(|&length| (u32::from_le_bytes(length) as usize).max(HEAD_BYTES))
    }

    /// `None` unless `bytes` starts with a whole record.
    #[inline]
    pub fn first_of(bytes: &'a [u8]) -> Option<Self> {
        let record = bytes.get(..Self::length(bytes)?)?;
        let word = |at| u64::from_le_bytes(bytemuck::pod_read_unaligned(&record[at..at + 8]));
        Some(Self { key: word(4), tie: word(12), payload: &record[HEAD_BYTES..] })
    }

    /// `fill` appends the payload.
    #[inline]
    pub fn write(key: u64, tie: u64, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
        let (start, mut head) = (out.len(), [0; HEAD_BYTES]);
        head[4..12].copy_from_slice(&key.to_le_bytes());
        head[12..].copy_from_slice(&tie.to_le_bytes());
        out.extend_from_slice(&head);
        fill(out);
        let length = (out.len() - start) as u32;
        out[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }

    pub fn stored_bytes(&self) -> usize {
        HEAD_BYTES + self.payload.len()
    }
}

fn range_of(key: u64) -> usize {
    (key >> (64 - RANGES.ilog2())) as usize
}

/// How large a run may be once there are `runs` of them. Merging needs that much anyway, and with
/// less the number of runs would make the time quadratic.
pub(crate) fn run_bytes(memory: usize, runs: usize) -> usize {
    memory.max(runs * merge::MIN_READ_BYTES).min(RunBuffer::MAX_BYTES)
}

/// Cuts all ranges into `parts` stretches.
pub(crate) fn stretches(parts: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = parts.clamp(1, RANGES);
    (0..parts).map(move |part| part * RANGES / parts..(part + 1) * RANGES / parts)
}

impl Run {
    pub fn verify(&self, work: &Work) -> Result<()> {
        let path = work.file(&self.name);
        let file = File::open(&path).map_err(|_| lost(&path))?;
        verify_checksum(file, &path, Some(&self.checksum)).map_err(|_| lost(&path))
    }

    /// The bytes and the records before each of `ranges`, and before their end.
    fn index(&self, work: &Work, ranges: Range<usize>) -> Result<Vec<[u32; 2]>> {
        let (path, mut index) = (work.file(&self.name), vec![[0_u32; 2]; ranges.len() + 1]);
        let mut read = || {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start(8 * ranges.start as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut index))
        };
        read().cannot("read", &path)?;
        Ok(index.into_iter().map(|entry| entry.map(u32::from_le)).collect())
    }
}

/// How many records of all runs come before each range, and before the end.
pub(crate) fn records_before(work: &Work, runs: &[Run]) -> Result<Vec<u64>> {
    let mut before = vec![0; RANGES + 1];
    for run in runs {
        let index = run.index(work, 0..RANGES)?;
        before.iter_mut().zip(index).for_each(|(sum, [_, records])| *sum += u64::from(records));
    }
    Ok(before)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, RngExt};

    use super::*;
    use crate::game::random_stream;

    #[test]
    fn merged_stretches_equal_a_plain_sort_even_with_crowded_keys_and_long_records() {
        let scratch = tempfile::tempdir().unwrap();
        let (work, mut random) = (Work::at(scratch.path().into()), random_stream(0, 0));
        let (mut buffer, mut runs, mut expected) = (RunBuffer::default(), Vec::new(), Vec::new());
        for count in 1..=20_000_u64 {
            let key = random.next_u64() & [u64::MAX, 0xff00_0000_0000_0003, 0][count as usize % 3];
            let length = if count % 1000 == 0 { 20_000 } else { random.random_range(0..40) };
            let (tie, payload) = (random.next_u64(), vec![count as u8; length]);
            buffer.push(key, tie, |out| out.extend(&payload));
            expected.push((key, tie, payload));
            if count % 2500 == 0 {
                runs.push(buffer.spill(&work).unwrap());
            }
        }
        let (before, mut found) = (records_before(&work, &runs).unwrap(), Vec::new());
        for ranges in stretches(7) {
            assert_eq!(before[ranges.start], found.len() as u64);
            let mut merge = Merge::new(&work, &runs, ranges, 0).unwrap();
            while let Some(record) = merge.next().unwrap() {
                found.push((record.key, record.tie, record.payload.to_vec()));
            }
        }
        expected.sort();
        assert!(found == expected);
    }
}
