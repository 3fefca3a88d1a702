//! SFEN and USI lines: `[position] (startpos | [sfen] board side hands [number]) [moves ...]`.

use std::fmt::{self, Write};
use std::iter::Peekable;
use std::ops::Range;

use kifuset_core::text::{is_padding, lines, span_of};
use kifuset_core::{Color, GameChoice, GameName, Outcome, ParseError, Reason, RejectKind};

use super::ending::{EndMarker, Ending};
use super::header::Header;
use super::line_builder::LineBuilder;
use super::record::ShogiRecord;
use super::start::{checked_start, even_start};
use crate::rules::{Move, Position, Sfen, Variant};

/// The words that can end a line. Both the reader and the writer take the first entry that fits.
const END_WORDS: [(&str, EndMarker); 12] = [
    ("resign", EndMarker::Resignation),
    ("timeout", EndMarker::TimeUp),
    ("win", EndMarker::Declaration),
    ("rep_draw", EndMarker::Repetition),
    ("draw", EndMarker::Draw),
    ("break", EndMarker::Suspended),
    // These markers have no word of their own, so they are written as one with the same outcome.
    ("resign", EndMarker::Mate),
    ("draw", EndMarker::Impasse),
    ("draw", EndMarker::MoveLimit),
    ("break", EndMarker::NoMate),
    ("break", EndMarker::Takeback),
    ("break", EndMarker::Error),
];

/// The word for a repetition that the side to move wins.
const REPETITION_WIN: &str = "rep_win";
/// The word for a repetition that the side to move loses.
const REPETITION_LOSS: &str = "rep_lose";

/// Finds the records of a file. Each line is one, unless it is blank or starts with `#`.
pub(super) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    lines(bytes).filter(|line| bytes[line.start] != b'#').collect()
}

pub(super) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let mut words = text.split(is_padding).filter(|word| !word.is_empty()).peekable();
    let (start, move_number) = read_start(&mut words, text, choice)?;
    let is_bare_position = words.peek().is_none();

    // A move and its space take about five bytes.
    let mut builder = LineBuilder::new(start.clone(), Vec::new(), text.len() / 5);
    words.next_if_eq(&"moves");
    for word in words {
        let span = span_of(word, text);
        builder.check_can_continue(span.clone())?;
        if let Some(mv) = Move::from_usi(word.as_bytes()) {
            builder.play(mv, span);
        } else if let Some(marker) = EndMarker::from_word(&END_WORDS, word) {
            builder.end(marker);
        } else if word == REPETITION_WIN || word == REPETITION_LOSS {
            let winner = builder.position.turn().swapped_if(word == REPETITION_LOSS);
            builder.set_result(repetition_reason::<V>(winner), Some(Outcome::win_for(winner)));
        } else {
            let why = format!("this is not a USI move of {}", V::RULES.name);
            return Err(ParseError::syntax(span, why));
        }
    }
    let record = ShogiRecord::new(Header::default(), start, builder.finish()?);
    Ok(ShogiRecord { move_number, is_bare_position, ..record })
}

/// Reads the start position and its move number. `words` are the words of `text`.
#[inline]
fn read_start<'a, V: Variant>(
    words: &mut Peekable<impl Iterator<Item = &'a str>>,
    text: &str,
    choice: GameChoice,
) -> Result<(Position<V>, Option<u32>), ParseError> {
    words.next_if_eq(&"position");
    if let Some(word) = words.next_if_eq(&"startpos") {
        return Ok((even_start(choice, span_of(word, text))?, Some(1)));
    }
    words.next_if_eq(&"sfen");
    let [Some(board), Some(turn), Some(hands)] = std::array::from_fn(|_| words.next()) else {
        let why = "expected startpos, or a board, b or w, and the hands";
        return Err(ParseError::syntax(0..text.len(), why));
    };
    let number = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    let span = span_of(board, text).start..span_of(number.unwrap_or(hands), text).end;
    let sfen = Sfen::from_fields(board, turn, hands, number)
        .map_err(|why| ParseError::new(RejectKind::BadPosition, span.clone(), why))?;
    Ok((checked_start(sfen.setup, None, choice, span)?, sfen.move_number))
}

/// Why a repetition has a winner.
///
/// In some variants a plain repetition is a win for White. Otherwise the loser was giving checks.
fn repetition_reason<V: Variant>(winner: Color) -> Reason {
    if V::RULES.repetition_loses_for_black && winner == Color::White {
        Reason::Repetition
    } else {
        Reason::PerpetualCheck
    }
}

/// Writes the main line of a record as one USI line.
pub(super) fn write<V: Variant>(record: &ShogiRecord<V>, out: &mut String) -> fmt::Result {
    let is_startpos = V::RULES.name == GameName::Shogi
        && record.start == Position::start()
        && record.move_number.unwrap_or(1) == 1;
    if is_startpos {
        out.push_str("position startpos");
    } else {
        write!(out, "position sfen {}", record.sfen(&record.start, 0))?;
    }
    let line = &record.main;
    let mover = record.turn_after(line.moves.len());
    let end_word = line.ending.and_then(|ending| end_word(&ending, mover));
    if !line.moves.is_empty() || end_word.is_some() {
        out.push_str(" moves");
    }
    for played in &line.moves {
        write!(out, " {}", played.mv)?;
    }
    if let Some(word) = end_word {
        write!(out, " {word}")?;
    }
    writeln!(out)
}

/// The word for an ending. USI has none for a foul, so such a game is written without its result.
fn end_word(ending: &Ending, mover: Color) -> Option<&'static str> {
    if matches!(ending.reason, Reason::Repetition | Reason::PerpetualCheck)
        && let Some(winner) = ending.outcome.and_then(Outcome::winner)
    {
        return Some(if winner == mover { REPETITION_WIN } else { REPETITION_LOSS });
    }
    ending.marker_for_result(mover).word_in(&END_WORDS)
}

/// Writes the SFEN of each position of the main line, each on a line of its own.
pub(super) fn write_positions<V: Variant>(
    record: &ShogiRecord<V>,
    out: &mut String,
) -> fmt::Result {
    for (ply, position) in record.positions().enumerate() {
        writeln!(out, "{}", record.sfen(&position, ply))?;
    }
    Ok(())
}
