//! The names by which users choose a game, its symmetries and a way to sample it.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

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

/// The boards that a dataset of Go can have. The last is the usual one.
pub(crate) const GO_SIZES: [u8; 3] = [9, 13, 19];

/// A game on a board of one size, which is what a dataset holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edition {
    pub name: GameName,
    /// Only for a game that has several.
    pub size: Option<u8>,
}

impl Edition {
    /// Without a size, the game's usual one.
    pub fn new(name: GameName, size: Option<u8>) -> Result<Self> {
        match (name, size) {
            (GameName::Go, Some(side)) if !GO_SIZES.contains(&side) => {
                Err(Error::usage(format!("a dataset of Go has --size 9, 13 or 19, not {side}")))
            }
            (GameName::Go, Some(_)) => Ok(Self { name, size }),
            (_, Some(_)) => Err(Error::usage(format!("{name} has only one size"))),
            (_, None) => Ok(name.into()),
        }
    }

    /// From a manifest's ranks and files.
    pub fn of_board(name: GameName, [ranks, _]: [usize; 2]) -> Result<Self> {
        let size = Self::from(name).size.map(|_| u8::try_from(ranks).unwrap_or(u8::MAX));
        Self::new(name, size).map_err(Error::data)
    }

    /// What `--game` and `--size` settle between them. `None` if the records must tell.
    pub fn chosen(name: Option<GameName>, size: Option<u8>) -> Result<Option<Self>> {
        match (name, size) {
            (None | Some(GameName::Go), None) => Ok(None),
            _ => Self::new(name.unwrap_or(GameName::Go), size).map(Some),
        }
    }
}

impl From<GameName> for Edition {
    fn from(name: GameName) -> Self {
        Self { name, size: GO_SIZES.last().copied().filter(|_| name == GameName::Go) }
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

/// The symmetries that a user asks for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum SymmetryChoice {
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
    /// Whole games by the built-in search, or by --engine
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
}

/// The word that stands for `value` on the command line.
pub(crate) fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|word| word.get_name().to_owned()).unwrap_or_default()
}
