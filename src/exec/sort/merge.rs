//! Reading the entries of many runs in one order, a little of each run at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use kifuset_core::{IoContext, Result};

use super::entry::Entry;
use super::run::{INDEX_BYTES, Run};
use crate::dataset::{WorkDir, damaged_work_file};

pub(super) const MIN_READ_BYTES: usize = 4 << 10;
const MAX_READ_BYTES: usize = 64 << 10;

pub(crate) struct Merge {
    readers: Vec<RunReader>,
    /// For each reader that has an entry: that entry's key and tie as one number, and the reader's index.
    heads: BinaryHeap<Reverse<(u128, usize)>>,
    has_started: bool,
}

/// It holds no file open, because there can be more runs than a process may have open files.
struct RunReader {
    path: PathBuf,
    /// The bytes of the file that have yet to be read.
    unread: Range<u64>,
    read_bytes: usize,
    buffer: Vec<u8>,
    /// Where the current entry lies in `buffer`.
    entry: Range<usize>,
}

impl Merge {
    /// Merges the entries whose keys lie in `ranges`. `memory` is shared among the runs.
    pub fn new(work: &WorkDir, runs: &[Run], ranges: Range<usize>, memory: usize) -> Result<Self> {
        let read_bytes = (memory / runs.len().max(1)).clamp(MIN_READ_BYTES, MAX_READ_BYTES);
        let mut merge = Self { readers: Vec::new(), heads: BinaryHeap::new(), has_started: false };
        for run in runs {
            let index = run.index(work, ranges.clone())?;
            let offset = |item: usize| INDEX_BYTES as u64 + u64::from(index[item].bytes);
            let mut reader = RunReader {
                path: work.file(&run.name),
                unread: offset(0)..offset(ranges.len()),
                read_bytes,
                buffer: Vec::new(),
                entry: 0..0,
            };
            if let Some(order) = reader.advance()? {
                merge.heads.push(Reverse((order, merge.readers.len())));
                merge.readers.push(reader);
            }
        }
        Ok(merge)
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        // The entry that was returned last is still at the top, because the caller borrowed it.
        if self.has_started
            && let Some(mut least) = self.heads.peek_mut()
        {
            let Reverse((_, reader)) = *least;
            match self.readers[reader].advance()? {
                Some(order) => *least = Reverse((order, reader)),
                None => _ = PeekMut::pop(least),
            }
        }
        self.has_started = true;
        let Some(&Reverse((_, reader))) = self.heads.peek() else { return Ok(None) };
        let reader = &self.readers[reader];
        Ok(Entry::first_of(&reader.buffer[reader.entry.clone()]))
    }
}

impl RunReader {
    /// Moves to the next entry, and returns its key and tie as one number.
    #[inline]
    fn advance(&mut self) -> Result<Option<u128>> {
        loop {
            let start = self.entry.end;
            if let Some(entry) = Entry::first_of(&self.buffer[start..]) {
                self.entry = start..start + entry.stored_bytes();
                return Ok(Some(u128::from(entry.key) << 64 | u128::from(entry.tie)));
            }
            if self.unread.is_empty() {
                let is_whole = start == self.buffer.len();
                return if is_whole { Ok(None) } else { Err(damaged_work_file(&self.path)) };
            }
            self.refill()?;
        }
    }

    /// Keeps the incomplete entry at the end of the buffer, and reads on behind it.
    #[cold]
    fn refill(&mut self) -> Result<()> {
        let kept = self.buffer.len() - self.entry.end;
        self.buffer.copy_within(self.entry.end.., 0);
        let wanted = Entry::length(&self.buffer[..kept]).unwrap_or(0).max(self.read_bytes) - kept;
        let length = (self.unread.end - self.unread.start).min(wanted as u64);
        self.buffer.resize(kept + length as usize, 0);
        let mut read = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.read_exact(&mut self.buffer[kept..])
        };
        read().cannot("read", &self.path)?;
        self.unread.start += length;
        self.entry = 0..0;
        Ok(())
    }
}
