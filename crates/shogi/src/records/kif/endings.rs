//! The two ways in which KIF gives a result: a word in the place of a move, and the result line.

use kifuset_core::{Color, Outcome, Reason};

use crate::records::ending::{EndMarker, Ending};
use crate::records::header::side_names;
use crate::records::japanese::{digit_value, side_of_mark, take_kind};
use crate::records::sites::{quest, wars};

/// The words for the end markers. Both the reader and the writer take the first entry that fits.
const END_WORDS: [(&str, EndMarker); 22] = [
    ("投了", EndMarker::Resignation),
    ("詰み", EndMarker::Mate),
    ("詰", EndMarker::Mate),
    ("切れ負け", EndMarker::TimeUp),
    ("時間切れ", EndMarker::TimeUp),
    ("Time-up", EndMarker::TimeUp),
    ("反則負け", EndMarker::IllegalMove),
    ("入玉勝ち", EndMarker::Declaration),
    ("宣言勝ち", EndMarker::Declaration),
    ("入玉宣言", EndMarker::Declaration),
    ("不戦勝", EndMarker::ForfeitWin),
    ("不戦敗", EndMarker::ForfeitLoss),
    ("千日手", EndMarker::Repetition),
    ("持将棋", EndMarker::Impasse),
    // Other programs do not read 引き分け and 最大手数, so these draws are written as an impasse.
    ("持将棋", EndMarker::Draw),
    ("持将棋", EndMarker::MoveLimit),
    ("引き分け", EndMarker::Draw),
    ("最大手数", EndMarker::MoveLimit),
    ("中断", EndMarker::Suspended),
    ("封じ手", EndMarker::Suspended), // a sealed move
    ("不詰", EndMarker::NoMate),
    ("不詰み", EndMarker::NoMate),
];

/// The reasons that a result line can give for a win, as in `接続切れにより先手の勝ち`. They are
/// written where no ending word has the same reason and winner.
const CAUSES: [(&str, Reason); 6] = [
    ("投了", Reason::Resignation),
    ("時間切れ", Reason::Time),
    ("接続切れ", Reason::Disconnection),
    ("連続王手の千日手", Reason::PerpetualCheck),
    ("千日手", Reason::Repetition),
    ("トライ", Reason::TryRule),
];
/// This follows a cause, and means "by".
const BY: &str = "により";

/// Parses the word of an ending. `mover` is the side to move after the last move.
pub(super) fn parse_end_word(word: &str, mover: Color) -> Option<Ending> {
    let loss_by = |reason| Ending::of_result(reason, Some(Outcome::win_for(!mover)), mover);
    match word {
        // "Wins by a foul" and "illegal move" both say that the last move was a foul.
        "反則勝ち" | "反則手" => Some(Ending::new(EndMarker::IllegalAction(!mover), mover)),
        // The last move took the king to the square on which the other king starts.
        "トライ" => Some(loss_by(Reason::TryRule)),
        _ if quest::is_disconnection(word) => Some(loss_by(Reason::Disconnection)),
        _ => EndMarker::from_word(&END_WORDS, word).map(|marker| Ending::new(marker, mover)),
    }
}

/// Whether a word that is not known may be an ending. A damaged move must not pass for one.
pub(super) fn could_be_end_word(word: &str) -> bool {
    let is_part_of_move = |letter| {
        digit_value(letter).is_some()
            || side_of_mark(letter).is_some()
            || matches!(letter, '同' | '打' | char::REPLACEMENT_CHARACTER)
    };
    word.starts_with(char::is_alphabetic)
        && !EndMarker::is_cut_word(&END_WORDS, word)
        && !word.contains(is_part_of_move)
        && take_kind(&mut &*word).is_none()
}

