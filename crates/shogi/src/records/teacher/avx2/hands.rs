//! Decoding the pieces off the board, and checking that the position has the whole set of pieces.
//!
//! The pieces are not counted kind by kind. Each has four *weights*, and the set has four sums:
//!
//! | Sum | Weights | In the set |
//! |---|---|---|
//! | 0 | The piece's bits in the stream: 3 for a pawn, 7 for a bishop or rook, and 5 for another | 162 |
//! | 1 | Lance 1, knight 17 | 72 |
//! | 2 | Silver 1, gold 17 | 72 |
//! | 3 | Bishop 1, rook 17 | 36 |
//!
//! No other pieces give these sums. For example, sum 1 is also 72 with one knight fewer and 17 more
//! lances. But that adds 80 bits to sum 0, and leaving out all the pawns would save only 54.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::squares::{CODED_SQUARES, Stream, bits_at};
use crate::records::teacher::family::Family;
use crate::records::teacher::huffman::{CodeTables, HEAD_BITS, Location};
use crate::rules::Kind;
use crate::rules::avx2::{Board, by_kind};
use crate::rules::setup::Hand;

const STREAM_BITS: usize = 256;
/// For each sum, the weights by [`Kind::index`]. A promoted piece counts like an unpromoted one.
const WEIGHTS: [[u8; 16]; 4] = [
    [0, 3, 5, 5, 5, 7, 7, 5, 0, 3, 5, 5, 5, 7, 7, 0],
    [0, 0, 1, 17, 0, 0, 0, 0, 0, 0, 1, 17, 0, 0, 0, 0],
    [0, 0, 0, 0, 1, 0, 0, 17, 0, 0, 0, 0, 1, 0, 0, 0],
    [0, 0, 0, 0, 0, 1, 17, 0, 0, 0, 0, 0, 0, 1, 17, 0],
];
const SUMS_OF_SET: [u16; 4] = [162, 72, 72, 36];

/// The piece off the board that the next eight bits start with.
pub(super) struct HandTable {
    lengths: [u8; 256],
    /// The encoder writes the pieces in rising order of this number.
    orders: [u8; 256],
    /// What the piece adds: 1 to a byte of the two hands, then its four weights in 16 bits each.
    /// Bits that are no code add 1 to the last word instead.
    additions: [[u64; 4]; 256],
}

impl HandTable {
    pub fn new(family: Family) -> Self {
        let mut table = Self { lengths: [1; _], orders: [0; _], additions: [[0, 0, 0, 1]; _] };
        for (bits, decoded) in CodeTables::of(family).off_board.iter().enumerate() {
            let Some(decoded) = decoded else { continue };
            let kind = decoded.piece.kind();
            let is_in_play = decoded.location == Location::Hand;
            let hand = if is_in_play { decoded.piece.color().index() } else { 2 };
            let rank = Kind::BY_VALUE.iter().take_while(|&&other| other != kind).count();
            let weights = cast(WEIGHTS.map(|weights| u16::from(weights[kind.index()])));
            table.lengths[bits] = decoded.length;
            table.orders[bits] = (8 * hand + rank) as u8;
            table.additions[bits] = [0, 0, weights, 0];
            if is_in_play {
                table.additions[bits][hand] = 1 << (8 * kind.slot());
            }
        }
        table
    }

    /// The hands, and whether the stream has them in the encoder's order. `None` unless the position
    /// has exactly the pieces of the set, counting those that are out of play.
    #[target_feature(enable = "avx2,bmi2")]
    #[inline]
    pub fn decode(&self, stream: &Stream, board: &Board) -> Option<([Hand; 2], bool)> {
        let on_board = sums_of(board);
        let mut at = HEAD_BITS + CODED_SQUARES + usize::from(on_board as u16);
        let mut totals = _mm256_set_epi64x(0, on_board as i64, 0, 0);
        let mut is_in_order = true;
        let mut last_order = 0;
        while at < STREAM_BITS {
            let mut bits = bits_at(stream, at);
            // The last code that starts before `end` still lies within the bits that were loaded.
            let end = STREAM_BITS.min(at + 50);
            while at < end {
                let next = bits as usize % 256;
                totals = _mm256_add_epi16(totals, cast(self.additions[next]));
                is_in_order &= last_order <= self.orders[next];
                last_order = self.orders[next];
                at += usize::from(self.lengths[next]);
                bits = bits.wrapping_shr(self.lengths[next].into());
            }
        }
        // Sum 0 also shows that the last code ends with the stream.
        let [black, white, sums, wrong_codes]: [u64; 4] = cast(totals);
        let is_whole = (sums == cast::<_, u64>(SUMS_OF_SET)) & (wrong_codes == 0);
        is_whole.then_some(([black.to_le_bytes(), white.to_le_bytes()], is_in_order))
    }
}

/// The four sums of the pieces on the board, in 16 bits each.
#[target_feature(enable = "avx2")]
#[inline]
fn sums_of(board: &Board) -> u64 {
    let mut sums = _mm256_setzero_si256();
    for weights in WEIGHTS.iter().rev() {
        let [first, second, third] = board.0;
        let two = _mm256_add_epi8(by_kind(weights, first), by_kind(weights, second));
        let three = _mm256_add_epi8(two, by_kind(weights, third));
        let of_eight_bytes = _mm256_sad_epu8(three, _mm256_setzero_si256());
        sums = _mm256_or_si256(_mm256_slli_epi64::<16>(sums), of_eight_bytes);
    }
    cast::<_, [u64; 4]>(sums).iter().sum()
}
