//! The binary formats of "teacher data", which is what shogi engines call their training data:
//! dlshogi's HCPE and HCPE3, and YaneuraOu's PackedSfenValue (PSV) and `.pack`.
//! Imports `rules`, the record model, and the `Score` of `engine_comment`.
//!
//! `layout` lists the fields of each format, `huffman` packs a position, and `family` packs a move.
//! `read` and `write` work on one record, and `codec` on a block of rows.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod codec;
mod family;
mod huffman;
mod layout;
mod pack;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use codec::ShogiCodec;
pub(super) use layout::split;
pub(super) use pack::write_pack;
pub use read::is_psv;
pub(super) use read::read;
pub(super) use write::{write, write_game};
