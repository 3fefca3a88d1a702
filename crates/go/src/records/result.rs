//! The value of `RE`: SGF's own short form, or words in Chinese or Japanese.

use kifuset_core::{Color, Outcome, Reason};

/// These say that the game has no result. The Chinese and Japanese ones mean "no win or loss",
/// "adjourned" and "unknown".
const NO_RESULT: [&str; 11] = [
    "?",
    "void",
    "unknown",
    "unfinished",
    "无胜负",
    "無勝負",
    "打挂",
    "打掛",
    "打ち掛け",
    "未知",
    "不明",
];
const DRAWS: [&str; 5] = ["和棋", "和局", "持碁", "ジゴ", "引き分け"];
const BLACK: [char; 2] = ['黑', '黒'];
const WHITE: char = '白';
const WINS: [char; 2] = ['胜', '勝'];
const LOSES: [char; 4] = ['负', '負', '败', '敗'];

/// The words for each reason. The first reason that fits counts.
const REASONS: [(&[&str], Reason); 4] = [
    (&["时间", "時間", "超时", "超時"], Reason::Time),
    // A foul, and a game that was not played.
    (&["反則", "犯规", "犯規", "不戦", "不战", "不戰", "弃权", "棄権"], Reason::Forfeit),
    // "In the middle of the game".
    (&["中盘", "中盤", "中押"], Reason::Resignation),
    // The units of a score.
    (&["目", "子", "点", "點"], Reason::Score),
];

/// Parses a result such as `B+R`, `W+6.5`, `Jigo` (a draw) or `黑中盘胜`.
pub(super) fn parse_result(text: &str) -> Option<(Outcome, Reason)> {
    parse_short_form(text).or_else(|| parse_words(text))
}

/// Whether a text that [`parse_result`] refuses may still state a result.
pub(super) fn is_unknown_result(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    !NO_RESULT.iter().any(|word| if word.is_ascii() { text == *word } else { text.contains(word) })
}

fn parse_short_form(text: &str) -> Option<(Outcome, Reason)> {
    let text = text.to_ascii_lowercase();
    let (side, how) = text.split_once('+').unwrap_or((&text, ""));
    let winner = match side.trim_end() {
        "b" => Outcome::Black,
        "w" => Outcome::White,
        "0" | "draw" | "jigo" if how.is_empty() => return Some((Outcome::Draw, Reason::Unstated)),
        _ => return None,
    };
    let reason = match how.trim_start().as_bytes() {
        [b'r', ..] => Reason::Resignation,
        [b't', ..] => Reason::Time,
        [b'f', ..] => Reason::Forfeit,
        [b'0'..=b'9' | b'.', ..] => Reason::Score,
        _ => Reason::Unstated,
    };
    Some((winner, reason))
}

fn parse_words(text: &str) -> Option<(Outcome, Reason)> {
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if !is_unknown_result(text) {
        return None;
    }
    let Some(verb_at) = text.find(|letter| WINS.contains(&letter) || LOSES.contains(&letter))
    else {
        return has_any(&DRAWS).then_some((Outcome::Draw, Reason::Unstated));
    };
    let (before, verb) = text.split_at(verb_at);
    // An earlier colour belongs to another clause, such as "Black gives komi".
    let subject = before.chars().rfind(|letter| BLACK.contains(letter) || *letter == WHITE)?;
    let winner = Color::white_if(subject == WHITE).swapped_if(verb.starts_with(LOSES));
    let reason = REASONS.iter().find(|(words, _)| has_any(words));
    Some((Outcome::win_for(winner), reason.map_or(Reason::Unstated, |&(_, reason)| reason)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_in_words_gives_its_winner_and_its_reason() {
        use Outcome::{Black, Draw, White};
        let cases = [
            ("白胜3.5目", White, Reason::Score),
            ("黒半目勝ち", Black, Reason::Score),
            ("黑胜1又3/4子", Black, Reason::Score),
            ("黑中盘胜", Black, Reason::Resignation),
            ("共187手 黑中盤勝", Black, Reason::Resignation),
            ("2手完, 白中押し勝ち", White, Reason::Resignation),
            ("黑贴6目半, 白中盘胜", White, Reason::Resignation),
            ("白超时, 黑胜", Black, Reason::Time),
            ("白时间负", Black, Reason::Time),
            ("黒反則負け", White, Reason::Forfeit),
            ("白胜黑负", White, Reason::Unstated),
            ("持碁", Draw, Reason::Unstated),
        ];
        for (text, outcome, reason) in cases {
            assert_eq!(parse_result(text), Some((outcome, reason)), "{text}");
        }
        for text in ["Void", "黒コミ6目半 無勝負", "胜负未定", "black wins"] {
            assert_eq!(parse_result(text), None, "{text}");
        }
        assert_eq!(["Void", "無勝負", "black wins"].map(is_unknown_result), [false, false, true]);
    }
}
