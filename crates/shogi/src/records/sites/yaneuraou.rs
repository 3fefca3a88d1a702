//! YaneuraOu's opening book, `.db`. Its binary formats are in `teacher`.
//!
//! A line `sfen SFEN` is followed by lines `MOVE REPLY SCORE DEPTH COUNT`, with the best move first.
//! Any field may be `none`, and the last three may be missing. The score is the mover's.

use std::ops::Range;

use kifuset_core::text::{lines, span_of, trim, words};
use kifuset_core::{
    Color, GameChoice, Labels, Omission, OmissionKind, ParseError, RejectKind, UNKNOWN_PLY,
};

use crate::records::engine_comment::Score;
use crate::records::record::{Comment, CommentStyle, ShogiRecord};
use crate::records::sites::floodgate;
use crate::records::usi;
use crate::rules::{Move, Notation, Shogi, Variant};

const HEADING: &[u8] = b"#YANEURAOU-DB";
/// The words that stand in the place of a move where there is none.
const NO_MOVE: [&str; 4] = ["none", "None", "resign", "win"];

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"//")
}

/// Whether a file that starts with `head` is a book. It need not have its heading.
pub(crate) fn is_book(head: &[u8]) -> bool {
    let lines = || lines(head).map(|line| &head[line]);
    if lines().next().is_some_and(|first| first.starts_with(HEADING)) {
        return true;
    }
    let is_move_line = |line: &[u8]| {
        let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        Move::<Shogi>::from_usi(first_word).is_some() || first_word == b"none"
    };
    let mut content = lines().filter(|line| !is_comment(line)).take(16).peekable();
    content.peek().is_some_and(|first| first.starts_with(b"sfen ")) && content.any(is_move_line)
}

/// Finds the bytes of each position with its moves.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut records: Vec<Range<usize>> = Vec::new();
    for line in lines(bytes).filter(|line| !is_comment(&bytes[line.clone()])) {
        match records.last_mut() {
            Some(record) if !bytes[line.clone()].starts_with(b"sfen") => record.end = line.end,
            _ => records.push(line),
        }
    }
    records
}

/// Reads a position as a record of its first move.
pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let lines = lines(text.as_bytes()).map(|span| trim(&text[span]));
    let mut lines = lines.filter(|line| !is_comment(line.as_bytes()));
    let first_line = lines.next().unwrap_or_default();
    let mut position_words = words(first_line).peekable();
    let start = usi::read_start::<V>(&mut position_words, text, Notation::Sfen, choice)?;
    if let Some(word) = position_words.next() {
        return Err(ParseError::syntax(
            span_of(word, text),
            "a book has its moves on the next lines",
        ));
    }

    let ply = start.move_number.and_then(|number| u16::try_from(number.checked_sub(1)?).ok());
    let mut labels = Labels { ply: ply.unwrap_or(UNKNOWN_PLY), ..Labels::UNKNOWN };
    let mut comments = Vec::new();
    if let Some(entry) =
        lines.next().map(|line| parse_entry::<V>(line, text)).transpose()?.flatten()
    {
        if let Err(why) = start.position.validate(entry.mv) {
            return Err(ParseError::new(RejectKind::IllegalMove, entry.move_span, why));
        }
        labels.move_code = entry.mv.code();
        if let Some(score) = entry.score {
            labels.eval = score.eval_for(Color::Black);
            let for_black = score.seen_by_black(start.position.turn());
            let text = floodgate::score_comment(for_black).into();
            comments.push(Comment { moves_before: 1, text, style: CommentStyle::Shown });
        }
    }
    let mut record = ShogiRecord::of_row(start.position, labels, &[]);
    record.main.comments = comments;
    if let Some(second) = lines.next() {
        let count = 1 + lines.count() as u64;
        let span = span_of(second, text);
        record.main.omissions.push(Omission { kind: OmissionKind::OtherBookMoves, count, span });
    }
    Ok(record)
}

/// One move of a book.
struct Entry<V> {
    mv: Move<V>,
    move_span: Range<usize>,
    /// For the mover.
    score: Option<Score>,
}

/// Parses a line of a move, which is a slice of `text`. `None` if it says that there is no move.
fn parse_entry<V: Variant>(line: &str, text: &str) -> Result<Option<Entry<V>>, ParseError> {
    let mut fields = words(line);
    let move_text = fields.next().unwrap_or(line);
    if NO_MOVE.contains(&move_text) {
        return Ok(None);
    }
    let move_span = span_of(move_text, text);
    let Some(mv) = Move::from_usi(move_text.as_bytes()) else {
        let why = format!("this is not a USI move of {}", V::RULES.name);
        return Err(ParseError::syntax(move_span, why));
    };
    let _reply = fields.next();
    let score = match fields.next().filter(|word| !word.eq_ignore_ascii_case("none")) {
        Some(word) => Some(Score(word.parse().map_err(|_| {
            ParseError::syntax(span_of(word, text), "this is not a score in centipawns")
        })?)),
        None => None,
    };
    Ok(Some(Entry { mv, move_span, score }))
}
