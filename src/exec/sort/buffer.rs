//! Gathering entries in memory, and grouping them by the range of their keys.

use std::ops::Range;
use std::sync::Arc;

use kifuset_core::Result;

use super::arena::Arena;
use super::entry::{Entry, copy_short};
use super::run::{IndexItem, RANGES, RUN_PREFIX, Run, range_of};
use crate::dataset::{ChecksummedWriter, WorkDir, unique_name};

/// A run of this size is well within what the index can count.
const MAX_RUN_BYTES: usize = 1 << 30;
/// A reader takes at least this much from each run at a time.
pub(super) const MIN_READ_BYTES: usize = 4 << 10;
/// A buffer is checked against its limit only now and then, so it has this much room beyond that.
const SPARE_BYTES: usize = 8 << 20;
/// The entry that is this far ahead is loaded into the cache while one is copied.
const PREFETCH_DISTANCE: usize = 16;
/// A run is written in pieces of about this size, which stay in the cache.
const PIECE_BYTES: usize = 256 << 10;

/// How large the next run may be, when a task has `memory` and there are this many `runs` already.
///
/// A reader needs room for a piece of each run anyway. Runs may grow to the size of that room,
/// because with smaller runs the time would be quadratic.
pub(crate) fn run_bytes(memory: usize, runs: usize) -> usize {
    memory.max(runs * MIN_READ_BYTES).min(MAX_RUN_BYTES)
}

pub(crate) struct RunBuffer {
    /// The entries, in the order in which they came.
    arena: Arena,
    entries: usize,
    /// Item `i + 1` counts range `i`. After [`RunBuffer::group`], this is the run's index.
    index: Box<[IndexItem; RANGES + 1]>,
    /// After [`RunBuffer::group`]: the offset of each entry as a `u32`, range after range.
    offsets: Arena,
}

impl RunBuffer {
    /// A buffer that will be filled to about `limit` bytes.
    pub fn new(limit: usize) -> Result<Self> {
        let spare = if limit < SPARE_BYTES / 2 { 0 } else { SPARE_BYTES };
        Ok(Self {
            arena: Arena::with_capacity(limit + spare)?,
            entries: 0,
            index: Box::new([IndexItem::default(); _]),
            offsets: Arena::with_capacity(limit / 12)?,
        })
    }

    /// Adds an entry. `fill` gets room for `most_bytes`, writes the payload, and returns its length.
    #[inline(always)]
    pub fn push_with(
        &mut self,
        key: u64,
        tie: u64,
        most_bytes: usize,
        fill: impl FnOnce(&mut [u8]) -> usize,
    ) -> Result<()> {
        let room = self.arena.room(Entry::stored_bytes_of(most_bytes))?;
        let length = Entry::write(key, tie, room, fill);
        self.arena.set_len(self.arena.len() + length);
        let count = &mut self.index[range_of(key) + 1];
        count.bytes += length as u32;
        count.entries += 1;
        self.entries += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, tie: u64, payload: &[u8]) -> Result<()> {
        self.push_with(
            key,
            tie,
            payload.len(),
            #[inline(always)]
            |out| copy_short(payload, out),
        )
    }

    /// The memory in use. Each entry also needs its offset.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.arena.len() + size_of::<u32>() * self.entries
    }

    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }

    /// Writes the entries as a run. The buffer is then empty, and keeps its memory for the next run.
    pub fn write_run(&mut self, work: &WorkDir) -> Result<Run> {
        self.group()?;
        let name = unique_name(RUN_PREFIX);
        let mut file = ChecksummedWriter::create(work.file(&name))?;
        file.reserve(self.arena.len() as u64, 0);
        file.append(|out| out.extend(self.index.iter().flat_map(|item| item.to_bytes())))?;
        let entries_per_piece = (PIECE_BYTES / 4 * self.entries).div_ceil(self.arena.len().max(1));
        for first in (0..self.entries).step_by(entries_per_piece.max(1)) {
            let piece = first..self.entries.min(first + entries_per_piece);
            file.append(|out| self.for_each_entry(piece, |entry| out.extend_from_slice(entry)))?;
        }
        self.arena.set_len(0);
        self.entries = 0;
        self.index.fill(IndexItem::default());
        Ok(Run::in_file(name, file.finish(false)?))
    }

    /// Makes a run that stays in memory.
    pub fn into_run(mut self) -> Result<Run> {
        self.group()?;
        Ok(Run::in_memory(self.arena.len() as u64, Arc::new(self)))
    }

    /// Turns the counts into the index, and fills `offsets`.
    fn group(&mut self) -> Result<()> {
        for range in 1..=RANGES {
            self.index[range].bytes += self.index[range - 1].bytes;
            self.index[range].entries += self.index[range - 1].entries;
        }
        let mut next_places = self.index.map(|item| item.entries);
        let length = size_of::<u32>() * self.entries;
        self.offsets.set_len(0);
        let offsets: &mut [u32] = bytemuck::cast_slice_mut(self.offsets.room(length)?);
        for (offset, entry) in Entry::all_in(self.arena.bytes()) {
            let place = &mut next_places[range_of(entry.key)];
            offsets[*place as usize] = offset as u32;
            *place += 1;
        }
        self.offsets.set_len(length);
        Ok(())
    }

    /// Only after [`RunBuffer::group`].
    pub(super) fn index(&self) -> &[IndexItem] {
        &self.index[..]
    }

    /// Visits the stored bytes of the entries that have these places after [`RunBuffer::group`].
    #[inline]
    pub(super) fn for_each_entry(&self, places: Range<usize>, mut visit: impl FnMut(&[u8])) {
        let offsets: &[u32] = bytemuck::cast_slice(self.offsets.bytes());
        let bytes = self.arena.bytes();
        for place in places {
            if let Some(&later) = offsets.get(place + PREFETCH_DISTANCE) {
                self.arena.prefetch(later as usize);
            }
            visit(Entry::stored_at(bytes, offsets[place] as usize));
        }
    }
}
