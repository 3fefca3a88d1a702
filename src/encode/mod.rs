//! Positions to planes, and moves to labels. Imports `error`, `game` and the rules.

mod canvas;
mod dlshogi;
mod expand;
mod pieces;
mod policy;
mod stones;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use expand::Expander;
pub(crate) use pieces::plane_numbers;

use crate::error::{Error, Result};
use crate::game::{Game, name_of};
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
    /// dlshogi's 62 + 57 planes, with attacks (shogi only)
    Dlshogi,
    /// python-dlshogi's 104 planes (shogi only)
    Pydlshogi,
    /// python-dlshogi2's 104 planes (shogi only)
    Pydlshogi2,
    /// AlphaGo Zero's 17 planes, with eight boards (Go only)
    Alphazero,
    /// Leela Zero's 18 planes, with eight boards (Go only)
    Leela,
}

impl Encoding {
    /// Another project's, which has only the mover's view.
    pub(crate) fn is_borrowed(self) -> bool {
        !matches!(self, Self::Pieces | Self::Minimal)
    }

    /// Its planes cannot be made from `position` alone.
    pub(crate) fn shows_history(self) -> bool {
        matches!(self, Self::Alphazero | Self::Leela)
    }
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
    /// The planes that show pieces on the board.
    fn piece_planes(&self) -> Vec<usize>;
    fn policy_size(&self) -> usize;

    /// Only such a position may be painted.
    fn can_show(&self, _position: &G::Packed) -> bool {
        true
    }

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

    /// The position with the history that its stored planes show.
    fn recall(position: Self::Packed, _planes: StoredPlanes) -> Result<Self::Packed, String> {
        Ok(position)
    }
}

/// A row of planes in an encoding that shows history.
pub(crate) struct StoredPlanes<'a> {
    pub encoding: Encoding,
    /// One bit a square, or else one byte.
    pub is_bits: bool,
    pub bytes: &'a [u8],
}

impl<V: Variant> Encodable for V {
    fn encoder(encoding: Encoding, view: View) -> Result<Box<dyn Encoder<V>>> {
        match encoding.is_borrowed() {
            _ if encoding.shows_history() => Err(Error::usage(format!(
                "the {} encoding is for Go, not {}",
                name_of(&encoding),
                V::RULES.name
            ))),
            false => {
                Ok(Box::new(pieces::Pieces::new(V::RULES, view, encoding == Encoding::Minimal)))
            }
            true if V::SQUARES == 81 => Ok(Box::new(dlshogi::Dlshogi::new(encoding))),
            true => Err(Error::usage(format!(
                "the {} encoding is for shogi, not {}",
                name_of(&encoding),
                V::RULES.name
            ))),
        }
    }
}
