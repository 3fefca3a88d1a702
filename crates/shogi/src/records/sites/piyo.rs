//! Piyo Shogi and K-Shogi, two programs that write the same comments.

use crate::records::engine_comment::{EngineComment, Score, ScoredPosition};

/// Parses what follows the `#` in `#指し手[28]△８四歩 ▲６八銀`.
pub(crate) fn parse_comment(body: &str) -> Option<EngineComment<'_>> {
    let (keyword, rest) = body.split_once('[')?;
    let mut parsed = EngineComment::about(ScoredPosition::After);
    match keyword {
        // "The move played", and "the state of the game".
        "指し手" | "形勢" => {}
        // "The recommended move", which was not played.
        "推奨手" => parsed.is_best_move = false,
        _ => return None,
    }
    let (score, pv) = rest.split_once(']')?;
    let score = score.trim();
    parsed.set_score(score, Score::parse(score).map(Score::with_plain_mate));
    parsed.pv = Some(pv);
    Some(parsed)
}

/// The rating in the text between the brackets of `name(R511)` or `name(R2050 五段)`.
pub(crate) fn rating_in(brackets: &str) -> Option<&str> {
    let digits = brackets.strip_prefix('R')?.split(char::is_whitespace).next()?;
    let is_rating =
        matches!(digits.len(), 2..=4) && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_rating.then_some(digits)
}
