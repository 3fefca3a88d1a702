//! The rules of shogi and four small variants, from one generic bitboard implementation.
//! Imports no other module of this crate.

pub(crate) mod bitboard;
pub(crate) mod diagram;
pub(crate) mod endgame;
pub(crate) mod legality;
pub(crate) mod movegen;
pub(crate) mod moves;
pub(crate) mod packed;
pub(crate) mod packer;
pub(crate) mod piece;
pub(crate) mod position;
pub(crate) mod properties;
pub(crate) mod setup;
pub(crate) mod sfen;
pub(crate) mod square;
pub(crate) mod symmetric_hash;
pub(crate) mod symmetry;
pub(crate) mod tables;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod variant;

pub use moves::Move;
pub use position::Position;
pub use variant::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Shogi, Variant};

pub(crate) use bitboard::Bits;
pub(crate) use diagram::draw;
pub(crate) use moves::Origin;
pub(crate) use packed::Packed;
pub(crate) use packer::Packer;
pub(crate) use piece::{Kind, Piece};
pub(crate) use setup::Setup;
pub(crate) use sfen::Sfen;
pub(crate) use square::Square;
pub(crate) use symmetry::Flip;
pub(crate) use variant::{Geometry, Rules, with_variant};
