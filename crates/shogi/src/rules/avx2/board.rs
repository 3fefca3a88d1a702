//! [`Board`]: the piece codes of the 81 squares in three vectors, file by file.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_mut, cast_ref, pod_read_unaligned};
use kifuset_core::Color;

use crate::rules::{Kind, Piece};

/// The bit of a piece code that is set for White.
pub(super) const WHITE: u8 = 16;

/// One byte for each square, and 15 bytes of padding.
pub(super) type Vectors = [__m256i; 3];

/// The row-major index of each square.
pub(crate) static ROW_MAJOR: [u8; 81] = {
    let mut indices = [0; 81];
    let mut index = 0;
    while index < 81 {
        indices[index] = (9 * (index % 9) + 8 - index / 9) as u8;
        index += 1;
    }
    indices
};

/// Each byte holds its own index.
const INDICES: [u8; 96] = {
    let mut indices = [0; 96];
    let mut index = 0;
    while index < 96 {
        indices[index] = index as u8;
        index += 1;
    }
    indices
};

/// A shuffle stays within a half of a vector. So the row-major order has six sources: each vector as
/// it is, and with its halves swapped. For each result and source, this says which bytes to take.
static ROW_MAJOR_PICKS: [[[u8; 32]; 6]; 3] = {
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

/// The padding is 0.
#[derive(Clone)]
pub(crate) struct Board(pub Vectors);

impl Board {
    pub fn empty() -> Self {
        Self(cast([0_u8; 96]))
    }

    /// `cells` has two bytes that mean nothing, and then the codes of all squares but the kings'.
    /// This moves them apart, and puts the kings between them.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn around_kings(cells: &[u8; 98], kings: [usize; 2]) -> Self {
        let black = _mm256_set1_epi8(kings[0] as i8);
        let white = _mm256_set1_epi8(kings[1] as i8);
        let black_king = _mm256_set1_epi8(Piece::new(Color::Black, Kind::KING).code() as i8);
        let white_king = _mm256_set1_epi8(Piece::new(Color::White, Kind::KING).code() as i8);
        let mut board: Vectors = cast(INDICES);
        for (part, squares) in board.iter_mut().enumerate() {
            let shifted = |by: usize| pod_read_unaligned(&cells[2 + 32 * part - by..][..32]);
            let index = *squares;
            let after_black = _mm256_cmpgt_epi8(index, black);
            let after_white = _mm256_cmpgt_epi8(index, white);
            let after_one = _mm256_or_si256(after_black, after_white);
            let after_both = _mm256_and_si256(after_black, after_white);
            *squares = _mm256_blendv_epi8(shifted(0), shifted(1), after_one);
            *squares = _mm256_blendv_epi8(*squares, shifted(2), after_both);
            *squares = _mm256_blendv_epi8(*squares, black_king, _mm256_cmpeq_epi8(index, black));
            *squares = _mm256_blendv_epi8(*squares, white_king, _mm256_cmpeq_epi8(index, white));
            *squares = _mm256_and_si256(*squares, _mm256_cmpgt_epi8(_mm256_set1_epi8(81), index));
        }
        Self(board)
    }

    #[inline(always)]
    pub fn code_on(&self, square: usize) -> u8 {
        cast_ref::<_, [u8; 96]>(&self.0)[square]
    }

    #[inline(always)]
    pub fn set_code(&mut self, square: usize, code: u8) {
        cast_mut::<_, [u8; 96]>(&mut self.0)[square] = code;
    }

    /// Whether a piece with this code stands on a file. Files are counted from 0.
    #[inline(always)]
    pub fn file_has(&self, file: usize, code: u8) -> bool {
        let squares = &cast_ref::<_, [u8; 96]>(&self.0)[9 * file..][..9];
        squares.iter().fold(false, |found, &other| found | (other == code))
    }

    /// The codes in row-major order, and the bitboard of the occupied squares in that order.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn row_major(&self) -> ([u8; 96], u128) {
        let mut result = [_mm256_setzero_si256(); 3];
        for (part, &straight) in self.0.iter().enumerate() {
            let swapped = _mm256_permute2x128_si256::<1>(straight, straight);
            for (squares, picks) in result.iter_mut().zip(&ROW_MAJOR_PICKS) {
                let from_straight = _mm256_shuffle_epi8(straight, cast(picks[2 * part]));
                let from_swapped = _mm256_shuffle_epi8(swapped, cast(picks[2 * part + 1]));
                *squares = _mm256_or_si256(*squares, _mm256_or_si256(from_straight, from_swapped));
            }
        }
        (cast(result), squares_without(result, 0))
    }
}

/// The bitboard of the bytes that equal `value`.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn squares_with(vectors: Vectors, value: u8) -> u128 {
    let mut bits = 0;
    for (part, &squares) in vectors.iter().enumerate() {
        let equal = _mm256_cmpeq_epi8(squares, _mm256_set1_epi8(value as i8));
        bits |= u128::from(_mm256_movemask_epi8(equal) as u32) << (32 * part);
    }
    bits
}

#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn squares_without(vectors: Vectors, value: u8) -> u128 {
    squares_with(vectors, value) ^ (u128::MAX >> 32)
}

/// Replaces each code with the entry of its kind, whatever its colour.
#[target_feature(enable = "avx2")]
#[inline]
pub(crate) fn by_kind(table: &[u8; 16], codes: __m256i) -> __m256i {
    // The shuffle reads the low four bits of each code, and the colour is bit 4.
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(*table)), codes)
}
