//! [`DropReason`]: why a game or a position is left out.

use serde::{Deserialize, Serialize};

/// A filter's reason has the name of its flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DropReason {
    MinRating,
    MinRank,
    Length,
    Ending,
    Winner,
    Player,
    PlayerContains,
    Black,
    White,
    Date,
    NoHandicap,
    Komi,
    Reaches,
    UniqueGames,
    /// An earlier job of the dataset has read this very record.
    AddedBefore,
    /// The game repeats an earlier one, and belongs to a split of `--freeze`.
    Freeze,
    Ply,
    MovesOf,
    WinnerOnly,
    Fraction,
    NoCheck,
    Quiescent,
    HasEval,
    MaxEval,
    OnlyMates,
    Exclude,
    /// An earlier split has the position.
    Leak,
    Dedup,
}
