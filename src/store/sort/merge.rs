//! The records of many runs in one order, read a little at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use super::{INDEX_BYTES, Record, Run};
use crate::error::{IoContext, Result};
use crate::store::{Work, lost};

pub(super) const MIN_READ_BYTES: usize = 4 << 10;
const MAX_READ_BYTES: usize = 64 << 10;

pub(crate) struct Merge {
    cursors: Vec<Cursor>,
    /// The key and tie of each cursor's record, and the cursor.
    heads: BinaryHeap<Reverse<(u128, usize)>>,
    has_started: bool,
}

/// It holds no file open, as there can be more runs than a process may have files.
struct Cursor {
    path: PathBuf,
    unread: Range<u64>,
    read_bytes: usize,
    buffer: Vec<u8>,
    /// The current record.
    record: Range<usize>,
}

impl Merge {
    /// `memory` is shared among the runs.
    pub fn new(work: &Work, runs: &[Run], ranges: Range<usize>, memory: usize) -> Result<Self> {
        let read_bytes = (memory / runs.len().max(1)).clamp(MIN_READ_BYTES, MAX_READ_BYTES);
        let (mut cursors, mut heads) = (Vec::new(), BinaryHeap::new());
        for run in runs {
            let index = run.index(work, ranges.clone())?;
            let offset = |range: usize| INDEX_BYTES as u64 + u64::from(index[range][0]);
            let (path, unread) = (work.file(&run.name), offset(0)..offset(ranges.len()));
            let mut cursor = Cursor { path, unread, read_bytes, buffer: Vec::new(), record: 0..0 };
            if let Some(place) = cursor.advance()? {
                heads.push(Reverse((place, cursors.len())));
                cursors.push(cursor);
            }
        }
        Ok(Self { cursors, heads, has_started: false })
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        if std::mem::replace(&mut self.has_started, true)
            && let Some(mut least) = self.heads.peek_mut()
        {
            match self.cursors[least.0.1].advance()? {
                Some(place) => least.0.0 = place,
                None => _ = PeekMut::pop(least),
            }
        }
        let cursor = self.heads.peek().map(|least| &self.cursors[least.0.1]);
        Ok(cursor.and_then(|cursor| Record::first_of(&cursor.buffer[cursor.record.clone()])))
    }
}

impl Cursor {
    /// The next record's place in the order.
    #[inline]
    fn advance(&mut self) -> Result<Option<u128>> {
        loop {
            let start = self.record.end;
            if let Some(record) = Record::first_of(&self.buffer[start..]) {
                self.record = start..start + record.stored_bytes();
                return Ok(Some(u128::from(record.key) << 64 | u128::from(record.tie)));
            }
            if self.unread.is_empty() {
                return if start == self.buffer.len() { Ok(None) } else { Err(lost(&self.path)) };
            }
            self.refill()?;
        }
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        let kept = self.buffer.len() - self.record.end;
        self.buffer.copy_within(self.record.end.., 0);
        let wanted = Record::length(&self.buffer[..kept]).unwrap_or(0).max(self.read_bytes) - kept;
        let length = (self.unread.end - self.unread.start).min(wanted as u64);
        self.buffer.resize(kept + length as usize, 0);
        let mut read = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.read_exact(&mut self.buffer[kept..])
        };
        read().cannot("read", &self.path)?;
        (self.unread.start, self.record) = (self.unread.start + length, 0..0);
        Ok(())
    }
}
