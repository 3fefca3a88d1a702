//! The names by which users choose a game, its symmetries and a way to sample it.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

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
}

/// The word that stands for `value` on the command line.
pub(crate) fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|word| word.get_name().to_owned()).unwrap_or_default()
}
