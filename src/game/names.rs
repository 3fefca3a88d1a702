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
}

impl fmt::Display for GameName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&name_of(self))
    }
}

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
        match size {
            Some(_) => Err(Error::usage(format!("{name} has only one size"))),
            None => Ok(Self { name, size }),
        }
    }

    /// From a manifest's ranks and files.
    pub fn of_board(name: GameName, _board: [usize; 2]) -> Result<Self> {
        Self::new(name, None)
    }

    /// What `--game` and `--size` settle between them. `None` if the records must tell.
    pub fn chosen(name: Option<GameName>, size: Option<u8>) -> Result<Option<Self>> {
        name.map(|name| Self::new(name, size)).transpose()
    }
}

impl From<GameName> for Edition {
    fn from(name: GameName) -> Self {
        Self { name, size: None }
    }
}

/// The copies of each position that a dataset gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Augment {
    /// Only the position itself
    None,
    /// Also the half turn, with the colours swapped
    Rotate,
    /// Also the left-right mirror image
    Mirror,
    /// Every symmetry
    All,
}

/// The symmetries that a user asks for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum SymmetryChoice {
    /// The half turn, with the colours swapped
    #[value(alias = "rot180")]
    Rotate,
    /// Left to right
    Mirror,
    /// The half turn of the mirror image
    RotateMirror,
    /// Each of the others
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
