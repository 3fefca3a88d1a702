//! The names by which users choose a game, its symmetries, a sampler and a labeller.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::name_of;

/// A game that kifuset plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GameName {
    /// 9x9
    Shogi,
    /// 5x6, with golds, silvers and pawns
    Gorogoro,
    /// Gorogoro with a knight and a lance in each hand
    GorogoroPlus,
    /// 5x5
    Minishogi,
    /// 6x6
    Judkins,
    /// 9x9, 13x13 or 19x19, by --size; records may have any size
    Go,
}

impl fmt::Display for GameName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&name_of(self))
    }
}

/// The copies of each position that a dataset gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Augment {
    /// Only the position itself
    None,
    /// Also shogi's half turn, with the colours swapped, or Go's three turns
    Rotate,
    /// Also the left-right mirror image
    Mirror,
    /// Every symmetry
    All,
}

#[doc(hidden)]
impl Augment {
    pub fn rotates(self) -> bool {
        match self {
            Self::Rotate | Self::All => true,
            Self::None | Self::Mirror => false,
        }
    }

    pub fn mirrors(self) -> bool {
        match self {
            Self::Mirror | Self::All => true,
            Self::None | Self::Rotate => false,
        }
    }
}

/// How the points of a Go board are named in output. Input may use either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coordinates {
    /// Two letters, counted from the top left, like pd
    #[default]
    Sgf,
    /// A letter and a number, counted from the bottom left, like Q16
    Gtp,
}

/// The symmetries that a user asks for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SymmetryChoice {
    /// Shogi's half turn, with the colours swapped, or each of Go's three turns
    Rotate,
    /// A quarter turn counter-clockwise (Go only)
    #[value(alias = "90")]
    Rot90,
    /// The half turn
    #[value(alias = "180")]
    Rot180,
    /// A quarter turn clockwise (Go only)
    #[value(alias = "270")]
    Rot270,
    /// Left to right
    Mirror,
    /// The half turn of the mirror image
    RotateMirror,
    /// Every symmetry but the identity
    All,
}

/// What a user is told who asks for a quarter turn of a shogi board.
pub const QUARTER_TURN_NOTE: &str = "note: a quarter turn of a shogi board is not shogi: pieces, \
    zones and the two-pawn rule all know which way is forward. `rotate` is the half turn, with the \
    colours swapped.";

/// How random positions are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Positions from random legal games
    Playout,
    /// Every legal position with equal probability
    Uniform,
    /// Every position that can arise from the start, with equal probability
    Reachable,
    /// Whole games by the built-in search, by --engine or by --model
    Selfplay,
}

/// Where the move and the eval of a row come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Label {
    /// The move played in the game, and its eval
    Record,
    /// The built-in alpha-beta search
    Search,
    /// No move and no eval; a game's result is kept
    None,
    /// The shortest mate by checks, within --plies
    Mate,
    /// The USI engine that --engine names
    Usi,
    /// The network that --model names
    Model,
}
