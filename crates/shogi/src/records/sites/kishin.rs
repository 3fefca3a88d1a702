//! Kishin Analytics, which analyses a KIF record.

use super::shogi_gui;
use crate::records::engine_comment::{EngineComment, ScoredPosition};

/// Parses what follows the `*` in `* Engine NAME Version V 候補1 ... 評価値 41 読み筋 △８四歩(83)`.
pub(crate) fn parse_comment(body: &str) -> Option<EngineComment<'_>> {
    let facts = body.strip_prefix("Engine ")?;
    let mut parsed = shogi_gui::parse_facts(facts, ScoredPosition::After);
    if let Some((score, _)) = &mut parsed.score {
        *score = score.with_plain_mate();
    }
    Some(parsed)
}
