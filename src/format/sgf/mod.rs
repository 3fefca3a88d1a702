//! Go records: SGF as it is really found, on a board of any size.

mod charset;
mod header;
mod json;
mod record;
mod token;
mod trace;
mod tree;
mod turn;
mod write;

use record::Record;
pub(super) use trace::Twins;
pub(super) use tree::{has_tree, split, starts_with_tree};
pub(super) use turn::copies;

use super::{
    AnyRecord, Cause, Expectation, Fault, GameFacts, MAX_MOVES, RawRecord, Recorded, Sides, Target,
    Trace,
};
use crate::error::{Error, Result};
use crate::game::{
    Color, Edition, GO_SIZES, GameName, Labels, Outcome, Reason, Rows, Sample, name_of,
};
use crate::go::{Go, Packed, Size};

/// Room for most batches. Rows are so large that growing would cost as much as making them.
const ROWS_PER_BATCH: usize = 1536;

/// The charset in which to quote a record that may be broken.
pub(super) fn encoding(record: &[u8]) -> &'static encoding_rs::Encoding {
    charset::encoding(record, token::Stepping::Plain)
}

impl AnyRecord for Record<'_> {
    /// A board that no dataset can have counts as the usual one, which then refuses it.
    fn edition(&self) -> Edition {
        Edition { name: GameName::Go, size: Some(self.dataset_side().unwrap_or(Size::USUAL.rows)) }
    }

    fn facts(&self) -> Option<GameFacts<'_>> {
        let header = &self.header;
        self.stored.is_none().then(|| GameFacts {
            players: Sides {
                black: header.player(Color::Black),
                white: header.player(Color::White),
            },
            ratings: Sides {
                black: header.rating(Color::Black),
                white: header.rating(Color::White),
            },
            result: header.outcome,
            reason: header.reason,
            moves: self.line.moves.len(),
            date: header.date(),
            handicap: self.is_handicap_game(),
            komi: header.komi,
            ..GameFacts::default()
        })
    }

    fn count_samples(&self) -> usize {
        if self.stored.is_some() { 1 } else { self.line.moves.len() }
    }

    fn export(&self, _: bool, target: Target, _: &mut Vec<u8>) -> Result<usize> {
        Err(not_for_go(target))
    }

    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace> {
        trace::trace(&self.line, keys)
    }

    fn position_text(&self, ply: usize) -> Option<String> {
        (ply <= self.line.moves.len()).then(|| self.line.position(ply).to_string())
    }

    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()> {
        match target {
            Target::Json => json::write(self, raw, out),
            Target::Sgf => out.extend_from_slice(write::text(self).as_bytes()),
            _ => return Err(not_for_go(target)),
        }
        Ok(())
    }
}

fn not_for_go(target: Target) -> Error {
    Error::data(format!("{} holds shogi, not Go; use --to sgf or json", name_of(&target)))
}

impl Record<'_> {
    fn dataset_side(&self) -> Option<u8> {
        GO_SIZES.into_iter().find(|&side| Size::square(side.into()) == self.line.size)
    }
}

impl<const N: usize, const L: usize> Recorded for Go<N, L> {
    type Record<'a> = Record<'a>;

    fn read<'a>(raw: &'a RawRecord, _: Expectation) -> Result<Record<'a>, Fault> {
        Record::read(raw)
    }

    fn admit(record: &Record) -> Result<(), Fault> {
        let size = record.line.size;
        if size != Size::square(N) {
            let why = match record.dataset_side() {
                Some(_) => format!("the board is {size}, not {N}x{N}"),
                None => format!("the board is {size}, and datasets have only 9x9, 13x13 or 19x19"),
            };
            return Err(record.fault_at("SZ", Cause::OtherSize, why));
        }
        if record.lacks_handicap_stones() {
            let why =
                "the handicap stones are missing from the record, so its positions never arose";
            return Err(record.fault_at("HA", Cause::BadPosition, why));
        }
        if record.line.moves.len() > MAX_MOVES {
            let why = format!("a game in a dataset may have {MAX_MOVES} moves at most");
            return Err(Fault::new(Cause::TooLarge, 0..0, why));
        }
        Ok(())
    }

    fn samples(record: &Record, all_results: bool, rows: &mut Rows<Self>) {
        let (line, header) = (&record.line, &record.header);
        if let Some(labels) = record.stored {
            return rows.samples.push(Sample { position: Packed::after(line, 0), labels });
        }
        // Servers often give no reason for a win by play.
        let is_trusted =
            all_results || !matches!(header.reason, Some(Reason::Time | Reason::Forfeit));
        let values =
            Color::BOTH.map(|mover| Outcome::value(header.outcome.filter(|_| is_trusted), mover));
        rows.samples.reserve(
            if rows.samples.is_empty() { ROWS_PER_BATCH } else { 0 }.max(line.moves.len()),
        );
        Packed::along(line, |ply, &position| {
            if let Some(mv) = line.moves.get(ply) {
                let (value, move_code) = (values[mv.color.index()], line.size.move_code(mv.point));
                let labels = Labels { value, move_code, ply: ply as u16, ..Labels::UNKNOWN };
                rows.samples.push(Sample { position, labels });
            }
        });
    }
}
