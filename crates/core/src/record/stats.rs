//! What a good record gives and what it loses, for the summary of a command.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The labels that one record has, and the parts of it that were not used.
#[derive(Default)]
pub struct RecordStats {
    /// Whether the record names no winner and no draw.
    pub lacks_result: bool,
    pub moves_with_eval: u64,
    pub has_soft_policy: bool,
    pub omissions: Vec<Omission>,
}

/// Parts of a good record that could have given a label, but were not used.
#[derive(Clone, Debug)]
pub struct Omission {
    pub kind: OmissionKind,
    pub count: u64,
    /// The first of these parts. See [`ParseError::span`](super::ParseError::span).
    pub span: Range<usize>,
}

impl Omission {
    pub fn one(kind: OmissionKind, span: Range<usize>) -> Self {
        Self { kind, count: 1, span }
    }
}

/// The causes by which omissions are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OmissionKind {
    UnknownEnding,
    UnknownScore,
    UnknownMargin,
    NoTerritory,
    UnreliableResult,
    ResultAgainstBoard,
    BadVisits,
    LateVisits,
    OtherBookMoves,
    EpdOperations,
}

impl OmissionKind {
    /// What was left out, as a warning says it before the count.
    pub fn description(self) -> &'static str {
        match self {
            Self::UnknownEnding => "ending words that were not understood",
            Self::UnknownScore => "score-like comments that were not understood",
            Self::UnknownMargin => "scores left out because the margin cannot be that of a count",
            Self::NoTerritory => "games without ownership, because they lack a final TB and TW",
            Self::UnreliableResult => {
                "results left out because pychess named the loser before April 2020"
            }
            Self::ResultAgainstBoard => "results replaced because the board shows a mate",
            Self::BadVisits => "visit counts left out because they name an illegal move",
            Self::LateVisits => {
                "games whose visit counts were left out, because the job had begun without a \
                 soft policy (--extra soft keeps them)"
            }
            Self::OtherBookMoves => "book moves left out because only a position's first counts",
            Self::EpdOperations => "EPD lines whose operations, such as bm, were left out",
        }
    }
}
