//! How positions become arrays: the encoding, the view and the storage.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A way to turn a position into planes or features.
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
    /// dlshogi's 62 + 119 planes, with its entering-king features (shogi only)
    DlshogiNyugyoku,
    /// NNUE's HalfKP: feature indices, in place of planes (shogi and its variants)
    Halfkp,
    /// NNUE's HalfKA_hm2: the same with the kings, mirrored (shogi and its variants)
    HalfkaHm,
}

#[doc(hidden)]
impl Encoding {
    /// The encodings of other projects have no absolute view.
    pub fn is_mover_view_only(self) -> bool {
        match self {
            Self::Pieces | Self::Minimal => false,
            Self::Dlshogi
            | Self::DlshogiNyugyoku
            | Self::Pydlshogi
            | Self::Pydlshogi2
            | Self::Halfkp
            | Self::HalfkaHm
            | Self::Alphazero
            | Self::Leela => true,
        }
    }

    /// Whether row 0 of a plane is the bottom of the board, whoever is to move.
    pub fn is_upside_down(self) -> bool {
        self == Self::Leela
    }

    /// Whether the planes show earlier boards, so that `position` alone cannot make them.
    pub fn shows_history(self) -> bool {
        match self {
            Self::Alphazero | Self::Leela => true,
            Self::Pieces
            | Self::Minimal
            | Self::Dlshogi
            | Self::DlshogiNyugyoku
            | Self::Pydlshogi
            | Self::Pydlshogi2
            | Self::Halfkp
            | Self::HalfkaHm => false,
        }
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

/// How planes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Storage {
    /// One byte a square
    Dense,
    /// One bit a square; numpy.unpackbits restores the planes
    Bits,
    /// No planes; the loader makes them from the packed position
    Compact,
}

#[doc(hidden)]
impl Storage {
    pub const ALL: [Self; 3] = [Self::Dense, Self::Bits, Self::Compact];

    /// `None` if no planes are stored.
    pub fn plane_form(self) -> Option<PlaneForm> {
        match self {
            Self::Dense => Some(PlaneForm::Bytes),
            Self::Bits => Some(PlaneForm::Bits),
            Self::Compact => None,
        }
    }
}

/// How much room a square takes in a row of planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaneForm {
    Bytes,
    /// In the order of `numpy.packbits`.
    Bits,
}
