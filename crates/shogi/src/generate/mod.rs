//! Making new positions and labels: the samplers, the built-in search and USI engines.
//! This module imports `rules`.

mod analysis;
mod conflicts;
mod labellers;
mod live_game;
mod options;
pub(crate) mod sampling;
mod search;
mod usi;

pub(crate) use analysis::{search_line, solve_mate};
pub(crate) use options::{labeller, resolve_defaults, sampler};
pub(crate) use search::Quiescence;

/// A move that scores this many centipawns less gets 1/e of the weight, in an engine's soft policy
/// and at `--temperature 1`.
const SOFTMAX_CENTIPAWNS: f32 = 200.0;
