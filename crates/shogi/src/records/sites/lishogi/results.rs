//! The results for which lishogi writes no ending word, or one that means something else.

use kifuset_core::text::{locate, trim};
use kifuset_core::{Color, Omission, OmissionKind, Outcome, Reason};

use crate::records::record::ShogiRecord;
use crate::rules::Variant;

/// What follows the name of the winner.
const WINS: [(&str, Reason); 9] = [
    ("wins.", Reason::Unstated),
    ("wins by checkmate.", Reason::Mate),
    ("wins by stalemate.", Reason::Mate),
    ("wins by resignation.", Reason::Resignation),
    ("wins by try rule.", Reason::TryRule),
    ("wins by impasse.", Reason::Declaration),
    ("wins on time.", Reason::Time),
    ("wins by forfeit.", Reason::Forfeit),
    ("won due to repetition.", Reason::Repetition),
];

/// What follows the name of the loser.
const LOSSES: [(&str, Reason); 4] = [
    ("resigns.", Reason::Resignation),
    ("left the game.", Reason::Disconnection),
    ("made an illegal move.", Reason::Foul),
    ("lost due to perpetual check.", Reason::PerpetualCheck),
];

const WITHOUT_WINNER: [(&str, Reason, Option<Outcome>); 5] = [
    ("The game is a draw.", Reason::Agreement, Some(Outcome::Draw)),
    ("The game is a draw due to repetition.", Reason::Repetition, Some(Outcome::Draw)),
    ("Game was aborted.", Reason::Suspended, None),
    ("Game was adjourned.", Reason::Suspended, None),
    ("Cheat detected.", Reason::Forfeit, None),
];

/// `text` is the text that the record was read from.
pub(crate) fn correct_result<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    if record.main.ending.is_none() {
        apply_result_comment(record, text);
    } else if super::wrote(&record.header) {
        decide_repetition(record);
    }
}

/// In minishogi on lishogi, a repetition is a loss for the side that moved first.
pub(super) fn decide_repetition<V: Variant>(record: &mut ShogiRecord<V>) {
    let is_drawn_repetition = record.main.ending.is_some_and(|ending| {
        ending.reason == Reason::Repetition && ending.outcome == Some(Outcome::Draw)
    });
    if V::RULES.repetition_loses_for_black && is_drawn_repetition {
        let first_mover = record.start.turn();
        record.set_result(Reason::Repetition, Some(Outcome::win_for(!first_mover)));
    }
}

fn apply_result_comment<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    let comments = &record.main.comments;
    let first_of_last_move = comments.len() - record.main.last_comments().len();
    for index in (first_of_last_move..comments.len()).rev() {
        let comment = trim(&comments[index].text);
        if let Some((reason, outcome)) = parse_result(comment) {
            // The comment names a side, so it would be wrong in a rotated copy.
            record.main.comments.remove(index);
            return record.set_result(reason, outcome);
        }
        if looks_like_result(comment) {
            let omission = Omission::one(OmissionKind::UnknownEnding, locate(comment, text));
            return record.main.omissions.push(omission);
        }
    }
}

/// Whether a comment names a side, and then a verb that results have.
fn looks_like_result(comment: &str) -> bool {
    const VERBS: [&str; 6] = ["win", "won", "los", "resign", "timed out", "forfeit"];
    // An author's name or an eval may come first, in brackets.
    let sentence = comment.rsplit_once("] ").map_or(comment, |(_, sentence)| sentence);
    split_side(sentence).is_some_and(|(_, rest)| VERBS.iter().any(|verb| rest.starts_with(verb)))
}

fn parse_result(text: &str) -> Option<(Reason, Option<Outcome>)> {
    let Some((side, rest)) = split_side(text) else {
        let found = WITHOUT_WINNER.iter().find(|&&(known, ..)| known == text);
        return found.map(|&(_, reason, outcome)| (reason, outcome));
    };
    let find = |table: &[(&str, Reason)]| {
        table.iter().find(|&&(known, _)| known == rest).map(|&(_, reason)| reason)
    };
    if let Some(reason) = find(&LOSSES) {
        return Some((reason, Some(Outcome::win_for(!side))));
    }
    let wins_in_other_way = rest.starts_with("wins by ") || rest.starts_with("wins due to ");
    let reason = find(&WINS).or(wins_in_other_way.then_some(Reason::Unstated))?;
    Some((reason, Some(Outcome::win_for(side))))
}

/// The side that a text starts with, and the rest of the text.
fn split_side(text: &str) -> Option<(Color, &str)> {
    match text.split_once(' ')? {
        ("Sente" | "Shitate", rest) => Some((Color::Black, rest)),
        ("Gote" | "Uwate", rest) => Some((Color::White, rest)),
        _ => None,
    }
}
