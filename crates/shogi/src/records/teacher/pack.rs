//! YaneuraOu's `.pack`, which has one game after another. Its words are little-endian.
//!
//! | Part | Bytes |
//! |---|---|
//! | The start | 1 for the even start; or 0, a position as in HCPE, and its move number as a word |
//! | Each move | The move as in HCPE, and the mover's score before it |
//! | The end | A word whose two squares are both the result, and a byte for the reason |

use std::ops::Range;

use kifuset_core::{
    Color, ExportCounts, ExportOptions, GameChoice, Omission, OmissionKind, Outcome,
    PackedPosition, ParseError, Reason, Row, RowsView,
};

use super::family::Family;
use super::huffman::encode;
use super::layout::{POSITION_BYTES, word_at};
use super::read::{WordReader, parse_outcome, read_position};
use super::write::{
    count_written, eval_word, hcpe_result, is_skipped, leads_to, position_of, push_words,
};
use crate::records::ending::Ending;
use crate::records::engine_comment::Score;
use crate::records::header::Header;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{GivenLabels, ShogiRecord};
use crate::records::start::checked_start;
use crate::rules::{Packed, Position, Shogi, Variant};

const GIVEN_START: u8 = 0;
const EVEN_START: u8 = 1;
const MOVE_BYTES: usize = 4;
const END_BYTES: usize = 3;
/// The word that ends a game is this times its result, which is a number as in HCPE.
const RESULT_FACTOR: u16 = 0x81;

/// Both the reader and the writer take the first entry that fits.
const REASONS: [(u8, Reason); 18] = [
    (0, Reason::Resignation),
    (1, Reason::Repetition),
    (2, Reason::MoveLimit),
    (3, Reason::Suspended),
    (4, Reason::Time),
    (5, Reason::Foul),
    (6, Reason::PerpetualCheck),
    (10, Reason::Declaration),
    (11, Reason::Impasse),
    (12, Reason::Declaration),
    (13, Reason::TryRule),
    // These have no code of their own. Each gets one whose result is trusted as much.
    (0, Reason::Mate),
    (11, Reason::Agreement),
    (11, Reason::Score),
    (4, Reason::Disconnection),
    (5, Reason::Forfeit),
    (5, Reason::Unstated),
    (3, Reason::Unfinished),
];

fn is_end_word(word: u16) -> bool {
    word & 0x7f == word >> 7
}

/// Finds the bytes of each game. If the file is cut short, its last game is too.
pub(super) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games = Vec::new();
    let mut start = 0;
    while start < bytes.len() {
        let end = game_end(bytes, start).unwrap_or(bytes.len());
        games.push(start..end);
        start = end;
    }
    games
}

/// Where the game at `start` ends. `None` if the bytes end first.
fn game_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = match bytes[start] {
        EVEN_START => start + 1,
        GIVEN_START => start + 1 + POSITION_BYTES + 2,
        _ => return end_of_damage(bytes, start),
    };
    while !is_end_word(word_at(bytes, at)?) {
        at += MOVE_BYTES;
    }
    Some(at + END_BYTES).filter(|&end| end <= bytes.len())
}

/// After bytes that are no game, the next game is taken to start where one seems to have ended.
fn end_of_damage(bytes: &[u8], start: usize) -> Option<usize> {
    let is_border = |window: &[u8]| {
        matches!(window, [0x81, 0, 0..=13, 0 | 1] | [2, 1, 0..=13, 0 | 1] | [0, 0, 1..=13, 0 | 1])
    };
    Some(start + bytes[start..].windows(END_BYTES + 1).position(is_border)? + END_BYTES)
}

