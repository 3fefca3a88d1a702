//! 81Dojo, which writes some endings of a KIF record as a comment on the last move.

use kifuset_core::text::locate;
use kifuset_core::{Omission, OmissionKind, Outcome, Reason};

use crate::records::record::ShogiRecord;
use crate::rules::Variant;

/// Each such comment has these words, which mean "the game ended with".
const ENDED_WITH: &str = "にて終局";

/// Whether a comment says that the last move was illegal.
#[inline]
pub(crate) fn is_foul_comment(text: &str) -> bool {
    text.starts_with("反則手にて終局")
}

/// Takes the ending from the last comments. A result that the record states keeps its winner.
pub(crate) fn apply_last_comment<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    let mover = record.last_turn();
    let line = &record.main;
    let stated = line.ending.and_then(|ending| ending.outcome);
    let mut comments = line.last_comments().iter();
    let Some((cause, _)) = comments.find_map(|comment| comment.text.split_once(ENDED_WITH)) else {
        return;
    };
    match cause.trim_start() {
        "時間切れ" => {
            record.set_result(Reason::Time, stated.or(Some(Outcome::win_for(!mover))))
        }
        // The comment does not say whose connection was lost.
        "接続切れ" => record.set_result(Reason::Disconnection, stated),
        _ if stated.is_some() => {}
        _ => {
            let omission = Omission::one(OmissionKind::UnknownEnding, locate(cause, text));
            record.main.omissions.push(omission);
        }
    }
}
