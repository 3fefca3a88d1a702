//! Writing planes as the bytes of a row.
//!
//! The planes after those of the board are all zeros or all ones. Each is a *flag*: one bit of a word.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use crate::encode::dlshogi::attacks::SIDE_PLANES;
use crate::encode::dlshogi::layout::DlshogiLayout;
use crate::rules::Piece;

const BOARD_PLANES: usize = 2 * SIDE_PLANES;
const ROW_BYTES: usize = (119 * 81_usize).div_ceil(8);
/// The flags are written as this many vectors, from [`FIRST_FLAG_BYTE`] on. The byte before that has
/// the first two squares of the first flag.
const FLAG_VECTORS: usize = 19;
const FIRST_FLAG_BYTE: usize = (BOARD_PLANES * 81).div_ceil(8);
/// A vector has squares of at most this many planes.
const PLANES_PER_VECTOR: usize = 5;
const CHECK_FLAG: u32 = 56;

pub(super) struct FlagTables {
    /// By piece code: the flag of its first plane in hand, and those of all its planes.
    of_hand: [[u64; 2]; 32],
    /// By vector, and by which of its planes are filled.
    vectors: [[__m256i; 1 << PLANES_PER_VECTOR]; FLAG_VECTORS],
}

impl FlagTables {
    pub fn new(layout: &DlshogiLayout) -> Self {
        let mut of_hand = [[0; _]; _];
        for piece in (0..32).filter_map(Piece::from_code).filter(|piece| piece.kind().can_be_held())
        {
            let planes = layout.hand_planes[piece.color().index()][piece.kind().slot()];
            let first = 1 << (usize::from(planes.first) - BOARD_PLANES);
            of_hand[piece.code()] = [first, (first << planes.count) - first];
        }
        let choices_of = |vector| std::array::from_fn(|filled| flag_vector(vector, filled));
        Self { of_hand, vectors: std::array::from_fn(choices_of) }
    }

    /// `held` has the code of each piece in hand. The planes of the board must have been written.
    #[inline(always)]
    pub fn write(&self, held: &[u8], in_check: bool, row: &mut [u8]) {
        let mut flags = u64::from(in_check) << CHECK_FLAG;
        for &code in held {
            // The carry sets the next free flag of the kind, if it has one.
            let [first, all] = self.of_hand[usize::from(code % 32)];
            flags |= ((flags & all) + first) & all;
        }
        let row = &mut row[..ROW_BYTES];
        row[FIRST_FLAG_BYTE - 1] |= 0b11 * (flags % 2) as u8;
        for (vector, choices) in self.vectors.iter().enumerate() {
            let chosen = &choices[(flags >> first_flag_of(vector)) as usize % choices.len()];
            row[flag_vector_start(vector)..][..32].copy_from_slice(bytemuck::bytes_of(chosen));
        }
    }
}

/// Where a vector of flags starts in the row. The last one overlaps the one before it.
const fn flag_vector_start(vector: usize) -> usize {
    if vector + 1 < FLAG_VECTORS { FIRST_FLAG_BYTE + 32 * vector } else { ROW_BYTES - 32 }
}

const fn first_flag_of(vector: usize) -> usize {
    8 * flag_vector_start(vector) / 81 - BOARD_PLANES
}

/// The bytes of one vector of flags. `filled` has a bit for each of its planes.
fn flag_vector(vector: usize, filled: usize) -> __m256i {
    let mut bytes = [0_u8; 32];
    for bit in 0..256 {
        let flag = (8 * flag_vector_start(vector) + bit) / 81 - BOARD_PLANES;
        bytes[bit / 8] |= (((filled >> (flag - first_flag_of(vector))) % 2) << (7 - bit % 8)) as u8;
    }
    cast(bytes)
}

/// Writes the planes of the board, two at a time. `words` starts with an empty plane.
#[target_feature(enable = "avx2")]
#[inline]
pub(super) fn write_board(words: &[u64], row: &mut [u8]) {
    // Each word, after the bits that the word before it leaves, is moved to the top of six bytes.
    // A plane's ten bytes are five of each word. The eleventh is its last bits.
    const PICKS: [u8; 16] = [5, 4, 3, 2, 1, 13, 12, 11, 10, 9, 8, 128, 128, 128, 128, 128];
    let row = &mut row[..ROW_BYTES];
    let mut write_pair = |plane: usize| {
        let [first, second] = [plane as i64 % 8, plane as i64 % 8 + 1];
        let load = |at: usize| pod_read_unaligned(bytemuck::cast_slice(&words[at..at + 4]));
        let own = _mm256_sllv_epi64(
            load(2 * plane + 2),
            _mm256_setr_epi64x(8 - first, 7 - first, 8 - second, 7 - second),
        );
        let before = _mm256_sllv_epi64(
            load(2 * plane + 1),
            _mm256_setr_epi64x(48 - first, 48 - first, 48 - second, 48 - second),
        );
        let bytes: [[u8; 16]; 2] =
            cast(_mm256_shuffle_epi8(_mm256_or_si256(own, before), cast([PICKS; 2])));
        row[81 * plane / 8..][..16].copy_from_slice(&bytes[0]);
        row[81 * (plane + 1) / 8..][..16].copy_from_slice(&bytes[1]);
    };
    // The shifts repeat after eight planes, so they are constants in this loop.
    for group in 0..BOARD_PLANES.div_ceil(8) {
        for pair in 0..4 {
            if 8 * group + 2 * pair < BOARD_PLANES {
                write_pair(8 * group + 2 * pair);
            }
        }
    }
}
