//! The comments of lishogi's analysis. They are for Black, and about the position after the move.

use kifuset_core::MATE_EVAL;

use crate::records::engine_comment::{EngineComment, Score, ScoredPosition};

/// Finds `[%eval 0.35]`, in hundreds of centipawns, or `[%eval mate-3]`. PGN writes a mate as `#-3`.
pub(crate) fn parse_comment(text: &str) -> Option<EngineComment<'_>> {
    let is_command = |(at, _): (usize, _)| text[at..].strip_prefix("[%eval");
    let value = text.match_indices('[').find_map(is_command)?;
    // The depth of the search may follow a comma.
    let value = value.split([']', ',']).next()?.trim();
    let mut parsed = EngineComment::about(ScoredPosition::After);
    match value.strip_prefix("mate").or_else(|| value.strip_prefix('#')) {
        Some(moves) => parsed.set_score(moves, moves.parse().ok().and_then(score_of_mate)),
        None => parsed.set_score(value, score_of_pawns(value)),
    }
    Some(parsed)
}

/// A mate in 0 moves has no sign, so it does not say who wins.
fn score_of_mate(moves: i64) -> Option<Score> {
    (moves != 0).then_some(Score(moves.signum() * MATE_EVAL as i64))
}

fn score_of_pawns(text: &str) -> Option<Score> {
    let pawns = text.parse().ok().filter(|pawns: &f64| pawns.is_finite())?;
    Some(Score((100.0 * pawns).round() as i64).with_plain_mate())
}

pub(super) fn eval_comment(centipawns: i32) -> String {
    format!("[%eval {:.2}]", f64::from(centipawns) / 100.0)
}

pub(super) fn mate_comment(moves: i32) -> String {
    format!("[%eval mate{moves}]")
}
