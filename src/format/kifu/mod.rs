//! Shogi records: one model, and a reader and a writer for each format around it.

pub(super) mod csa;
mod ending;
mod flip;
mod handicap;
mod header;
mod japanese;
pub(super) mod jkf;
mod json;
pub(super) mod kif;
mod record;
mod remark;
mod replayer;
pub(super) mod teacher;
mod trace;
mod tree;
pub(super) mod usi;
mod walk;

use record::Record;

use super::{
    AnyRecord, Cause, Copies, Expectation, Fault, Format, GameFacts, RawRecord, Recorded, Sides,
    Target, Trace, count_lines,
};
use crate::error::{Error, Result};
use crate::game::{
    Color, Edition, Game, GameName, Labels, Outcome, Rows, Sample, Symmetry, SymmetryChoice,
    UNKNOWN_PLY, name_of,
};
use crate::shogi::{Flip, Packed, Packer, Variant};

const MAX_LINES: usize = 1_000_000;

impl<V: Variant> Recorded for V {
    type Record<'a> = Record<'a, V>;

    fn read<'a>(raw: &'a RawRecord, expectation: Expectation) -> Result<Record<'a, V>, Fault> {
        if let Some(row) = &raw.stored {
            return Record::of_stored_row(raw.bytes, row);
        }
        // Each line can cost far more memory than its bytes.
        if raw.bytes.len() > MAX_LINES && raw.is_text() && count_lines(raw.bytes) > MAX_LINES as u64
        {
            return Err(Fault::new(
                Cause::TooLarge,
                0..0,
                format!("a record may have {MAX_LINES} lines at most"),
            ));
        }
        match raw.file.format {
            Format::Csa => csa::read(raw.text(), expectation),
            Format::Usi => usi::read(raw.text(), expectation),
            Format::Kif | Format::Ki2 => kif::read(raw.text(), expectation),
            Format::Jkf => jkf::read(raw.text(), expectation),
            format @ (Format::Hcpe | Format::Hcpe3 | Format::Psv) => {
                teacher::read(format, raw.bytes, expectation)
            }
            Format::Sgf => Err(Fault::wrong_game(0..0, GameName::Go, V::RULES.name)),
        }
    }

    fn samples(record: &Record<V>, all_results: bool, rows: &mut Rows<V>) {
        if let Some(given) = &record.given_rows {
            return rows.extend(given.block());
        }
        let samples = &mut rows.samples;
        let ply = |played: usize| {
            let ply = record.moves_before_start().unwrap_or(0).saturating_add(played);
            u16::try_from(ply).unwrap_or(UNKNOWN_PLY)
        };
        if record.is_bare_position {
            let ply = record.moves_before_start().map_or(UNKNOWN_PLY, |_| ply(0));
            let labels = Labels { ply, ..Labels::UNKNOWN };
            return samples.push(Sample { position: Packed::new(&record.start), labels });
        }
        let ending = record.main.ending;
        let trusted = ending.filter(|ending| all_results || ending.reason.is_decided_by_play());
        let outcome = trusted.and_then(|ending| ending.outcome);
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));

        let (first, mut packer) = (samples.len(), Packer::new(record.start.clone()));
        samples.extend(record.main.moves.iter().enumerate().map(|(index, played)| {
            let value = values[packer.position().turn().index()];
            let labels =
                Labels { value, move_code: played.mv.code(), ply: ply(index), ..Labels::UNKNOWN };
            let sample = Sample { position: packer.packed(), labels };
            packer.play(played.mv);
            sample
        }));
        let rows = &mut samples[first..];
        if ending.is_some_and(|ending| !packer.position().result_survives_swap(ending.reason)) {
            rows.iter_mut().for_each(|row| row.labels.swappable = false);
        }
        for (index, score) in remark::scores(&record.main.comments) {
            if let Some(row) = rows.get_mut(index).filter(|row| row.labels.eval.is_nan()) {
                row.labels.eval = score.eval_for(row.position.turn());
            }
        }
    }
}

impl<V: Variant> AnyRecord for Record<'_, V> {
    fn edition(&self) -> Edition {
        V::RULES.name.into()
    }

    fn facts(&self) -> Option<GameFacts<'_>> {
        let (header, ending) = (&self.header, self.main.ending);
        (!self.is_bare_position).then(|| GameFacts {
            players: Sides {
                black: header.player(Color::Black),
                white: header.player(Color::White),
            },
            ratings: Sides {
                black: header.rating(Color::Black),
                white: header.rating(Color::White),
            },
            result: ending.and_then(|ending| ending.outcome),
            reason: ending.map(|ending| ending.reason),
            moves: self.main.moves.len(),
            date: ["start_time", "対局日", "end_time"].into_iter().find_map(|key| header.get(key)),
            handicap: self.start.lacks_pieces(),
            ..GameFacts::default()
        })
    }

    fn count_samples(&self) -> usize {
        let moves = self.main.moves.len() + usize::from(self.is_bare_position);
        self.given_rows.as_ref().map_or(moves, |given| given.samples.len())
    }

    fn export(&self, all_results: bool, target: Target, out: &mut Vec<u8>) -> Result<usize> {
        if V::SQUARES != 81 {
            return Err(Error::data(format!(
                "{} holds only shogi, not {}",
                name_of(&target),
                V::RULES.name
            )));
        }
        let mut rows = Rows::default();
        V::samples(self, all_results, &mut rows);
        let reason = self.main.ending.map(|ending| ending.reason);
        Ok(teacher::write(&rows, self.given_rows.is_none(), reason, target, out))
    }

    fn copies(&self, raw: &RawRecord, choice: SymmetryChoice) -> Result<Copies> {
        let turn = |flip: Flip| {
            let mut text = Vec::new();
            self.flipped(flip)
                .write(raw, raw.file.format.target(), &mut text)
                .map(|()| (flip.name(), text))
        };
        V::symmetries_chosen(choice)?.into_iter().map(turn).collect()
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
