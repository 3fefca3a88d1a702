//! Opening books of FENs, which may be for a game that kifuset does not play.

use kifuset_core::text::{lines, words};
use kifuset_core::{Format, FormatFamily};

use super::usi::{notation_of, without_operations};
use crate::rules::{Notation, Sfen};

/// How many lines of a file are looked at.
const LINES_TO_JUDGE: usize = 64;

/// The first lines of a file of positions, each without its EPD operations.
fn first_positions(head: &[u8]) -> impl Iterator<Item = &str> {
    let lines = lines(head).map(|line| &head[line]).filter(|line| !line.starts_with(b"#"));
    let texts = lines.take(LINES_TO_JUDGE).map(|line| str::from_utf8(line).unwrap_or_default());
    texts.map(without_operations)
}

/// [`Format::Usi`] or [`Format::Fen`], if the first lines of a file prove one notation and not the
/// other. The file's lines that could be in either notation are then read in that one.
pub fn proven_line_format(head: &[u8]) -> Option<Format> {
    let has = |wanted, otherwise| {
        first_positions(head).any(|line| notation_of(line, otherwise) == wanted)
    };
    match (has(Notation::Sfen, Notation::Fen), has(Notation::Fen, Notation::Sfen)) {
        (true, false) => Some(Format::Usi),
        (false, true) => Some(Format::Fen),
        _ => None,
    }
}

/// If none of the first lines of a book is a position of a game that kifuset plays, says why the
/// first one is not.
pub fn why_book_of_other_game(format: Format, head: &[u8]) -> Option<String> {
    if format.family() != FormatFamily::Usi {
        return None;
    }
    let why_foreign = |line: &str| {
        if format != Format::Fen && notation_of(line, Notation::Sfen) != Notation::Fen {
            return None;
        }
        // Only the board tells the game. Other games have fields of their own after it.
        let board = words(line).find(|word| word.contains('/'))?;
        match Sfen::parse_as(&format!("{board} w"), Notation::Fen) {
            Ok(sfen) => sfen.setup.why_of_no_game(),
            Err(why) => Some(why),
        }
    };
    let mut causes = first_positions(head).map(why_foreign);
    let first = causes.next()??;
    causes.all(|cause| cause.is_some()).then_some(first)
}
