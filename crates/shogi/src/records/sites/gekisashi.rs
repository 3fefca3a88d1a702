//! Gekisashi, a program that analyses games and copies them as KIF or KI2.

use kifuset_core::text::trim;

use crate::records::engine_comment::{EngineComment, Score, ScoredPosition, split_word};

/// Parses a comment such as `<analyze>-30 △３四歩 ▲７六歩</analyze>`.
pub(crate) fn parse_comment(text: &str) -> Option<EngineComment<'_>> {
    let body = text.strip_prefix("<analyze>")?;
    let body = trim(body.split("</analyze>").next().unwrap_or_default());
    let (score, pv) = split_word(body);
    let mut parsed = EngineComment::about(ScoredPosition::Before);
    // 定跡手 means "book move". The program did not search such a position.
    if body.contains("定跡手") {
        parsed.pv = Some(body);
        return Some(parsed);
    }
    parsed.set_score(score, Score::parse(score).map(Score::with_plain_mate));
    parsed.pv = Some(pv);
    Some(parsed)
}

/// Splits the value in `先手: A / 後手: B` into the first name and the second field.
pub(crate) fn split_players<'a>(key: &str, value: &'a str) -> Option<(&'a str, &'a str)> {
    let second_key = match key {
        "先手" => "後手",
        "後手" => "先手",
        "下手" => "上手",
        "上手" => "下手",
        _ => return None,
    };
    value.match_indices('/').find_map(|(at, _)| {
        let second_field = trim(&value[at + 1..]);
        let is_field = trim(second_field.strip_prefix(second_key)?).starts_with([':', '：']);
        is_field.then(|| (trim(&value[..at]), second_field))
    })
}

/// Whether a line is the rule of `-` that comes after the moves, and before a signature.
pub(crate) fn starts_signature(line: &str) -> bool {
    line.len() >= 5 && line.bytes().all(|byte| byte == b'-')
}
