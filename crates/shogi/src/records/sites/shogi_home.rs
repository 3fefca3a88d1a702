//! ShogiHome, which writes each fact of a search in a comment of its own.

use crate::records::engine_comment::{EngineComment, Score, ScoredPosition, split_word};

/// Parses what follows the `*` or `#` in `*評価値=80`, `*詰み=先手勝ち` or `*読み筋=▲７六歩`.
pub(crate) fn parse_comment(body: &str, position: ScoredPosition) -> Option<EngineComment<'_>> {
    let mut parsed = EngineComment::about(position);
    let value = || Some(body.split_once('=')?.1.trim_ascii_start());
    match split_word(body).0.split('=').next()? {
        "評価値" | "詰み" => {
            let (score, _) = split_word(value()?);
            parsed.set_score(score, Score::parse(score));
        }
        "読み筋" => parsed.pv = value(),
        _ => return None,
    }
    Some(parsed)
}
