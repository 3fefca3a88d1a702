//! What samplers and labellers report besides their rows.

use serde::{Deserialize, Serialize};

/// Something that happened while rows were made. The summary counts these under `notes`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// A position was passed over, because the search could not decide whether it is reachable.
    Undecided,
    EngineRestarted,
    /// The engine gave a move for a position, but no score or only a bound.
    NoExactScore,
    EngineFailed(Box<EngineFailure>),
    /// With `--ignore-moves`: a row has lost its illegal move.
    IgnoredMove,
    /// With `--quiescent leaf`: a row has another position, and has lost its move.
    MovedToLeaf,
    /// Such a row has the other side to move, so its score and its result have changed sign.
    SignsChanged,
}

/// A position that an engine gave no label for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineFailure {
    pub position: String,
    pub cause: String,
}

impl Event {
    pub const NO_EXACT_SCORE: &str = "engine-no-exact-score";
    pub const ENGINE_FAILED: &str = "engine-failed";

    /// The key in the summary's `notes`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Undecided => "undecided",
            Self::EngineRestarted => "engine-restarted",
            Self::NoExactScore => Self::NO_EXACT_SCORE,
            Self::IgnoredMove => "ignored-move",
            Self::MovedToLeaf => "moved-to-leaf",
            Self::SignsChanged => "signs-changed",
            Self::EngineFailed(_) => Self::ENGINE_FAILED,
        }
    }

    pub fn failure(&self) -> Option<&EngineFailure> {
        if let Self::EngineFailed(failure) = self { Some(failure) } else { None }
    }
}
