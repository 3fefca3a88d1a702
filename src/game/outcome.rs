//! The two sides, and how a game between them ends.

use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};

/// A side. In shogi Black is sente, plays upward and has the upper-case letters of SFEN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Color {
    /// Moves first in an even game.
    Black,
    /// Moves second in an even game.
    White,
}

impl Color {
    pub(crate) const BOTH: [Self; 2] = [Self::Black, Self::White];

    pub(crate) const fn index(self) -> usize {
        self as usize
    }

    pub(crate) const fn white_if(white: bool) -> Self {
        if white { Self::White } else { Self::Black }
    }

    pub(crate) fn swapped_if(self, swap: bool) -> Self {
        Self::white_if((self == Self::White) != swap)
    }

    /// The name in JSON.
    pub(crate) fn key(self) -> &'static str {
        ["black", "white"][self.index()]
    }
}

impl Not for Color {
    type Output = Self;

    fn not(self) -> Self {
        self.swapped_if(true)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["Black", "White"][self.index()])
    }
}

/// A known result. An unknown one is `None`, never a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Black,
    White,
    Draw,
}

impl Outcome {
    pub fn win_for(color: Color) -> Self {
        [Self::Black, Self::White][color.index()]
    }

    pub fn winner(self) -> Option<Color> {
        match self {
            Self::Black => Some(Color::Black),
            Self::White => Some(Color::White),
            Self::Draw => None,
        }
    }

    /// The `value` label of a position with `mover` to move.
    pub fn value(outcome: Option<Self>, mover: Color) -> f32 {
        match outcome.map(Self::winner) {
            None => f32::NAN,
            Some(None) => 0.0,
            Some(Some(winner)) if winner == mover => 1.0,
            Some(Some(_)) => -1.0,
        }
    }
}

/// Why a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    #[value(aliases = ["resign", "toryo"])]
    Resignation,
    #[value(aliases = ["checkmate", "tsumi"])]
    Mate,
    #[value(alias = "kachi")]
    Declaration,
    #[value(alias = "sennichite")]
    Repetition,
    #[value(alias = "jishogi")]
    Impasse,
    Agreement,
    /// The points were counted.
    #[value(alias = "points")]
    Score,
    MoveLimit,
    #[value(aliases = ["time-up", "time_up"])]
    Time,
    Foul,
    PerpetualCheck,
    Disconnection,
    Forfeit,
    /// There is a winner, but the record does not say why.
    Unstated,
    Suspended,
    NoMate,
    Unfinished,
}

impl Reason {
    /// Whether the result says something about the game's positions.
    pub fn is_decided_by_play(self) -> bool {
        use Reason::*;
        matches!(
            self,
            Resignation | Mate | Declaration | Repetition | Impasse | Agreement | Score | MoveLimit
        )
    }
}
