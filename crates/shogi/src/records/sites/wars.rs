//! Shogi Wars, as its own old KIF records have it, and those of SHOGI-EXTEND.

use kifuset_core::text::locate;
use kifuset_core::{Color, Omission, OmissionKind, Outcome, Reason};

use crate::records::header::{WINNER_KEY, side_names};
use crate::records::japanese::side_of_mark;
use crate::records::record::ShogiRecord;
use crate::rules::Variant;

/// Parses a line such as `先手時間切れ`, "Black ran out of time". It overrules the ending before it.
pub(crate) fn parse_time_up_line(line: &str) -> Option<(Reason, Outcome)> {
    let side = line.strip_suffix("時間切れ")?;
    let loser = Color::BOTH.into_iter().find(|&color| side_names(color).contains(&side))?;
    Some((Reason::Time, Outcome::win_for(!loser)))
}

/// Takes the winner from a header such as `勝者：▲`, if the ending gives no result.
pub(crate) fn apply_winner_field<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    let ending = record.main.ending;
    if ending.is_some_and(|ending| ending.outcome.is_some()) {
        return;
    }
    let Some(value) = record.header.get(WINNER_KEY).filter(|value| !value.is_empty()) else {
        return;
    };
    let is_named = |&color: &Color| {
        let is_only_such_player = record.header.player(color) == Some(value)
            && record.header.player(!color) != Some(value);
        value.chars().next().and_then(side_of_mark) == Some(color)
            || side_names(color).contains(&value)
            || is_only_such_player
    };
    let Some(winner) = Color::BOTH.into_iter().find(is_named) else {
        let omission = Omission::one(OmissionKind::UnknownEnding, locate(value, text));
        record.main.omissions.push(omission);
        return;
    };
    let reason = ending.map_or(Reason::Unstated, |ending| reason_of_late_winner(ending.reason));
    record.set_result(reason, Some(Outcome::win_for(winner)));
}

/// Why a game ended whose ending has no result, but whose winner is named elsewhere.
pub(crate) fn reason_of_late_winner(reason_of_ending: Reason) -> Reason {
    // The site writes 中断, "suspended", when a player loses the connection.
    if reason_of_ending == Reason::Suspended { Reason::Disconnection } else { Reason::Unstated }
}
