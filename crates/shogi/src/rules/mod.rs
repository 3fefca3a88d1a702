//! The rules of shogi and four small variants, in one generic bitboard implementation.
//! This module imports no other module of this crate.
//!
//! Start at [`Position`]. Its state is in `position.rs`, and later files add methods to it.
//!
//! Three files import each other, because their types refer to each other: a [`Position`] and a
//! [`Square`] are generic over a [`Variant`], and each variant keeps its start position.

// Plain data, which does not have a variant as a type parameter.
pub(crate) mod bitboard;
mod diagram;
mod piece;
pub(crate) mod setup;
mod sfen;
mod symmetry;
pub(crate) mod tables;
pub(crate) mod variant_rules;
mod zobrist;

// The basic types of one variant.
mod fen;
pub(crate) mod file_major;
mod moves;
mod position;
mod square;
mod variant;

// The rules themselves.
mod attacks;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
mod declaration;
mod history;
pub(crate) mod legality;
pub(crate) mod movegen;
mod play;
pub(crate) mod playable;
mod properties;

// Positions as bytes.
pub(crate) mod packed;
mod packer;
pub(crate) mod symmetric_hash;

// The five variants.
mod lookup;
mod variants;

#[cfg(test)]
pub(crate) mod tests;

pub use moves::Move;
pub use position::Position;
pub use variant::Variant;
pub use variants::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Shogi};

pub(crate) use bitboard::Bits;
pub(crate) use diagram::draw;
pub(crate) use fen::Notation;
pub(crate) use history::{GameHistory, REPETITIONS};
pub(crate) use moves::Origin;
pub(crate) use packed::Packed;
pub(crate) use packer::Packer;
pub(crate) use piece::{Kind, MovePattern, Piece};
pub(crate) use setup::Setup;
pub(crate) use sfen::Sfen;
pub(crate) use square::Square;
pub(crate) use symmetry::Flip;
pub(crate) use variant::VariantData;
pub(crate) use variant_rules::Rules;
pub(crate) use variants::with_variant;
