//! [`SortedReader`]: the entries of many runs in one order, a window at a time.

use std::ops::Range;

use kifuset_core::Result;

use super::buffer::MIN_READ_BYTES;
use super::entry::Entry;
use super::merge::Merge;
use super::run::{IndexItem, Run};
use super::window::{SORT_BYTES_PER_ENTRY, Window};
use crate::dataset::{WorkDir, damaged_work_file};

/// A window of this size is sorted within the cache.
const WINDOW_BYTES: usize = 512 << 10;
/// With many runs the window is larger, so that each read of a file is worth its system calls.
const GOOD_READ_BYTES: usize = 48 << 10;
/// The index of each run is read for this many ranges at a time.
const INDEXED_RANGES: usize = 256;

pub(crate) struct SortedReader<'a> {
    work: &'a WorkDir,
    runs: &'a [Run],
    /// The ranges that have not been loaded yet.
    unread: Range<usize>,
    /// For each run, its index for `indexed`.
    indices: Vec<Vec<IndexItem>>,
    indexed: Range<usize>,
    /// The size at which a window takes no further range.
    window_bytes: usize,
    /// A range that is larger than this goes through `merge`.
    memory: usize,
    window: Window,
    /// The place in `window` of the next entry.
    next: usize,
    merge: Option<Merge>,
}

impl<'a> SortedReader<'a> {
    /// Reads the entries whose keys lie in `ranges`, in about `memory` bytes.
    pub fn new(
        work: &'a WorkDir,
        runs: &'a [Run],
        ranges: Range<usize>,
        memory: usize,
    ) -> Result<Self> {
        let files = runs.iter().filter(|run| !run.is_in_memory()).count();
        let memory = memory.max(runs.len() * MIN_READ_BYTES);
        let window_bytes = (files * GOOD_READ_BYTES).max(WINDOW_BYTES).min(memory);
        Ok(Self {
            work,
            runs,
            indices: Vec::new(),
            indexed: ranges.start..ranges.start,
            unread: ranges,
            window_bytes,
            // Runs stay in memory only if there is room for them twice.
            memory: if files == 0 { usize::MAX } else { memory },
            window: Window::new(window_bytes)?,
            next: 0,
            merge: None,
        })
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        Ok(self.next_with_hint()?.map(|(entry, _)| entry))
    }

    /// Also returns whether the entry after this one may have the same key.
    #[inline(always)]
    pub(super) fn next_with_hint(&mut self) -> Result<Option<(Entry<'_>, bool)>> {
        if self.next == self.window.len() && !self.refill()? {
            return Ok(self.merge.as_ref().and_then(Merge::current).map(|entry| (entry, true)));
        }
        let place = self.next;
        self.next += 1;
        let may_repeat = self.window.may_share_key_with_next(place);
        Ok(self.window.entry(place).map(|entry| (entry, may_repeat)))
    }

    /// Returns true if the next entry is in the window. Otherwise it is in `merge`, or there is none.
    #[inline(never)]
    fn refill(&mut self) -> Result<bool> {
        loop {
            if let Some(merge) = &mut self.merge
                && merge.advance()?
            {
                return Ok(false);
            }
            self.merge = None;
            if self.unread.is_empty() {
                return Ok(false);
            }
            self.load_next_ranges()?;
            if self.window.len() > 0 {
                return Ok(true);
            }
        }
    }

    fn load_next_ranges(&mut self) -> Result<()> {
        let start = self.unread.start;
        if start == self.indexed.end {
            self.indexed = start..self.unread.end.min(start + INDEXED_RANGES);
            let indices = self.runs.iter().map(|run| run.index(self.work, self.indexed.clone()));
            self.indices = indices.collect::<Result<_>>()?;
        }
        let mut bytes = self.memory_of(start);
        let mut end = start + 1;
        while end < self.indexed.end && bytes + self.memory_of(end) <= self.window_bytes {
            bytes += self.memory_of(end);
            end += 1;
        }
        self.unread.start = end;
        self.window.clear();
        self.next = 0;

        let items = start - self.indexed.start..end - self.indexed.start;
        let spans = self.indices.iter().map(|index| index[items.start]..index[items.end]);
        let pieces = self.runs.iter().zip(spans);
        if bytes > self.memory {
            // A smaller piece would need more memory for the merge than it saves.
            let piece_bytes = self.memory.max((bytes * MIN_READ_BYTES).isqrt());
            let mut merge = Merge::new(self.work, start, piece_bytes)?;
            for (run, span) in pieces {
                merge.add(run, span.start.bytes..span.end.bytes, &mut self.window)?;
            }
            merge.start(&mut self.window)?;
            self.merge = Some(merge);
            return Ok(());
        }
        let mut entries = 0;
        for (run, span) in pieces {
            entries += (span.end.entries - span.start.entries) as usize;
            run.read_entries(self.work, span, &mut self.window.entries)?;
        }
        self.window.sort(start..end);
        if self.window.len() == entries { Ok(()) } else { Err(damaged_work_file(self.work.path())) }
    }

    /// The memory that a window needs for one range.
    fn memory_of(&self, range: usize) -> usize {
        let item = range - self.indexed.start;
        let of_run = |index: &Vec<IndexItem>| {
            let bytes = index[item + 1].bytes - index[item].bytes;
            let entries = index[item + 1].entries - index[item].entries;
            bytes as usize + SORT_BYTES_PER_ENTRY * entries as usize
        };
        self.indices.iter().map(of_run).sum()
    }
}
