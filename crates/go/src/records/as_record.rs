//! What the pipeline and the commands can do with a Go record.

use kifuset_core::{
    Color, Error, GO_SIZES, GameId, GameInfo, GameName, Labels, MAX_MOVES, Outcome, PackedPosition,
    ParseError, RawRecord, Reason, RejectKind, Result, Rows, Sides, Target, Trace, name_of,
};

use super::record::Record;
use super::{json, trace, write};
use crate::rules::{Packed, Size};

/// Room for the rows of most batches. Rows are so large that growing the list would cost as much as
/// making them.
const ROWS_PER_BATCH: usize = 1536;

/// A record on a board of any size, read by a job whose dataset has boards of side `N`.
struct RecordInJob<'a, const N: usize, const L: usize>(Record<'a>);

pub(crate) fn read<'a, const N: usize, const L: usize>(
    raw: &'a RawRecord,
) -> Result<Box<dyn kifuset_core::Record + 'a>, ParseError> {
    Ok(Box::new(RecordInJob::<N, L>(Record::read(raw)?)))
}

impl<const N: usize, const L: usize> kifuset_core::Record for RecordInJob<'_, N, L> {
    /// A board that no dataset can have counts as the usual one, which then refuses the record.
    fn game_id(&self) -> GameId {
        GameId { name: GameName::Go, size: Some(self.0.dataset_side().unwrap_or(Size::USUAL.rows)) }
    }

    fn info(&self) -> Option<GameInfo<'_>> {
        let Record { header, line, stored, .. } = &self.0;
        stored.is_none().then(|| GameInfo {
            players: Sides::from_fn(|color| header.player(color)),
            ratings: Sides::from_fn(|color| header.rating(color)),
            result: header.outcome,
            reason: header.reason,
            moves: line.moves.len(),
            date: header.date(),
            handicap: self.0.is_handicap_game(),
            komi: header.komi,
            ..GameInfo::default()
        })
    }

    fn count_rows(&self) -> usize {
        if self.0.stored.is_some() { 1 } else { self.0.line.moves.len() }
    }

    fn append_rows(&self, all_results: bool, rows: &mut Rows) -> Result<(), ParseError> {
        self.0.check_fits_dataset(Size::square(N))?;
        let Record { header, line, stored, .. } = &self.0;
        if let Some(labels) = *stored {
            Packed::<N, L>::after(line, 0).push_to(rows, labels);
            return Ok(());
        }
        // Servers often give no reason for a win by play, so only these two reasons are distrusted.
        let is_trusted =
            all_results || !matches!(header.reason, Some(Reason::Time | Reason::Forfeit));
        let outcome = if is_trusted { header.outcome } else { None };
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));
        if rows.is_empty() {
            rows.reserve(ROWS_PER_BATCH);
        }
        Packed::<N, L>::along(line, |ply, position| {
            if let Some(mv) = line.moves.get(ply) {
                let labels = Labels {
                    value: values[mv.color.index()],
                    move_code: line.size.move_code(mv.point),
                    ply: ply as u16,
                    ..Labels::UNKNOWN
                };
                position.push_to(rows, labels);
            }
        });
        Ok(())
    }

    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()> {
        match target {
            Target::Json => json::write(&self.0, raw, out),
            Target::Sgf => out.extend_from_slice(write::text(&self.0).as_bytes()),
            _ => return Err(not_for_go(target)),
        }
        Ok(())
    }

    fn export(&self, _: bool, target: Target, _: &mut Vec<u8>) -> Result<usize> {
        Err(not_for_go(target))
    }

    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace> {
        trace::trace(&self.0.line, keys)
    }

    fn position_text(&self, ply: usize) -> Option<String> {
        let line = &self.0.line;
        (ply <= line.moves.len()).then(|| line.position(ply).to_string())
    }
}

fn not_for_go(target: Target) -> Error {
    Error::data(format!("{} holds shogi, not Go; use --to sgf or json", name_of(&target)))
}

impl Record<'_> {
    /// The side of the board, if a dataset can have it.
    fn dataset_side(&self) -> Option<u8> {
        GO_SIZES.into_iter().find(|&side| Size::square(side.into()) == self.line.size)
    }

    /// Refuses a good record that a dataset with boards of size `wanted` must not hold.
    fn check_fits_dataset(&self, wanted: Size) -> Result<(), ParseError> {
        let size = self.line.size;
        if size != wanted {
            let why = match self.dataset_side() {
                Some(_) => format!("the board is {size}, not {wanted}"),
                None => format!("the board is {size}, and datasets have only 9x9, 13x13 or 19x19"),
            };
            return Err(self.fault_at("SZ", RejectKind::OtherSize, why));
        }
        if self.lacks_handicap_stones() {
            let why =
                "the handicap stones are missing from the record, so its positions never arose";
            return Err(self.fault_at("HA", RejectKind::BadPosition, why));
        }
        if self.line.moves.len() > MAX_MOVES {
            let why = format!("a game in a dataset may have {MAX_MOVES} moves at most");
            return Err(ParseError::new(RejectKind::TooLarge, 0..0, why));
        }
        Ok(())
    }
}
