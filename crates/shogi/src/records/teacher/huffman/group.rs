//! Decoding several positions side by side, with AVX2. `decode.rs` is the plain version.
//!
//! One table lookup decodes up to six squares. Each lookup needs the result of the one before it, so
//! the lookups of four rows are interleaved. Vector instructions then turn the squares into bitboards.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use bytemuck::{cast, pod_read_unaligned};
use kifuset_core::Color;

use super::codes::{CodeTables, HEAD_BITS, Location};
use crate::records::teacher::family::{Family, LAST_SQUARE};
use crate::rules::{Kind, Piece, Position, Shogi, Square, VariantData};

pub(crate) const GROUP_ROWS: usize = 4;
/// The squares that have a code. The kings have none.
const CODED_SQUARES: usize = 79;
const STREAM_BITS: usize = 256;
const LOOKUP_BITS: usize = 11;
/// One load of the stream gives at least 57 bits, which is enough for this many lookups.
const LOOKUPS_PER_LOAD: usize = 5;
/// The squares start at this index of their buffer, so that they can be loaded shifted by two.
const FIRST_CELL: usize = 2;

/// The squares whose whole codes are in the next [`LOOKUP_BITS`] bits.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Lookup {
    /// Up to six piece codes, the number of bits that they take, and the number of squares.
    bytes: [u8; 8],
}

impl Lookup {
    const MAX_SQUARES: usize = 6;
    const BITS: usize = 6;
    const SQUARES: usize = 7;
}

/// The piece in a hand or out of play that the next eight bits start with.
#[derive(Clone, Copy, Default)]
struct HeldPiece {
    /// 0 if the bits are no code.
    length: u8,
    /// Its index in the counts of the three hands: Black's, White's, and that out of play.
    counter: u8,
    /// The encoder writes the pieces in rising order of this number.
    order: u8,
}

struct GroupTables {
    board: [Lookup; 1 << LOOKUP_BITS],
    held: [HeldPiece; 256],
}

impl GroupTables {
    fn new(family: Family) -> Self {
        let codes = CodeTables::of(family);
        let lookup = |bits: usize| {
            let mut bytes = [0; 8];
            let mut at = 0;
            for square in 0..Lookup::MAX_SQUARES {
                let decoded = codes.on_board[(bits >> at) % 256];
                let end = at + decoded.map_or(1, |decoded| decoded.length);
                if usize::from(end) > LOOKUP_BITS {
                    break;
                }
                at = end;
                bytes[square] = decoded.map_or(0, |decoded| decoded.piece.code() as u8);
                bytes[Lookup::BITS] = at;
                bytes[Lookup::SQUARES] += 1;
            }
            Lookup { bytes }
        };
        let held = codes.off_board.map(|decoded| {
            let Some(decoded) = decoded else { return HeldPiece::default() };
            let kind = decoded.piece.kind();
            let is_in_play = decoded.location == Location::Hand;
            let hand = if is_in_play { decoded.piece.color() as u8 } else { 2 };
            let rank = Kind::BY_VALUE.iter().take_while(|&&other| other != kind).count() as u8;
            let counter = 8 * hand + kind.slot() as u8;
            HeldPiece { length: decoded.length, counter, order: 8 * hand + rank }
        });
        Self { board: std::array::from_fn(lookup), held }
    }
}

pub(crate) struct GroupDecoder {
    tables: &'static GroupTables,
    /// The bits of each row, with zeros behind them.
    streams: [[u8; 72]; GROUP_ROWS],
    /// The piece codes of each row's squares, file by file and without the kings.
    cells: [[u8; 136]; GROUP_ROWS],
}

impl GroupDecoder {
    pub fn new(family: Family) -> Self {
        static TABLES: [LazyLock<Box<GroupTables>>; 2] = [
            LazyLock::new(|| Box::new(GroupTables::new(Family::Apery))),
            LazyLock::new(|| Box::new(GroupTables::new(Family::YaneuraOu))),
        ];
        Self { tables: &TABLES[family as usize], streams: [[0; _]; _], cells: [[0; _]; _] }
    }

