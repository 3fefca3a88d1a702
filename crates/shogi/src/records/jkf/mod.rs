//! JKF, the JSON kifu format.

mod read;
mod scan;
mod write;

use serde::{Deserialize, Serialize};

pub(super) use read::read;
pub(crate) use scan::{is_jkf, split};
pub(super) use write::write;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    x: u8,
    y: u8,
}

#[derive(Serialize, Deserialize)]
struct MoveFields {
    color: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Place>,
    to: Option<Place>,
    /// The piece before the move.
    piece: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    same: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    promote: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relative: Option<String>,
}

/// The letters of `relative`.
const PLACES: [char; 3] = ['L', 'C', 'R'];
const MOTIONS: [char; 3] = ['U', 'M', 'D'];
const DROP: char = 'H';
