//! Decoding the squares of several rows side by side.
//!
//! One table lookup decodes up to six squares. Each lookup needs the result of the one before it, so
//! the lookups of four rows are interleaved.

use bytemuck::pod_read_unaligned;

use crate::records::teacher::family::Family;
use crate::records::teacher::huffman::{CodeTables, HEAD_BITS};

pub(super) const GROUP_ROWS: usize = 4;
/// The squares that have a code. The kings have none.
pub(super) const CODED_SQUARES: usize = 79;
/// The squares start at this index of [`Cells`], so that they can be loaded shifted by two.
const FIRST_CELL: usize = 2;
const LOOKUP_BITS: usize = 11;
/// One load of the stream gives at least 57 bits, which is enough for this many lookups.
const LOOKUPS_PER_LOAD: usize = 5;

/// The bits of a position, followed by zeros.
pub(super) type Stream = [u8; 72];
/// The piece code of each square but the kings'. What follows the last square means nothing.
type Cells = [u8; 136];

/// For the next [`LOOKUP_BITS`] bits: the codes of the squares that lie wholly within them, the
/// number of bits that these take, and their number.
#[repr(align(8))]
pub(super) struct SquareTable([[u8; 8]; 1 << LOOKUP_BITS]);

impl SquareTable {
    const MAX_SQUARES: usize = 6;
    const BITS: usize = 6;
    const SQUARES: usize = 7;

    pub fn new(family: Family) -> Self {
        let codes = CodeTables::of(family);
        Self(std::array::from_fn(|bits| {
            let mut found = [0; 8];
            for square in 0..Self::MAX_SQUARES {
                let decoded = codes.on_board[(bits >> found[Self::BITS]) % 256];
                let end = found[Self::BITS] + decoded.map_or(1, |decoded| decoded.length);
                if usize::from(end) > LOOKUP_BITS {
                    break;
                }
                found[square] = decoded.map_or(0, |decoded| decoded.piece.code() as u8);
                found[Self::BITS] = end;
                found[Self::SQUARES] += 1;
            }
            found
        }))
    }
}

pub(super) struct GroupDecoder {
    streams: [Stream; GROUP_ROWS],
    cells: [Cells; GROUP_ROWS],
}

impl Default for GroupDecoder {
    fn default() -> Self {
        Self { streams: [[0; _]; _], cells: [[0; _]; _] }
    }
}

impl GroupDecoder {
    /// Decodes the squares of up to [`GROUP_ROWS`] rows.
    #[target_feature(enable = "bmi2,lzcnt")]
    #[inline]
    pub fn decode<'a>(&mut self, table: &SquareTable, rows: impl Iterator<Item = &'a [u8; 32]>) {
        for (stream, row) in self.streams.iter_mut().zip(rows) {
            stream[..32].copy_from_slice(row);
        }
        self.decode_streams(table);
    }

    /// This is a function of its own, so that its variables have all the registers.
    #[target_feature(enable = "bmi2,lzcnt")]
    #[inline(never)]
    fn decode_streams(&mut self, table: &SquareTable) {
        let mut at = [HEAD_BITS; GROUP_ROWS];
        let mut next = [FIRST_CELL; GROUP_ROWS];
        // A row that is done goes on until all are, and writes only after its last square.
        let end = FIRST_CELL + CODED_SQUARES;
        while next.iter().fold(false, |is_open, &next| is_open | (next < end)) {
            // The lookups use 55 bits at most. The top bit marks how far they have shifted.
            let mut bits = [0; GROUP_ROWS];
            for row in 0..GROUP_ROWS {
                bits[row] = bits_at(&self.streams[row], at[row]) | 1 << 63;
                next[row] = next[row].min(end);
            }
            for _ in 0..LOOKUPS_PER_LOAD {
                for row in 0..GROUP_ROWS {
                    let found = &table.0[bits[row] as usize % (1 << LOOKUP_BITS)];
                    // The `% 128` only removes the bounds check.
                    self.cells[row][next[row] % 128..][..8].copy_from_slice(found);
                    next[row] += usize::from(found[SquareTable::SQUARES]);
                    bits[row] = bits[row].wrapping_shr(found[SquareTable::BITS].into());
                }
            }
            for row in 0..GROUP_ROWS {
                at[row] += bits[row].leading_zeros() as usize;
            }
        }
    }

    #[inline(always)]
    pub fn stream(&self, row: usize) -> &Stream {
        &self.streams[row % GROUP_ROWS]
    }

    #[inline(always)]
    pub fn cells(&self, row: usize) -> &[u8; 98] {
        &self.cells[row % GROUP_ROWS].as_chunks().0[0]
    }
}

/// At least 57 bits of the stream, from bit number `at` on. Bits past its end mean nothing.
#[inline(always)]
pub(super) fn bits_at(stream: &Stream, at: usize) -> u64 {
    // The `% 64` only removes the bounds check.
    u64::from_le_bytes(pod_read_unaligned(&stream[at / 8 % 64..][..8])) >> (at % 8)
}