    /// Decodes the squares of up to [`GROUP_ROWS`] rows.
    #[inline(always)]
    pub fn start<'a>(&mut self, rows: impl Iterator<Item = &'a [u8; 32]>) {
        for (stream, row) in self.streams.iter_mut().zip(rows) {
            stream[..32].copy_from_slice(row);
        }
        let mut at = [HEAD_BITS; GROUP_ROWS];
        let mut next = [FIRST_CELL; GROUP_ROWS];
        // A row that is done goes on until all are, and writes only behind its last square.
        let end = FIRST_CELL + CODED_SQUARES;
        while next.iter().fold(false, |is_open, &next| is_open | (next < end)) {
            let mut bits: [u64; GROUP_ROWS] =
                std::array::from_fn(|row| bits_at(&self.streams[row], at[row]));
            next = next.map(|next| next.min(end));
            for _ in 0..LOOKUPS_PER_LOAD {
                for row in 0..GROUP_ROWS {
                    let found = &self.tables.board[bits[row] as usize % (1 << LOOKUP_BITS)].bytes;
                    // The `% 128` only removes the bounds check.
                    self.cells[row][next[row] % 128..][..8].copy_from_slice(found);
                    next[row] += usize::from(found[Lookup::SQUARES]);
                    at[row] += usize::from(found[Lookup::BITS]);
                    bits[row] = bits[row].wrapping_shr(found[Lookup::BITS].into());
                }
            }
        }
    }

    /// The position of a row, if it is playable and has the whole set of pieces. Also returns
    /// whether its hands are in the order in which the encoder writes them.
    ///
    /// The position has no key: see [`Position::without_key`].
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
    #[inline]
    pub fn position(&self, row: usize) -> Option<(Position<Shogi>, bool)> {
        let stream = &self.streams[row];
        let head = bits_at(stream, 0) as usize;
        let kings = [(head >> 1) & 0x7f, (head >> 8) & 0x7f];
        if (kings[0] == kings[1]) | (kings[0].max(kings[1]) > LAST_SQUARE) {
            return None;
        }
        let board = transposed(with_kings(&self.cells[row], kings));
        let code_bits = [
            bit_of_each::<7>(board),
            bit_of_each::<6>(board),
            bit_of_each::<5>(board),
            bit_of_each::<4>(board),
            bit_of_each::<3>(board),
        ];
        let by_slot = Position::<Shogi>::squares_by_slot(code_bits);

        // A code on the board has one bit for the square, and the rest for the piece.
        const PIECE_BITS: [u32; 8] = [0, 3, 5, 5, 5, 7, 7, 5];
        let mut at = HEAD_BITS + CODED_SQUARES;
        let mut on_board = 0;
        for slot in 1..8 {
            let count = by_slot[slot].count_ones();
            at += (PIECE_BITS[slot] * count) as usize;
            on_board |= u64::from(count) << (8 * slot);
        }
        let (hands, is_in_order) = self.hands(stream, at)?;
        let mut set = Shogi::RULES.set;
        set[0] = 0;
        // No count can reach 256, so no byte carries into the next.
        if on_board + hands.iter().sum::<u64>() != u64::from_le_bytes(set) {
            return None;
        }

        let cells: [u8; 96] = cast(board);
        let position = Position::without_key(
            std::array::from_fn(|square| Piece::from_trusted_code(cells[square])),
            code_bits,
            [hands[0].to_le_bytes(), hands[1].to_le_bytes()],
            kings.map(|index| Square::new(usize::from(ROW_MAJOR[index]))),
            Color::white_if(head & 1 == 1),
        );
        position.has_playable_board().then_some((position, is_in_order))
    }

    /// Decodes the stream from bit `at` to its end. Each hand has one byte for each slot.
    #[inline(always)]
    fn hands(&self, stream: &[u8; 72], mut at: usize) -> Option<([u64; 3], bool)> {
        let mut in_play = 0_u128;
        let mut out_of_play = 0_u64;
        let mut is_in_order = true;
        let mut last_order = 0;
        while at < STREAM_BITS {
            let mut bits = bits_at(stream, at);
            // The last code that starts before `end` still lies within the bits that were loaded.
            let end = STREAM_BITS.min(at + 48);
            while at < end {
                let piece = self.tables.held[bits as usize % 256];
                if piece.length == 0 {
                    return None;
                } else if piece.counter < 16 {
                    in_play += ONE_IN_BYTE[usize::from(piece.counter)];
                } else {
                    out_of_play += 1 << (8 * (piece.counter % 8));
                }
                is_in_order &= last_order <= piece.order;
                last_order = piece.order;
                at += usize::from(piece.length);
                bits = bits.wrapping_shr(piece.length.into());
            }
        }
        let hands = [in_play as u64, (in_play >> 64) as u64, out_of_play];
        (at == STREAM_BITS).then_some((hands, is_in_order))
    }
}

