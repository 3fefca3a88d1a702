//! Reading a record in any format, and what the pipeline and the commands can then do with it.

use kifuset_core::text::count_lines;
use kifuset_core::{
    Color, Error, Format, FormatFamily, GameChoice, GameId, GameInfo, GameName, Labels, Outcome,
    PackedPosition, ParseError, RawRecord, RecordCopy, RejectKind, Result, Rows, Sides, Symmetry,
    SymmetryChoice, Target, Trace, UNKNOWN_PLY, name_of,
};

use super::record::Record;
use super::{csa, jkf, json, kif, remark, teacher, trace, usi};
use crate::rules::packed::length;
use crate::rules::{Flip, Packed, Packer, Variant};

/// A line can take far more memory than its bytes, so the number of lines is limited too.
const MAX_LINES: usize = 1_000_000;

pub(crate) fn read<'a, V: Variant>(
    raw: &'a RawRecord,
    choice: GameChoice,
) -> Result<Record<'a, V>, ParseError> {
    if let Some(row) = &raw.stored {
        return Record::of_stored_row(raw.bytes, row);
    }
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

impl<V: Variant> Record<'_, V> {
    /// The `ply` label of the position after so many of the record's moves.
    fn ply_after(&self, moves: usize) -> u16 {
        let ply = self.moves_before_start().unwrap_or(0).saturating_add(moves);
        u16::try_from(ply).unwrap_or(UNKNOWN_PLY)
    }

    fn push_rows(&self, all_results: bool, rows: &mut Rows) {
        if let Some(given) = &self.given_rows {
            rows.extend(given.view());
        } else if self.is_bare_position {
            let ply = self.moves_before_start().map_or(UNKNOWN_PLY, |_| self.ply_after(0));
            Packed::new(&self.start).push_to(rows, Labels { ply, ..Labels::UNKNOWN });
        } else {
            self.push_main_line(all_results, rows);
        }
    }

    fn push_main_line(&self, all_results: bool, rows: &mut Rows) {
        let ending = self.main.ending;
        let trusted = ending.filter(|ending| all_results || ending.reason.is_decided_by_play());
        let outcome = trusted.and_then(|ending| ending.outcome);
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));

        let first_row = rows.len();
        let mut packer = Packer::new(self.start.clone());
        rows.reserve(self.main.moves.len());
        for (index, played) in self.main.moves.iter().enumerate() {
            let labels = Labels {
                value: values[packer.position().turn().index()],
                move_code: played.mv.code(),
                ply: self.ply_after(index),
                ..Labels::UNKNOWN
            };
            packer.packed().push_to(rows, labels);
            packer.play(played.mv);
        }

        let new_rows = &mut rows.labels_mut()[first_row..];
        if ending.is_some_and(|ending| !packer.position().result_survives_swap(ending.reason)) {
            for labels in new_rows.iter_mut() {
                labels.swappable = false;
            }
        }
        for (index, score) in remark::scores(&self.main.comments) {
            if let Some(labels) = new_rows.get_mut(index).filter(|labels| labels.eval.is_nan()) {
                labels.eval = score.eval_for(self.start.turn().swapped_if(index % 2 == 1));
            }
        }
    }
}

impl<V: Variant> kifuset_core::Record for Record<'_, V> {
    fn game_id(&self) -> GameId {
        V::RULES.name.into()
    }

    fn info(&self) -> Option<GameInfo<'_>> {
        let header = &self.header;
        let ending = self.main.ending;
        (!self.is_bare_position).then(|| GameInfo {
            players: Sides::from_fn(|color| header.player(color)),
            ratings: Sides::from_fn(|color| header.rating(color)),
            result: ending.and_then(|ending| ending.outcome),
            reason: ending.map(|ending| ending.reason),
            moves: self.main.moves.len(),
            date: ["start_time", "対局日", "end_time"].into_iter().find_map(|key| header.get(key)),
            handicap: self.start.lacks_pieces(),
            ..GameInfo::default()
        })
    }

    fn count_rows(&self) -> usize {
        let moves = self.main.moves.len() + usize::from(self.is_bare_position);
        self.given_rows.as_ref().map_or(moves, Rows::len)
    }

    fn append_rows(&self, all_results: bool, rows: &mut Rows) -> Result<(), ParseError> {
        self.push_rows(all_results, rows);
        Ok(())
    }

    fn export(&self, all_results: bool, target: Target, out: &mut Vec<u8>) -> Result<usize> {
        if V::RULES.name != GameName::Shogi {
            let format = name_of(&target);
            return Err(Error::data(format!("{format} holds only shogi, not {}", V::RULES.name)));
        }
        let mut rows = Rows::new(length(V::RULES));
        self.push_rows(all_results, &mut rows);
        let reason = self.main.ending.map(|ending| ending.reason);
        Ok(teacher::write(rows.view(), self.given_rows.is_none(), reason, target, out))
    }

    fn copies(&self, raw: &RawRecord, choice: SymmetryChoice) -> Result<Vec<RecordCopy>> {
        let copy = |&flip: &Flip| {
            let mut text = Vec::new();
            self.flipped(flip).write(raw, raw.file.format.target(), &mut text)?;
            Ok(RecordCopy { symmetry: flip.name(), text })
        };
        Flip::chosen(choice)?.iter().map(copy).collect()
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
