//! The result of a game, from the tags `Result` and `Termination` and from the board.

use kifuset_core::{Omission, OmissionKind, Outcome, Reason, name_of, value_of_name};

use super::tags::Tags;
use crate::records::ending::Ending;
use crate::records::line_builder::LineBuilder;
use crate::records::sites::pychess;
use crate::rules::{GameHistory, Position, Variant};

const RESULTS: [(&str, Option<Outcome>); 5] = [
    ("1-0", Some(Outcome::Black)),
    ("0-1", Some(Outcome::White)),
    ("1/2-1/2", Some(Outcome::Draw)),
    ("½-½", Some(Outcome::Draw)),
    ("*", None),
];

/// The standard values of `Termination`, and then those of cutechess. The writer takes the first
/// entry that fits, and else kifuset's own name for the reason.
const TERMINATIONS: [(&str, Reason); 5] = [
    ("time forfeit", Reason::Time),
    ("rules infraction", Reason::Foul),
    ("abandoned", Reason::Disconnection),
    ("illegal move", Reason::Foul),
    ("stalled connection", Reason::Disconnection),
];
/// These values say no more than a game without the tag does.
const PLAIN_TERMINATIONS: [&str; 2] = ["normal", "adjudication"];
/// The value for a game without an ending.
const UNTERMINATED: &str = "unterminated";

/// `None` if the word is no result, and `Some(None)` if it says that the result is unknown.
pub(super) fn parse_result(word: &str) -> Option<Option<Outcome>> {
    RESULTS.iter().find(|&&(known, _)| known == word).map(|&(_, outcome)| outcome)
}

pub(super) fn result_word(outcome: Option<Outcome>) -> &'static str {
    RESULTS.iter().find(|&&(_, known)| known == outcome).map_or("*", |&(word, _)| word)
}

/// The value of `Termination`. `None` if the record that was read gave no reason either.
pub(super) fn termination(ending: Option<Ending>) -> Option<String> {
    let Some(ending) = ending else { return Some(UNTERMINATED.into()) };
    let standard = TERMINATIONS.iter().find(|&&(_, reason)| reason == ending.reason);
    let word = standard.map_or_else(|| name_of(&ending.reason), |&(word, _)| word.into());
    (!ending.has_guessed_reason).then_some(word)
}

/// Ends the main line, which began at `start`. `stated` is the result that the game's `text` gives.
pub(super) fn end_game<V: Variant>(
    builder: &mut LineBuilder<V>,
    start: &Position<V>,
    stated: Option<Outcome>,
    tags: &Tags,
    text: &str,
) {
    // Fairy-Stockfish lets a dropped pawn give mate, and then its side loses.
    if builder.ends_in_pawn_drop_mate() {
        builder.accept_foul();
        return;
    }
    let termination = tags.get("Termination").map(str::to_ascii_lowercase);
    let omission = match termination.filter(|word| !PLAIN_TERMINATIONS.contains(&&**word)) {
        Some(word) => end_by_termination(builder, &word, stated).map(|kind| (kind, "Termination")),
        None => end_without_reason(builder, start, stated, tags).map(|kind| (kind, "Result")),
    };
    if let Some((kind, tag)) = omission {
        builder.line.omissions.push(Omission::one(kind, tags.span(tag, text)));
    }
}

fn end_by_termination<V: Variant>(
    builder: &mut LineBuilder<V>,
    word: &str,
    stated: Option<Outcome>,
) -> Option<OmissionKind> {
    if word == UNTERMINATED && stated.is_none() {
        return None;
    }
    let standard =
        TERMINATIONS.iter().find(|&&(known, _)| known == word).map(|&(_, reason)| reason);
    let reason = standard.or_else(|| value_of_name(word));
    let fallback = if stated.is_some() { Reason::Unstated } else { Reason::Unfinished };
    builder.set_result(reason.unwrap_or(fallback), stated);
    reason.is_none().then_some(OmissionKind::UnknownEnding)
}

fn end_without_reason<V: Variant>(
    builder: &mut LineBuilder<V>,
    start: &Position<V>,
    stated: Option<Outcome>,
    tags: &Tags,
) -> Option<OmissionKind> {
    let position = &builder.position;
    if !builder.line.moves.is_empty() && position.in_check() && position.count_moves() == 0 {
        let outcome = Outcome::win_for(!position.turn());
        builder.set_result(Reason::Mate, Some(outcome));
        let is_replaced = stated.is_some_and(|stated| stated != outcome);
        return is_replaced.then_some(OmissionKind::ResultAgainstBoard);
    }
    let stated = stated?;
    if let (Some(site), Some(date)) = (tags.get("Site"), tags.get("Date"))
        && pychess::has_unreliable_result(site, date)
    {
        return Some(OmissionKind::UnreliableResult);
    }
    let mut history = GameHistory::new(start.clone());
    for played in &builder.line.moves {
        history.play(played.mv);
    }
    match history.ending() {
        Some((outcome, reason)) if outcome == stated => builder.set_result(reason, Some(stated)),
        _ => builder.set_result_without_reason(stated),
    }
    None
}
