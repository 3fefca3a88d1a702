//! What the summary counts of a shogi record.

use kifuset_core::text::locate;
use kifuset_core::{Omission, OmissionKind, RawRecord, RecordStats};

use super::engine_comment::{ScoreUse, score_use};
use super::record::{GivenLabels, ShogiRecord};
use crate::rules::Variant;

pub(super) fn stats<V: Variant>(record: &ShogiRecord<V>, raw: &RawRecord) -> RecordStats {
    let line = &record.main;
    let has_result = line.ending.is_some_and(|ending| ending.outcome.is_some())
        || record.given_labels.of_rows().iter().any(|labels| !labels.value.is_nan());
    let mut stats = RecordStats {
        lacks_result: !has_result,
        omissions: line.omissions.clone(),
        ..RecordStats::default()
    };
    for variation in &record.variations {
        stats.omissions.extend_from_slice(&variation.line.omissions);
    }
    stats.moves_with_eval = match &record.given_labels {
        GivenLabels::OfStart(labels) => u64::from(!labels.eval.is_nan()),
        GivenLabels::Scores(scores) => scores.len() as u64,
        GivenLabels::Rows(rows) => {
            stats.has_soft_policy = true;
            rows.labels().iter().filter(|labels| !labels.eval.is_nan()).count() as u64
        }
        GivenLabels::Visits(_) => {
            stats.has_soft_policy = true;
            count_scored_moves(record, raw, &mut stats.omissions)
        }
        GivenLabels::None => count_scored_moves(record, raw, &mut stats.omissions),
    };
    stats
}

/// Counts the moves that have a score in a comment, and notes the scores that cannot be read.
fn count_scored_moves<V: Variant>(
    record: &ShogiRecord<V>,
    raw: &RawRecord,
    omissions: &mut Vec<Omission>,
) -> u64 {
    let mut scored_moves = 0;
    let mut last_scored_move = 0;
    let mut unknown: Option<Omission> = None;
    for comment in &record.main.comments {
        match score_use(comment) {
            ScoreUse::Used => {
                scored_moves += u64::from(comment.moves_before != last_scored_move);
                last_scored_move = comment.moves_before;
            }
            ScoreUse::NotUnderstood => {
                let kind = OmissionKind::UnknownScore;
                let first = || Omission { kind, count: 0, span: locate(&comment.text, raw.text()) };
                unknown.get_or_insert_with(first).count += 1;
            }
            ScoreUse::None => {}
        }
    }
    omissions.extend(unknown);
    // A score after the ending belongs to no move.
    scored_moves - u64::from(last_scored_move > record.main.moves.len())
}
