//! Reading a [`ShogiRecord`] in any format.

use kifuset_core::text::count_lines;
use kifuset_core::{Format, FormatFamily, GameChoice, GameName, ParseError, RawRecord, RejectKind};

use super::record::{MAX_LINES, ShogiRecord};
use super::sites::{lishogi, yaneuraou};
use super::start::unless_passed_over;
use super::{csa, jkf, kif, pgn, teacher, usi};
use crate::rules::{Notation, Rules, Variant, with_variant};

/// Parses a record with the reader for its format, and checks each of its moves.
#[inline]
pub(crate) fn read<'a, V: Variant>(
    raw: &'a RawRecord,
    choice: GameChoice,
) -> Result<ShogiRecord<'a, V>, ParseError> {
    let choice = match raw.named_game {
        Some(name) if name != V::RULES.name => {
            return Err(ParseError::wrong_game(0..0, name, V::RULES.name));
        }
        Some(_) => GameChoice::Named,
        None => choice,
    };
    read_format(raw, choice).map_err(|error| explain::<V>(error, raw, choice))
}

fn read_format<'a, V: Variant>(
    raw: &'a RawRecord,
    choice: GameChoice,
) -> Result<ShogiRecord<'a, V>, ParseError> {
    if let Some(row) = &raw.stored {
        return ShogiRecord::of_stored_row(raw.bytes, row);
    }
    // A short record cannot have too many lines, so its lines are not counted.
    if raw.bytes.len() > MAX_LINES && raw.is_text() && count_lines(raw.bytes) > MAX_LINES as u64 {
        let why = format!("a record may have {MAX_LINES} lines at most");
        return Err(ParseError::new(RejectKind::TooLarge, 0..0, why));
    }
    let format = raw.file.format;
    match format.family() {
        FormatFamily::Csa => csa::read(raw.text(), choice),
        FormatFamily::Usi => usi::read(raw.text(), usi::usual_notation(format), choice),
        FormatFamily::Kif => kif::read(raw.text(), choice),
        FormatFamily::Jkf => jkf::read(raw.text(), choice),
        FormatFamily::Pgn => unless_passed_over(pgn::read(raw.text(), choice), choice),
        FormatFamily::Ndjson => {
            unless_passed_over(lishogi::read_ndjson(raw.text(), choice), choice)
        }
        FormatFamily::Db => yaneuraou::read(raw.text(), choice),
        FormatFamily::Teacher => teacher::read(format, raw.bytes, choice),
        FormatFamily::Sgf => Err(ParseError::wrong_game(0..0, GameName::Go, V::RULES.name)),
    }
}

/// Adds what the reader cannot know to an error.
#[cold]
fn explain<V: Variant>(error: ParseError, raw: &RawRecord, choice: GameChoice) -> ParseError {
    if !raw.is_text() {
        return error;
    }
    if error.other_game().is_some() && choice == GameChoice::Named && is_book_line(raw) {
        // A book of another game gets one message, at its first position.
        return if raw.game == 0 {
            error.with_hint("the book's other positions of that game are passed over")
        } else {
            error.passing_over()
        };
    }
    if V::RULES.name == GameName::Shogi && error.kind() == RejectKind::IllegalMove {
        let flags: Vec<_> =
            better_games(raw, &error).map(|game| format!("--game {game}")).collect();
        if !flags.is_empty() {
            return error.with_hint(&format!("the move is legal with {}", flags.join(" or ")));
        }
    }
    error
}

fn is_book_line(raw: &RawRecord) -> bool {
    match raw.file.format {
        Format::Db | Format::Fen => true,
        Format::Usi => usi::notation_of(raw.text(), Notation::Sfen) == Notation::Fen,
        _ => false,
    }
}

/// The variants in which a record that fails as shogi can be read furthest. This finds a record
/// that names no start position, and so was taken for shogi.
fn better_games(raw: &RawRecord, error: &ParseError) -> impl Iterator<Item = GameName> {
    let bytes_read = |rules: &Rules| {
        let error = with_variant!(rules.name, W => read_format::<W>(raw, GameChoice::Named).err());
        match error.flatten() {
            None => usize::MAX,
            Some(error) if error.other_game().is_some() => 0,
            Some(error) => error.span().start,
        }
    };
    let others = Rules::ALL.iter().filter(|rules| rules.name != GameName::Shogi);
    let reached: Vec<_> = others.map(|rules| (rules.name, bytes_read(rules))).collect();
    let furthest = reached.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0);
    let is_better = furthest > error.span().start;
    reached
        .into_iter()
        .filter(move |&(_, bytes)| is_better && bytes == furthest)
        .map(|(game, _)| game)
}