/// The ending that an ending word and the result line after it give together.
///
/// The word counts, unless it gives no result, or only stands in for the line's cause.
pub(super) fn combine(word: Ending, line: Ending, mover: Color) -> Ending {
    if word.outcome.is_none() && line.outcome.and_then(Outcome::winner).is_some() {
        // A line that only names the winner was taken for a resignation.
        let has_cause = !matches!(line.reason, Reason::Resignation | Reason::Unstated);
        let reason = if has_cause { line.reason } else { wars::reason_of_late_winner(word.reason) };
        return Ending { reason, outcome: line.outcome, ..word };
    }
    let stands_in = cause_of(&line, mover).is_some()
        && word.outcome == line.outcome
        && end_word(&word, mover) == end_word(&line, mover);
    if stands_in { Ending { reason: line.reason, ..word } } else { word }
}

/// The cause that a result line must give, because the ending's word cannot.
fn cause_of(ending: &Ending, mover: Color) -> Option<(&'static str, Color)> {
    let winner = ending.outcome?.winner().filter(|_| !ending.has_exact_marker(mover))?;
    let &(cause, _) = CAUSES.iter().find(|&&(_, reason)| reason == ending.reason)?;
    Some((cause, winner))
}

/// The word to write for an ending.
pub(super) fn end_word(ending: &Ending, mover: Color) -> &'static str {
    match ending.marker_for_result(mover) {
        // The side to move "loses by a foul", or "wins by a foul".
        EndMarker::IllegalAction(offender) if offender == mover => "反則負け",
        EndMarker::IllegalAction(_) => "反則勝ち",
        // A marker without a word is written as "suspended".
        marker => marker.word_in(&END_WORDS).unwrap_or("中断"),
    }
}

/// Parses what follows `まで84手` in a result line.
///
/// An example is `で時間切れにより先手の勝ち`, which means "Black wins on time".
pub(super) fn parse_result(text: &str, mover: Color) -> Option<Ending> {
    let text = text.strip_prefix('で').unwrap_or(text);
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let Some(named_side) = Color::BOTH.into_iter().find(|&color| has_any(&side_names(color)))
    else {
        return parse_end_word(text, mover);
    };
    let says_win = has_any(&["勝"]);
    let says_loss = has_any(&["負", "敗"]);
    if says_win == says_loss {
        return None;
    }
    let winner = named_side.swapped_if(says_loss);
    let cause = text
        .split_once(BY)
        .and_then(|(cause, _)| CAUSES.iter().find(|&&(known, _)| known == cause));
    let reason = if has_any(&["反則"]) {
        Reason::Foul
    } else if let Some(&(_, reason)) = cause {
        reason
    } else if has_any(&["接続切れ", "切断"]) {
        Reason::Disconnection
    } else if has_any(&["切れ"]) {
        Reason::Time
    } else if has_any(&["入玉", "宣言"]) {
        Reason::Declaration
    } else if has_any(&["不戦"]) {
        Reason::Forfeit
    } else if winner != mover {
        Reason::Resignation
    } else {
        // The side to move won, and the record does not say how.
        Reason::Unstated
    };
    Some(Ending::of_result(reason, Some(Outcome::win_for(winner)), mover))
}

/// The text to write after `まで84手で` in a result line. `sides` are the names of Black and White.
pub(super) fn result_text(ending: &Ending, mover: Color, sides: [&str; 2]) -> String {
    let mover_name = sides[mover.index()];
    let opponent_name = sides[(!mover).index()];
    // `Xの勝ち` means "X wins".
    if ending.reason == Reason::Unstated && ending.outcome == Some(Outcome::win_for(mover)) {
        return format!("{mover_name}の勝ち");
    }
    if let Some((cause, winner)) = cause_of(ending, mover) {
        return format!("{cause}{BY}{}の勝ち", sides[winner.index()]);
    }
    let word = end_word(ending, mover);
    match word {
        // A resignation and a loss on time name the winner.
        "投了" => format!("{opponent_name}の勝ち"),
        "切れ負け" => format!("時間切れにより{opponent_name}の勝ち"),
        // A foul, a declaration and a forfeit name the side to move.
        "反則負け" | "反則勝ち" | "入玉勝ち" | "不戦勝" | "不戦敗" => {
            format!("{mover_name}の{word}")
        }
        _ => word.into(),
    }
}
