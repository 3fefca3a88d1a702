//! A hash that a position shares with its symmetric copies.
//!
//! The pieces' keys are made so that a symmetry of the board only reorders the bits of their sum.

use twox_hash::XxHash3_64;

use super::tables::{KEYS, MAX_SQUARES};
use super::{Packed, Variant};
use kifuset_core::{Color, PackedPosition};

const fn mirrored(hash: u64) -> u64 {
    hash.rotate_left(32)
}

const fn rotated(hash: u64) -> u64 {
    hash.swap_bytes()
}

const fn piece_keys(files: usize, squares: usize) -> [[u64; 32]; MAX_SQUARES] {
    let (mut keys, mut index) = ([[0; _]; _], 0);
    while index < 32 * squares {
        let (square, code) = (index / 32, index % 32);
        let (across, last) = (square + files - 1 - 2 * (square % files), squares - 1);
        keys[square][code] = KEYS[square][code]
            ^ mirrored(KEYS[across][code])
            ^ rotated(KEYS[last - square][code ^ 16] ^ mirrored(KEYS[last - across][code ^ 16]));
        index += 1;
    }
    keys
}

impl<V: Variant> Packed<V> {
    /// See `PackedPosition::symmetric_hash`.
    #[inline]
    pub(crate) fn hash_of_copies(&self) -> u64 {
        let (keys, mut board) = (&const { piece_keys(V::FILES, V::SQUARES) }, 0);
        let hands =
            self.visit(|square, code| board ^= keys[square.index()][usize::from(code) % 32]);
        let [black, white] = hands.map(u64::from_le_bytes);
        let [board, mover, opponent] = std::hint::select_unpredictable(
            self.turn() == Color::White,
            [rotated(board), white, black],
            [board, black, white],
        );
        XxHash3_64::oneshot(
            [board.min(mirrored(board)), mover, opponent].map(u64::to_le_bytes).as_flattened(),
        )
    }
}
