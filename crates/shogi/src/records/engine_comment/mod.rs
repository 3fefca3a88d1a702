//! The comments in which engines leave a score and a principal variation (PV).
//! Imports `rules`, the record model, and the move notations of `csa` and `japanese`.
//!
//! | Writer | Comment, after the character that starts every comment |
//! |---|---|
//! | Floodgate | `* 42 -5354FU +2858HI` |
//! | ShogiGUI and similar programs | `*対局 ... 評価値 88 読み筋 ▲７六歩(77)`, or `*解析 ... 候補1 ...` |
//! | ShogiHome | `*評価値=80`, `*読み筋=▲７六歩`, `*詰み=先手勝ち`; with `#` for `*` in an analysis |
//!
//! 評価値 means "score", 読み筋 "principal variation", 詰み "mate" and 候補 "candidate move".
//! 対局 marks a search during the game, and 解析 or 検討 a later analysis.

mod flip;
mod parse;
mod pv;
mod score;

pub(super) use flip::flipped;
pub(super) use parse::{EngineComment, ScoredPosition, scores};
pub(super) use pv::read_pv;
pub(super) use score::Score;
