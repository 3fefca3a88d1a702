//! Zobrist keys. The hash of a position is the sum of the keys of its pieces.
//!
//! The keys are added, not combined by XOR, so that two equal pieces in a hand do not cancel out.

use kifuset_core::Color;

use super::variant_rules::MAX_SQUARES;
use super::{Kind, Piece, Setup};

/// The keys by square and [`Piece::code`]. The row after the last square is for pieces in hand.
pub(super) static KEYS: [[u64; 32]; MAX_SQUARES + 1] = {
    let mut keys = [[0; 32]; MAX_SQUARES + 1];
    let mut index = 0;
    while index < 32 * keys.len() {
        // Bit 0 of a hash is the side to move, so it is 0 in every key.
        keys[index / 32][index % 32] = mix_bits(index as u64 + 1) << 1;
        index += 1;
    }
    keys
};

/// Turns a counter into a number that looks random. The multipliers are those of SplitMix64.
const fn mix_bits(counter: u64) -> u64 {
    let mut bits = counter.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mut round = 0;
    while round < 3 {
        bits = (bits ^ (bits >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        round += 1;
    }
    bits ^ (bits >> 32)
}

/// The key of one piece in a hand.
#[inline]
pub(super) fn hand_key(color: Color, kind: Kind) -> u64 {
    KEYS[MAX_SQUARES][Piece::new(color, kind).code()]
}

impl Setup {
    /// The value that `Position::search_key` has for this position, in any variant.
    pub(crate) fn search_key(&self) -> u32 {
        let mut hash = 0_u64;
        for (cell, keys) in self.board.iter().zip(&KEYS) {
            if let Some(piece) = cell {
                hash = hash.wrapping_add(keys[piece.code()]);
            }
        }
        for color in Color::BOTH {
            for (kind, count) in self.hand(color) {
                hash = hash.wrapping_add(hand_key(color, kind).wrapping_mul(count.into()));
            }
        }
        (hash >> 32) as u32
    }
}
