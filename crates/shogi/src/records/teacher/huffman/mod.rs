//! A shogi position in 256 bits, as Apery's HCP and YaneuraOu's PackedSfen store it.
//! Imports `rules` and `teacher::family`.
//!
//! The bits form a stream that starts at the lowest bit of the first byte. It holds, in this order:
//!
//! 1. the side to move, in 1 bit;
//! 2. the squares of Black's king and of White's, in 7 bits each;
//! 3. a Huffman code for each of the other squares;
//! 4. a code for each piece in a hand, and for each piece that is out of play, as in a handicap
//!    game.

mod codes;
mod decode;
mod encode;
mod follow;

#[cfg(target_arch = "x86_64")]
pub(super) use codes::{CodeTables, HEAD_BITS, Location};
pub(super) use decode::decode;
pub(super) use encode::encode;
pub(super) use follow::HuffmanGame;