pub(super) fn read<V: Variant>(
    bytes: &[u8],
    choice: GameChoice,
) -> Result<ShogiRecord<'static, V>, ParseError> {
    let (start, move_number, mut words) = read_start::<V>(bytes, choice)?;
    let expected_moves = bytes.len() / MOVE_BYTES;
    let mut builder = LineBuilder::new(start.clone(), Vec::new(), expected_moves);
    let mut scores = Vec::new();
    let mut word = words.read()?;
    while !is_end_word(word) {
        builder.check_can_continue(0..0)?;
        let Some(Some(mv)) = Family::Apery.unpack_move(word) else {
            return Err(ParseError::syntax(0..0, format!("{word:#06x} is not a move")));
        };
        scores.push(Score((words.read()? as i16).into()).seen_by_black(builder.position.turn()));
        builder.play(mv, 0..0);
        word = words.read()?;
    }

    let result = word / RESULT_FACTOR;
    let outcome = parse_outcome(if result <= 2 { result as u8 } else { u8::MAX })?;
    let code = words.read_byte()?;
    match REASONS.iter().find(|&&(known, _)| known == code) {
        // The format cannot say that there is no result, so a suspended game is written as a draw.
        Some((_, Reason::Suspended)) if outcome == Outcome::Draw => {
            builder.set_result(Reason::Suspended, None);
        }
        Some(&(_, reason)) => builder.set_result(reason, Some(outcome)),
        None => {
            builder.line.omissions.push(Omission::one(OmissionKind::UnknownEnding, 0..0));
            builder.set_result(Reason::Unstated, Some(outcome));
        }
    }
    let line = builder.finish()?;
    // The move of a foul is dropped.
    scores.truncate(line.moves.len());
    let record = ShogiRecord::new(Header::default(), start, line);
    Ok(ShogiRecord { move_number, given_labels: GivenLabels::Scores(scores), ..record })
}

/// Reads the start position and its move number, and returns a reader of the words after them.
fn read_start<V: Variant>(
    bytes: &[u8],
    choice: GameChoice,
) -> Result<(Position<V>, Option<u32>, WordReader<'_>), ParseError> {
    match bytes {
        [EVEN_START, rest @ ..] => {
            let start = checked_start(Position::<Shogi>::start().setup(), None, choice, 0..0)?;
            Ok((start, Some(1), WordReader::new(rest)))
        }
        [GIVEN_START, rest @ ..] => {
            let (start, rest) = read_position(rest, POSITION_BYTES, Family::Apery, choice)?;
            let mut words = WordReader::new(rest);
            let move_number = words.read()?;
            Ok((start, (move_number > 0).then_some(move_number.into()), words))
        }
        _ => Err(ParseError::syntax(0..0, "a game of .pack must start with the byte 0 or 1")),
    }
}

/// Writes each sequence of rows that follow from one another as one game. The rows must have the
/// result of their game, whether or not play decided it.
pub(crate) fn write_pack(
    rows: RowsView,
    ending: Option<Ending>,
    options: ExportOptions,
    out: &mut Vec<u8>,
) -> ExportCounts {
    let mut counts = ExportCounts::default();
    let is_suspended = ending.is_some_and(|ending| ending.reason == Reason::Suspended);
    let is_kept = |row: &Row| {
        let mut labels = *row.labels;
        // A suspended game has a code of its own, so it needs no result.
        if is_suspended {
            labels.value = 0.0;
        }
        !is_skipped(&labels, options, &mut counts)
    };
    let rows: Vec<Row> = rows.iter().filter(is_kept).collect();
    for game in rows.chunk_by(leads_to) {
        let first = &game[0];
        if !push_start(first, out) {
            counts.skipped_for_king += game.len() as u64;
            continue;
        }
        for Row { labels, .. } in game {
            push_words([Family::Apery.pack_move(labels.move_code), eval_word(labels)], out);
            count_written(labels, &mut counts);
        }
        let result = hcpe_result(first.labels, position_of(first).turn());
        let plain_reason = if result == 0 { Reason::Agreement } else { Reason::Resignation };
        let reason = ending.map_or(plain_reason, |ending| ending.reason);
        push_words([RESULT_FACTOR * u16::from(result)], out);
        out.push(REASONS.iter().find(|&&(_, known)| known == reason).map_or(0, |&(code, _)| code));
    }
    counts
}

/// Returns false, and appends nothing, if the position lacks a king.
fn push_start(first: &Row, out: &mut Vec<u8>) -> bool {
    let position = position_of(first);
    let is_even = position.turn() == Color::Black && position == Packed::new(&Position::start());
    if is_even && first.labels.ply == 0 {
        out.push(EVEN_START);
        return true;
    }
    let Some(bits) = encode(&position, Family::Apery) else { return false };
    out.push(GIVEN_START);
    out.extend_from_slice(&bits);
    // An unknown ply wraps round to 0, which is no move number.
    push_words([first.labels.ply.wrapping_add(1)], out);
    true
}
