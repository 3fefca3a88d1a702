//! KIF's closing words, and the `まで` line.

use crate::records::ending::{Ending, Special};
use crate::records::header::SIDE_NAMES;
use kifuset_core::{Color, Outcome, Reason};

/// When writing, the first word for an ending is taken.
const WORDS: [(&str, Special); 21] = [
    ("投了", Special::Toryo),
    ("詰み", Special::Tsumi),
    ("詰", Special::Tsumi),
    ("切れ負け", Special::TimeUp),
    ("時間切れ", Special::TimeUp),
    ("Time-up", Special::TimeUp),
    ("反則負け", Special::IllegalMove),
    ("入玉勝ち", Special::Kachi),
    ("宣言勝ち", Special::Kachi),
    ("不戦勝", Special::DefaultWin),
    ("不戦敗", Special::DefaultLoss),
    ("千日手", Special::Sennichite),
    ("持将棋", Special::Jishogi),
    // Other programs do not read 引き分け and 最大手数.
    ("持将棋", Special::Hikiwake),
    ("持将棋", Special::MaxMoves),
    ("引き分け", Special::Hikiwake),
    ("最大手数", Special::MaxMoves),
    ("中断", Special::Chudan),
    ("封じ手", Special::Chudan),
    ("不詰", Special::Fuzumi),
    ("不詰み", Special::Fuzumi),
];

pub(super) fn special_named(word: &str, mover: Color) -> Option<Special> {
    match word {
        "反則勝ち" | "反則手" => Some(Special::IllegalAction(!mover)),
        _ => WORDS.iter().find(|entry| entry.0 == word).map(|entry| entry.1),
    }
}

pub(super) fn word(ending: &Ending, mover: Color) -> &'static str {
    match ending.plain_word(mover) {
        Special::IllegalAction(offender) if offender == mover => "反則負け",
        Special::IllegalAction(_) => "反則勝ち",
        special => WORDS.iter().find(|entry| entry.1 == special).map_or("中断", |entry| entry.0),
    }
}

/// The result in what follows `まで N手`, such as `で時間切れにより先手の勝ち`.
pub(super) fn read_closing(text: &str, mover: Color) -> Option<Ending> {
    let text = text.strip_prefix('で').unwrap_or(text);
    let is_named =
        |color: &Color| SIDE_NAMES.iter().any(|names| text.contains(names[color.index()]));
    let Some(named) = Color::BOTH.into_iter().find(is_named) else {
        return special_named(text, mover).map(|special| Ending::new(special, mover));
    };
    let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let wins = says(&["勝"]);
    let winner = Some(named.swapped_if(!wins)).filter(|_| wins != says(&["負", "敗"]))?;
    let reason = match () {
        _ if says(&["反則"]) => Reason::Foul,
        _ if says(&["切れ"]) => Reason::Time,
        _ if says(&["入玉", "宣言"]) => Reason::Declaration,
        _ if says(&["不戦"]) => Reason::Forfeit,
        _ if winner != mover => Reason::Resignation,
        // The side to move won, and the record does not say how.
        _ => Reason::Unstated,
    };
    let outcome = Some(Outcome::win_for(winner));
    Some(Ending { reason, outcome, ..Ending::new(Special::nearest(reason, outcome, mover), mover) })
}

/// What follows `まで N手で`. `sides` are the names of Black and White.
pub(super) fn closing(ending: &Ending, mover: Color, sides: [&str; 2]) -> String {
    let (ours, theirs) = (sides[mover.index()], sides[(!mover).index()]);
    match word(ending, mover) {
        _ if ending.reason == Reason::Unstated
            && ending.outcome == Some(Outcome::win_for(mover)) =>
        {
            format!("{ours}の勝ち")
        }
        "投了" => format!("{theirs}の勝ち"),
        "切れ負け" => format!("時間切れにより{theirs}の勝ち"),
        word @ ("反則負け" | "反則勝ち" | "入玉勝ち" | "不戦勝" | "不戦敗") => {
            format!("{ours}の{word}")
        }
        word => word.into(),
    }
}
