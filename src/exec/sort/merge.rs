//! [`Merge`]: sorting one range of keys that is too large for memory.
//!
//! That happens when one position occurs millions of times, or when a job is very large for its
//! budget. The range is sorted piece by piece into a file that has no name, and the pieces are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use kifuset_core::{IoContext, Result};

use super::buffer::MIN_READ_BYTES;
use super::entry::Entry;
use super::run::Run;
use super::window::Window;
use crate::dataset::{WorkDir, damaged_work_file};

const MAX_READ_BYTES: usize = 64 << 10;
/// A window's offsets have 32 bits.
const MAX_PIECE_BYTES: usize = 1 << 30;

pub(super) struct Merge {
    work: WorkDir,
    range: usize,
    piece_bytes: usize,
    file: File,
    pieces: Vec<Piece>,
    /// For each piece that has an entry: that entry's key and tie, and the piece's index.
    heads: BinaryHeap<Reverse<((u64, u64), usize)>>,
    has_started: bool,
}

struct Piece {
    /// The bytes of the file that have yet to be read.
    unread: Range<u64>,
    buffer: Vec<u8>,
    /// Where the current entry lies in `buffer`.
    entry: Range<usize>,
}

impl Merge {
    pub fn new(work: &WorkDir, range: usize, memory: usize) -> Result<Self> {
        Ok(Self {
            work: work.clone(),
            range,
            // The rest of the memory is for sorting the piece.
            piece_bytes: (memory / 4 * 3).clamp(1, MAX_PIECE_BYTES),
            file: tempfile::tempfile_in(work.path()).cannot("write to", work.path())?,
            pieces: Vec::new(),
            heads: BinaryHeap::new(),
            has_started: false,
        })
    }

    /// Adds these bytes of a run's entries. `window` holds the piece that is being filled.
    pub fn add(&mut self, run: &Run, mut bytes: Range<u32>, window: &mut Window) -> Result<()> {
        while !bytes.is_empty() {
            // One entry may be longer than a piece, so the read is never empty.
            let room = self.piece_bytes.saturating_sub(window.entries.len()).max(MIN_READ_BYTES);
            let end = bytes.end.min(bytes.start.saturating_add(room as u32));
            run.read_bytes(&self.work, bytes.start..end, &mut window.entries)?;
            bytes.start = end;
            if window.entries.len() >= self.piece_bytes {
                self.write_piece(window)?;
            }
        }
        Ok(())
    }

    /// Sorts and writes the whole entries of `window`. The start of a further entry stays there.
    fn write_piece(&mut self, window: &mut Window) -> Result<()> {
        window.sort(self.range..self.range + 1);
        let mut length = 0;
        let mut out = BufWriter::with_capacity(MAX_READ_BYTES, &self.file);
        for entry in window.stored_entries() {
            out.write_all(entry).cannot("write to", self.work.path())?;
            length += entry.len();
        }
        out.flush().cannot("write to", self.work.path())?;
        let start = self.pieces.last().map_or(0, |piece| piece.unread.end);
        let unread = start..start + length as u64;
        self.pieces.push(Piece { unread, buffer: Vec::new(), entry: 0..0 });

        let rest = window.entries.bytes()[length..].to_vec();
        window.clear();
        window.entries.room(rest.len())?.copy_from_slice(&rest);
        window.entries.set_len(rest.len());
        Ok(())
    }

    /// Writes the last piece, and leaves `window` empty.
    pub fn start(&mut self, window: &mut Window) -> Result<()> {
        self.write_piece(window)?;
        if window.entries.len() > 0 {
            return Err(damaged_work_file(self.work.path()));
        }
        let read_bytes = self.read_bytes();
        for (index, piece) in self.pieces.iter_mut().enumerate() {
            let head = piece.advance(&self.file, read_bytes).cannot("read", self.work.path())?;
            self.heads.extend(head.map(|head| Reverse((head, index))));
        }
        Ok(())
    }

    /// The window keeps its memory, so the pieces share only a third as much.
    fn read_bytes(&self) -> usize {
        (self.piece_bytes / 3 / self.pieces.len()).clamp(MIN_READ_BYTES, MAX_READ_BYTES)
    }

    /// Moves to the next entry. Returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        let read_bytes = self.read_bytes();
        if self.has_started
            && let Some(mut least) = self.heads.peek_mut()
        {
            let Reverse((_, index)) = *least;
            let head = self.pieces[index].advance(&self.file, read_bytes);
            match head.cannot("read", self.work.path())? {
                Some(head) => *least = Reverse((head, index)),
                None => _ = PeekMut::pop(least),
            }
        }
        self.has_started = true;
        Ok(!self.heads.is_empty())
    }

    pub fn current(&self) -> Option<Entry<'_>> {
        let &Reverse((_, index)) = self.heads.peek()?;
        let piece = &self.pieces[index];
        Entry::first_of(&piece.buffer[piece.entry.clone()])
    }
}

impl Piece {
    /// Moves to the next entry, and returns its key and tie.
    #[inline]
    fn advance(&mut self, mut file: &File, read_bytes: usize) -> io::Result<Option<(u64, u64)>> {
        loop {
            let start = self.entry.end;
            if let Some(entry) = Entry::first_of(&self.buffer[start..]) {
                self.entry = start..start + entry.stored_bytes();
                return Ok(Some((entry.key, entry.tie)));
            }
            if self.unread.is_empty() {
                return Ok(None);
            }
            // The start of the next entry stays in the buffer, and more bytes are appended to it.
            self.buffer.drain(..start);
            self.entry = 0..0;
            let kept = self.buffer.len();
            let length = (self.unread.end - self.unread.start).min(read_bytes as u64);
            self.buffer.resize(kept + length as usize, 0);
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.read_exact(&mut self.buffer[kept..])?;
            self.unread.start += length;
        }
    }
}
