//! The values of `--dedup`, `--keep`, `--quiescent` and `--extra`.

use clap::ValueEnum;
use kifuset_core::LabelColumn;
use serde::{Deserialize, Serialize};

/// What becomes of a position that occurs more than once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dedup {
    /// Keep its earliest row
    First,
    /// Keep its earliest row, with mean labels, a count, and all its moves as the soft policy
    Merge,
}

/// Which copy of a repeated game stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Keep {
    /// The one that comes first in the inputs
    First,
    /// The one that says most: a result, names, ranks, a date, times, evals and comments
    Richest,
}

/// How the rows are made quiet, as NNUE trainers want them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Quiescent {
    /// Remove the positions in check, and those whose move captures or promotes
    Drop,
    /// Move each position to the end of its line of captures
    Leaf,
}

/// An optional array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Extra {
    /// Whether the move captures, promotes, drops, checks, evades, interposes or mates
    Flags,
    /// The labels of all legal moves, as bits
    Legal,
    /// A distribution over moves, from HCPE3's visit counts; added by itself for such an input
    Soft,
    /// The seconds that the move took
    Time,
    /// The ratings of the side to move and of its opponent
    Rating,
    /// Their dan or kyu ranks
    Rank,
    /// The move that led to the position
    LastMove,
    /// In Go: the komi that the side to move receives
    Komi,
    /// In Go: the points by which the side to move wins
    Score,
    /// In Go: who owns each point at the end
    Ownership,
}

impl Extra {
    /// The label column of an array that cannot be made from the position.
    pub(crate) fn column(self) -> Option<LabelColumn> {
        match self {
            Self::Flags | Self::Legal | Self::Soft | Self::Ownership => None,
            Self::Time => Some(LabelColumn::Time),
            Self::Rating => Some(LabelColumn::Rating),
            Self::Rank => Some(LabelColumn::Rank),
            Self::LastMove => Some(LabelColumn::LastMove),
            Self::Komi => Some(LabelColumn::Komi),
            Self::Score => Some(LabelColumn::Score),
        }
    }

    pub(crate) fn is_for_go(self) -> bool {
        matches!(self, Self::Komi | Self::Score | Self::Ownership)
    }
}
