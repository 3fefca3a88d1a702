//! Who won a game, and why it ended.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::Color;

/// A known result. An unknown result is `None`, and never a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Black has won.
    Black,
    /// White has won.
    White,
    /// Neither side has won.
    Draw,
}

// These are public only because kifuset is split into crates.
#[doc(hidden)]
impl Outcome {
    #[inline]
    pub fn win_for(color: Color) -> Self {
        match color {
            Color::Black => Self::Black,
            Color::White => Self::White,
        }
    }

    #[inline]
    pub fn winner(self) -> Option<Color> {
        match self {
            Self::Black => Some(Color::Black),
            Self::White => Some(Color::White),
            Self::Draw => None,
        }
    }

    /// The inverse of [`Outcome::value`]. A mean of several results is no result.
    pub fn of_value(value: f32, mover: Color) -> Option<Self> {
        let outcomes = [Self::Black, Self::White, Self::Draw];
        outcomes.into_iter().find(|&outcome| Self::value(Some(outcome), mover) == value)
    }

    /// The `value` label of a position in which `mover` is to move.
    #[inline]
    pub fn value(outcome: Option<Self>, mover: Color) -> f32 {
        match outcome.map(Self::winner) {
            None => f32::NAN,
            Some(None) => 0.0,
            Some(Some(winner)) if winner == mover => 1.0,
            Some(Some(_)) => -1.0,
        }
    }
}

/// Why a game ended. The aliases are other words that `--ending` accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[serde(alias = "resign", alias = "toryo")]
    Resignation,
    #[serde(alias = "checkmate", alias = "tsumi")]
    Mate,
    #[serde(alias = "kachi")]
    Declaration,
    #[serde(alias = "sennichite")]
    Repetition,
    #[serde(alias = "jishogi")]
    Impasse,
    /// A king reached the square on which the other king starts.
    #[serde(alias = "try")]
    TryRule,
    Agreement,
    /// The points were counted.
    #[serde(alias = "points")]
    Score,
    MoveLimit,
    #[serde(alias = "time-up", alias = "time_up")]
    Time,
    Foul,
    PerpetualCheck,
    Disconnection,
    Forfeit,
    /// There is a result, but the record does not say why.
    Unstated,
    Suspended,
    NoMate,
    Unfinished,
}

impl Reason {
    /// Whether the play decided the game. Only then does the result describe its positions.
    pub fn is_decided_by_play(self) -> bool {
        use Reason::*;
        matches!(
            self,
            Resignation
                | Mate
                | Declaration
                | Repetition
                | Impasse
                | TryRule
                | Agreement
                | Score
                | MoveLimit
        )
    }
}
