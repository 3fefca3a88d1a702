//! The comments in which engines leave a score and a principal variation (PV).
//! Imports `rules`, the record model, and the move notations of `csa` and `japanese`.
//!
//! The form that each program writes is in `sites`.

mod flip;
mod parse;
mod pv;
mod score;
mod score_use;

pub(super) use flip::flipped;
pub(super) use parse::{EngineComment, ScoredPosition, scores, split_word};
pub(super) use pv::read_pv;
pub(super) use score::Score;
pub(super) use score_use::{ScoreUse, score_use};
