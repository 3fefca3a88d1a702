//! Lines of USI and of UCI: `[position] (startpos | [sfen | fen] POSITION) [moves ...]`.

use std::fmt::{self, Write};
use std::iter::Peekable;
use std::ops::Range;

use kifuset_core::text::{lines, span_of, words};
use kifuset_core::{
    Color, Format, GameChoice, GameName, Omission, OmissionKind, Outcome, ParseError, Reason,
    RejectKind,
};

use super::ending::{EndMarker, Ending};
use super::header::Header;
use super::line_builder::LineBuilder;
use super::record::ShogiRecord;
use super::sites::shogi_gui;
use super::start::{Start, checked_start, even_start};
use crate::rules::{Move, Notation, Position, Sfen, Variant};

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

/// The notation of a position that could be in either, in a file of this format.
pub(super) fn usual_notation(format: Format) -> Notation {
    if format == Format::Fen { Notation::Fen } else { Notation::Sfen }
}

/// The notation in which a line is read.
pub(super) fn notation_of(line: &str, usual: Notation) -> Notation {
    let mut words =
        words(without_operations(line)).skip_while(|&word| word == "position").peekable();
    if words.next_if_eq(&"startpos").is_some() {
        return words.find_map(Notation::of_move).unwrap_or(usual);
    }
    Notation::after_keyword(&mut words, usual)
}

/// A line of EPD may end in operations, such as `bm e4; id "first";`. This cuts at the first `;`.
pub(super) fn without_operations(line: &str) -> &str {
    &line[..memchr::memchr(b';', line.as_bytes()).unwrap_or(line.len())]
}

pub(super) fn read<V: Variant>(
    text: &str,
    usual: Notation,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let has_operations = text.contains(';') && notation_of(text, usual) == Notation::Fen;
    let mut words = words(if has_operations { without_operations(text) } else { text }).peekable();
    let start = read_start(&mut words, text, usual, choice)?;
    // A move and its space take about five bytes.
    let mut builder = LineBuilder::new(start.position.clone(), Vec::new(), text.len() / 5);
    let has_moves = match words.peek() {
        Some(&word) => !has_operations || word == "moves" || Notation::of_move(word).is_some(),
        None => false,
    };
    if has_moves {
        words.next_if_eq(&"moves");
        let mut last_word = "";
        for word in words.by_ref() {
            if word == shogi_gui::FOUL_WORD
                && builder.line.ending.is_none()
                && builder.accept_foul()
            {
                builder.line.foul_move = Move::from_usi_or_uci(last_word.as_bytes());
            } else {
                read_word(word, span_of(word, text), &mut builder)?;
            }
            last_word = word;
        }
    }
    let mut line = builder.finish()?;
    let operations =
        words.next().map_or(without_operations(text).len(), |word| span_of(word, text).start);
    if has_operations && text[operations..].contains(char::is_alphanumeric) {
        line.omissions.push(Omission::one(OmissionKind::EpdOperations, operations..text.len()));
    }
    let record = ShogiRecord::new(Header::default(), start.position, line);
    Ok(ShogiRecord { move_number: start.move_number, is_bare_position: !has_moves, ..record })
}

/// Reads a move or an ending.
#[inline]
fn read_word<V: Variant>(
    word: &str,
    span: Range<usize>,
    builder: &mut LineBuilder<V>,
) -> Result<(), ParseError> {
    builder.check_can_continue(span.clone())?;
    if let Some(mv) = Move::from_usi_or_uci(word.as_bytes()) {
        builder.play(mv, span);
    } else if let Some(marker) = EndMarker::from_word(&END_WORDS, word) {
        builder.end(marker);
    } else if word == REPETITION_WIN || word == REPETITION_LOSS {
        let winner = builder.position.turn().swapped_if(word == REPETITION_LOSS);
        builder.set_result(repetition_reason::<V>(winner), Some(Outcome::win_for(winner)));
    } else if could_be_end_word(word) && !builder.line.moves.is_empty() {
        builder.end_with_unknown_word(span);
    } else {
        let why = format!("this is not a USI move of {}", V::RULES.name);
        return Err(ParseError::syntax(span, why));
    }
    Ok(())
}

/// Whether a word is too long for a damaged move, and has only letters.
fn could_be_end_word(word: &str) -> bool {
    word.len() > "7g7f+".len()
        && !EndMarker::is_cut_word(&END_WORDS, word)
        && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// Reads the start position. `words` are words of `text`.
#[inline]
pub(super) fn read_start<'a, V: Variant>(
    words: &mut Peekable<impl Iterator<Item = &'a str> + Clone>,
    text: &str,
    usual: Notation,
    choice: GameChoice,
) -> Result<Start<V>, ParseError> {
    words.next_if_eq(&"position");
    if let Some(word) = words.next_if_eq(&"startpos") {
        return Ok(Start {
            position: even_start(choice, span_of(word, text))?,
            move_number: Some(1),
        });
    }
    let mut fields = words.clone().skip_while(|&word| word == "sfen" || word == "fen");
    let notation = Notation::after_keyword(words, usual);
    let least_fields = if notation == Notation::Sfen { 3 } else { 2 };
    let board = fields.next();
    let has_enough_fields = fields.nth(least_fields - 2).is_some();
    let Some(board) = board.filter(|_| has_enough_fields) else {
        let why = "expected startpos, or a board, b or w, and the hands";
        return Err(ParseError::syntax(0..text.len(), why));
    };
    let parsed = Sfen::from_words(words, notation);
    let after = words.peek().map_or(text.len(), |word| span_of(word, text).start);
    let span = span_of(board, text).start..text[..after].trim_end().len();
    let sfen = parsed.map_err(|why| ParseError::new(RejectKind::BadPosition, span.clone(), why))?;
    Ok(Start {
        position: checked_start(sfen.setup, None, choice, span)?,
        move_number: sfen.move_number,
    })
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
    write_moves(record, Notation::Sfen, out)
}

/// Writes the main line of a record as one UCI line, or a single position as a bare FEN.
pub(super) fn write_uci<V: Variant>(record: &ShogiRecord<V>, out: &mut String) -> fmt::Result {
    if !record.is_bare_position || !record.main.moves.is_empty() {
        out.push_str("position fen ");
    }
    write!(out, "{}", record.sfen(&record.start, 0).as_fen())?;
    write_moves(record, Notation::Fen, out)
}

/// Writes the rest of a line after its position.
fn write_moves<V: Variant>(
    record: &ShogiRecord<V>,
    notation: Notation,
    out: &mut String,
) -> fmt::Result {
    let line = &record.main;
    let end_word = match line.foul_move {
        Some(_) => Some(shogi_gui::FOUL_WORD),
        None => line.ending.and_then(|ending| end_word(&ending, record.last_turn())),
    };
    if !line.moves.is_empty() || end_word.is_some() {
        out.push_str(" moves");
    }
    for mv in line.moves.iter().map(|played| played.mv).chain(line.foul_move) {
        out.push(' ');
        match notation {
            Notation::Sfen => out.push_str(&mv.name()),
            Notation::Fen => write!(out, "{}", mv.as_uci())?,
        }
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
    // This is the only word for a win of the side to move, whose opponent may have resigned.
    if ending.reason.is_decided_by_play() && ending.outcome == Some(Outcome::win_for(mover)) {
        return EndMarker::Declaration.word_in(&END_WORDS);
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
