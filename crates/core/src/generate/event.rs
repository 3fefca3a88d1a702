//! What samplers and labellers report besides their rows.

use serde::{Deserialize, Serialize};

/// Something that happened while rows were made. The summary counts these under `notes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A position was passed over, because the search could not decide whether it is reachable.
    Undecided,
    EngineRestarted,
    /// The engine gave no label for a position.
    EngineFailed,
}
