//! Reading a [`ShogiRecord`] in any format, and offering it to the rest of kifuset as a [`Record`].

use kifuset_core::text::count_lines;
use kifuset_core::{
    Error, ExportCounts, ExportOptions, Format, FormatFamily, GameChoice, GameId, GameInfo,
    GameName, PackedPosition, ParseError, RawRecord, Record, RecordCopy, RejectKind, Result, Rows,
    Sides, Symmetry, SymmetryChoice, Target, Trace, name_of,
};

use super::record::{GivenLabels, MAX_LINES, ShogiRecord};
use super::{csa, jkf, json, kif, teacher, trace, usi};
use crate::rules::packed::length;
use crate::rules::{Flip, Packed, Variant};

/// Parses a record with the reader for its format, and checks each of its moves.
pub(crate) fn read<'a, V: Variant>(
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
    match raw.file.format.family() {
        FormatFamily::Csa => csa::read(raw.text(), choice),
        FormatFamily::Usi => usi::read(raw.text(), choice),
        FormatFamily::Kif => kif::read(raw.text(), choice),
        FormatFamily::Jkf => jkf::read(raw.text(), choice),
        FormatFamily::Teacher => teacher::read(raw.file.format, raw.bytes, choice),
        FormatFamily::Sgf => Err(ParseError::wrong_game(0..0, GameName::Go, V::RULES.name)),
    }
}

impl<V: Variant> Record for ShogiRecord<'_, V> {
    fn game_id(&self) -> GameId {
        V::RULES.name.into()
    }

    fn info(&self) -> Option<GameInfo<'_>> {
        if self.is_bare_position {
            return None;
        }
        let header = &self.header;
        let ending = self.main.ending;
        Some(GameInfo {
            players: Sides::from_fn(|color| header.player(color)),
            ratings: Sides::from_fn(|color| header.rating(color)),
            result: ending.and_then(|ending| ending.outcome),
            reason: ending.map(|ending| ending.reason),
            moves: self.main.moves.len(),
            date: header.date(),
            handicap: self.start.lacks_pieces(),
            ..GameInfo::default()
        })
    }

    fn count_rows(&self) -> usize {
        if let GivenLabels::Rows(given) = &self.given_labels {
            given.len()
        } else if self.is_bare_position {
            1
        } else {
            self.main.moves.len()
        }
    }

    fn append_rows(&self, all_results: bool, rows: &mut Rows) -> Result<(), ParseError> {
        self.push_rows(all_results, rows);
        Ok(())
    }

    fn export(&self, options: ExportOptions, out: &mut Vec<u8>) -> Result<ExportCounts> {
        if V::RULES.name != GameName::Shogi {
            let format = name_of(&options.target);
            return Err(Error::data(format!("{format} holds only shogi, not {}", V::RULES.name)));
        }
        let has_moves = matches!(self.given_labels, GivenLabels::None) && !self.is_bare_position;
        if has_moves && options.target != Target::Hcpe3 {
            let labels = self.labels_of_moves(options.all_results);
            return Ok(teacher::write_game(
                Packed::new(&self.start).bytes(),
                &labels,
                options,
                out,
            ));
        }
        let mut rows = Rows::new(length(V::RULES));
        self.push_rows(options.all_results, &mut rows);
        let reason = self.main.ending.map(|ending| ending.reason);
        Ok(teacher::write(rows.view(), reason, options, out))
    }

    fn copies(&self, raw: &RawRecord, choice: SymmetryChoice) -> Result<Vec<RecordCopy>> {
        // A copy keeps the charset of its original, so it also keeps the line that names it.
        let charset_line = match raw.text().lines().next() {
            Some(line) if line.starts_with("'CSA encoding=") => format!("{line}\n"),
            _ => String::new(),
        };
        let mut copies = Vec::new();
        for &flip in Flip::chosen(choice)? {
            let mut text = charset_line.clone().into_bytes();
            self.flipped(flip).write(raw, raw.file.format.target(), &mut text)?;
            copies.push(RecordCopy { symmetry: flip.name(), text });
        }
        Ok(copies)
    }

    fn position_text(&self, ply: usize) -> Option<String> {
        self.positions().nth(ply).map(|position| self.sfen(&position, ply).to_string())
    }

    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace> {
        trace::trace(self, keys)
    }

    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()> {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = match target {
            // A binary format is written by `export`. Its text form is JSON.
            Target::Json | Target::Hcpe | Target::Hcpe3 | Target::Psv => {
                json::write(self, raw, out);
                Ok(())
            }
            Target::Jkf => {
                jkf::write(self, out);
                Ok(())
            }
            Target::Sgf => return Err(Error::data(format!("sgf holds Go, not {}", V::RULES.name))),
            Target::Csa => csa::write(self, &mut text),
            Target::Kif => kif::write(self, Format::Kif, &mut text),
            Target::Ki2 => kif::write(self, Format::Ki2, &mut text),
            Target::Usi => usi::write(self, &mut text),
            Target::Sfen => usi::write_positions(self, &mut text),
        };
        out.extend_from_slice(text.as_bytes());
        Ok(())
    }
}
