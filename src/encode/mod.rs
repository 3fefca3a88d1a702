//! Positions to planes, and moves to labels. Imports `error`, `game` and the rules.

mod canvas;
mod pieces;
mod policy;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use pieces::plane_numbers;

use crate::error::Result;
use crate::game::Game;
use crate::shogi::Variant;

/// A way to turn a position into planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Encoding {
    /// Pieces by side, hands and the turn
    Pieces,
    /// Unpromoted pieces on the board, and nothing else
    Minimal,
}

/// Which way up the planes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum View {
    /// Black plays upward
    Absolute,
    /// The side to move plays upward and takes Black's planes
    Mover,
}

/// An encoding of one game in one view.
pub(crate) trait Encoder<G: Game>: Send + Sync {
    fn plane_names(&self) -> Vec<String>;
    /// How many planes, from the first, show pieces on the board.
    fn board_planes(&self) -> usize;
    fn policy_size(&self) -> usize;

    /// Sets the ones of a zeroed row, one byte a square.
    fn paint_dense(&self, position: &G::Packed, row: &mut [u8]);
    /// The same with one bit a square, in the order of `numpy.packbits`.
    fn paint_bits(&self, position: &G::Packed, row: &mut [u8]);

    /// -1 if `move_code` is 0.
    fn label(&self, position: &G::Packed, move_code: u16) -> i16;
}

/// A game that has encodings.
pub(crate) trait Encodable: Game {
    fn encoder(encoding: Encoding, view: View) -> Result<Box<dyn Encoder<Self>>>;
}

impl<V: Variant> Encodable for V {
    fn encoder(encoding: Encoding, view: View) -> Result<Box<dyn Encoder<V>>> {
        Ok(Box::new(pieces::Pieces::new(V::RULES, view, encoding == Encoding::Minimal)))
    }
}
