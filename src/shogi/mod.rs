//! The rules of shogi and four small variants, from one generic bitboard implementation.
//!
//! ```
//! use kifuset::shogi::{Gorogoro, Position};
//!
//! let mut position = Position::<Gorogoro>::start();
//! assert_eq!(position.legal_moves().len(), 16);
//! position.play("3d3c".parse()?)?;
//! assert_eq!(position.to_string(), "sgkgs/5/1pPp1/1P1P1/5/SGKGS w P 1");
//! # Ok::<(), kifuset::Error>(())
//! ```

// Imports only `error` and `game`.

mod as_game;
mod bitboard;
mod diagram;
mod endgame;
mod generate;
mod legality;
mod movegen;
mod moves;
mod packed;
mod packer;
mod piece;

mod position;
mod properties;
mod sampling;
mod search;
mod setup;
mod sfen;
mod square;
mod symmetry;
mod tables;
#[cfg(test)]
mod tests;
mod twins;
mod usi;
mod variant;

pub use moves::Move;
pub use position::Position;
pub use variant::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Shogi, Variant};

pub(crate) use bitboard::Bits;
pub(crate) use diagram::draw;
pub(crate) use moves::Origin;
pub(crate) use packed::Packed;
pub(crate) use packer::Packer;
pub(crate) use piece::{Kind, Piece};
pub(crate) use sampling::{Candidates, Verdict};
pub(crate) use setup::Setup;
pub(crate) use sfen::Sfen;
pub(crate) use square::Square;
pub(crate) use symmetry::Flip;
pub(crate) use variant::{Geometry, Rules};
