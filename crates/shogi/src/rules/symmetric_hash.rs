//! A hash that a position shares with its symmetric copies.
//!
//! The hash of a board is the XOR of its pieces' keys. The keys are made so that a symmetry of the
//! board only reorders the bits of that hash. So one pass over the board gives the hashes of all
//! four copies.

use std::hint::select_unpredictable;

use kifuset_core::{Color, PackedPosition, xxh3_of_three_words};

use super::setup::Hand;
use super::variant_rules::MAX_SQUARES;
use super::zobrist::KEYS;
use super::{Packed, Variant};

/// Converts the hash of a board to the hash of its mirror image.
const fn mirrored(hash: u64) -> u64 {
    hash.rotate_left(32)
}

/// Converts the hash of a board to the hash of the rotated board, with the colours swapped.
const fn rotated(hash: u64) -> u64 {
    hash.swap_bytes()
}

/// The keys by square and piece code. Each combines the Zobrist keys of the piece's four copies.
/// The key of an empty square is 0.
const fn symmetric_keys(files: usize, squares: usize) -> [[u64; 32]; MAX_SQUARES] {
    let last = squares - 1;
    let mut keys = [[0; _]; _];
    let mut index = 0;
    while index < 32 * squares {
        let square = index / 32;
        let code = index % 32;
        let mirror_square = square + files - 1 - 2 * (square % files);
        // Bit 4 of a code is the colour.
        let swapped_code = code ^ 16;
        let upright_pair = KEYS[square][code] ^ mirrored(KEYS[mirror_square][code]);
        let rotated_pair =
            KEYS[last - square][swapped_code] ^ mirrored(KEYS[last - mirror_square][swapped_code]);
        keys[square][code] = if code == 0 { 0 } else { upright_pair ^ rotated(rotated_pair) };
        index += 1;
    }
    keys
}

#[inline(always)]
pub(crate) fn keys<V: Variant>() -> &'static [[u64; 32]; MAX_SQUARES] {
    &const { symmetric_keys(V::FILES, V::SQUARES) }
}

impl<V: Variant> Packed<V> {
    #[inline(always)]
    pub(super) fn hash_of_symmetric_copies(&self) -> u64 {
        let mut board = 0;
        // `% 32` only removes a bounds check.
        let hands =
            self.visit(|square, code| board ^= keys::<V>()[square.index()][usize::from(code) % 32]);
        hash_of_chosen_copy(board, hands, self.turn())
    }
}

/// Hashes one chosen copy: the one with Black to move that has the smaller board hash.
#[inline(always)]
pub(crate) fn hash_of_chosen_copy(board: u64, hands: [Hand; 2], turn: Color) -> u64 {
    let [black, white] = hands.map(u64::from_le_bytes);
    // The processor cannot predict the side to move, so this avoids a branch.
    let [board, mover, opponent] = select_unpredictable(
        turn == Color::White,
        [rotated(board), white, black],
        [board, black, white],
    );
    xxh3_of_three_words([board.min(mirrored(board)), mover, opponent])
}
