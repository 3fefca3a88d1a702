//! ShogiGUI, and the programs that write the same comments.

use crate::records::engine_comment::{EngineComment, Score, ScoredPosition, split_word};

/// Parses what follows the `*` in `*対局 ... 評価値 88 読み筋 ▲７六歩(77)`.
pub(crate) fn parse_comment(body: &str) -> Option<EngineComment<'_>> {
    let position = match split_word(body).0.split('=').next()? {
        // A search during the game.
        "対局" => ScoredPosition::Before,
        // A later analysis.
        "解析" | "検討" => ScoredPosition::After,
        _ => return None,
    };
    Some(parse_facts(body, position))
}

/// Finds the score (評価値), the principal variation (読み筋) and the candidate's rank (候補).
pub(super) fn parse_facts(text: &str, position: ScoredPosition) -> EngineComment<'_> {
    let text_after = |key: &str| text.split_once(key).map(|(_, rest)| rest.trim_ascii_start());
    let mut parsed = EngineComment::about(position);
    parsed.pv = text_after("読み筋");
    parsed.is_best_move = text_after("候補").is_none_or(|rank| split_word(rank).0 == "1");
    if let Some((score, _)) = text_after("評価値").map(split_word) {
        parsed.set_score(score, Score::parse(score));
    }
    parsed
}

/// After an illegal move, this word of a USI line says that the move was a foul.
pub(crate) const FOUL_WORD: &str = "win";