/// At least 57 bits of the stream, from bit number `at` on. Bits past its end mean nothing.
#[inline(always)]
fn bits_at(stream: &[u8; 72], at: usize) -> u64 {
    // The `% 64` only removes the bounds check.
    u64::from_le_bytes(pod_read_unaligned(&stream[at / 8 % 64..][..8])) >> (at % 8)
}

static ONE_IN_BYTE: [u128; 16] = {
    let mut numbers = [0; 16];
    let mut byte = 0;
    while byte < 16 {
        numbers[byte] = 1 << (8 * byte);
        byte += 1;
    }
    numbers
};

/// The row-major index of each square of the file-major order.
static ROW_MAJOR: [u8; 81] = {
    let mut indices = [0; 81];
    let mut index = 0;
    while index < 81 {
        indices[index] = (9 * (index % 9) + 8 - index / 9) as u8;
        index += 1;
    }
    indices
};

/// A piece code for each square, and 15 bytes of padding.
type Board = [__m256i; 3];

/// Moves the squares apart, and puts the kings between them.
#[target_feature(enable = "avx2")]
#[inline]
fn with_kings(cells: &[u8; 136], kings: [usize; 2]) -> Board {
    let indices: Board = cast(
        const {
            let mut indices = [0_u8; 96];
            let mut index = 0;
            while index < 96 {
                indices[index] = index as u8;
                index += 1;
            }
            indices
        },
    );
    let black = _mm256_set1_epi8(kings[0] as i8);
    let white = _mm256_set1_epi8(kings[1] as i8);
    let black_king = _mm256_set1_epi8(Piece::new(Color::Black, Kind::KING).code() as i8);
    let white_king = _mm256_set1_epi8(Piece::new(Color::White, Kind::KING).code() as i8);
    let mut board = indices;
    for (part, squares) in board.iter_mut().enumerate() {
        let shifted = |by: usize| pod_read_unaligned(&cells[FIRST_CELL + 32 * part - by..][..32]);
        let index = *squares;
        let after_black = _mm256_cmpgt_epi8(index, black);
        let after_white = _mm256_cmpgt_epi8(index, white);
        let after_one = _mm256_or_si256(after_black, after_white);
        let after_both = _mm256_and_si256(after_black, after_white);
        *squares = _mm256_blendv_epi8(shifted(0), shifted(1), after_one);
        *squares = _mm256_blendv_epi8(*squares, shifted(2), after_both);
        *squares = _mm256_blendv_epi8(*squares, black_king, _mm256_cmpeq_epi8(index, black));
        *squares = _mm256_blendv_epi8(*squares, white_king, _mm256_cmpeq_epi8(index, white));
    }
    board
}

/// Turns the file-major order into the row-major order. The padding becomes 0.
#[target_feature(enable = "avx2")]
#[inline]
fn transposed(board: Board) -> Board {
    // A shuffle stays within a half of a vector. So there are six sources: each vector as it is, and
    // with its halves swapped. For each result and source, this says which bytes to take.
    static PICKS: [[[u8; 32]; 6]; 3] = {
        let mut picks = [[[0x80; 32]; 6]; 3];
        let mut from = 0;
        while from < 81 {
            let to = ROW_MAJOR[from] as usize;
            let crosses_halves = (from / 16 + to / 16) % 2;
            picks[to / 32][2 * (from / 32) + crosses_halves][to % 32] = (from % 16) as u8;
            from += 1;
        }
        picks
    };
    let mut result = [_mm256_setzero_si256(); 3];
    for (part, &straight) in board.iter().enumerate() {
        let swapped = _mm256_permute2x128_si256::<1>(straight, straight);
        for (squares, picks) in result.iter_mut().zip(&PICKS) {
            let from_straight = _mm256_shuffle_epi8(straight, cast(picks[2 * part]));
            let from_swapped = _mm256_shuffle_epi8(swapped, cast(picks[2 * part + 1]));
            *squares = _mm256_or_si256(*squares, _mm256_or_si256(from_straight, from_swapped));
        }
    }
    result
}

/// The squares whose code has bit `7 - SHIFT` set.
#[target_feature(enable = "avx2")]
#[inline]
fn bit_of_each<const SHIFT: i32>(board: Board) -> u128 {
    let mut bits = 0;
    for (part, &squares) in board.iter().enumerate() {
        let top_bits = _mm256_movemask_epi8(_mm256_slli_epi16::<SHIFT>(squares)) as u32;
        bits |= u128::from(top_bits) << (32 * part);
    }
    bits
}
