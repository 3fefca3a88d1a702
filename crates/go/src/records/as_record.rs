//! A [`GoRecord`] as a [`Record`], which is what the pipeline and the commands work with.

use kifuset_core::{
    Annotations, Color, CopyChoice, Error, ExportCounts, ExportOptions, GameId, GameInfo, GameName,
    Labels, Outcome, PackedPosition, ParseError, RawRecord, Reason, Record, RecordCopy,
    RecordOutline, RecordStats, Result, RowOptions, Rows, Sides, Target, Trace, name_of,
};

use super::hash::game_hash;
use super::property::PropertyName;
use super::record::GoRecord;
use super::token::Token;
use super::transform::copies;
use super::{json, stats, trace, write};
use crate::rules::{GameTargets, Packed, Size};

/// How many rows are reserved at the start of a batch, which is enough for most batches. Rows are
/// so large that growing the list would cost as much as making them.
const ROWS_PER_BATCH: usize = 1536;

/// A record on a board of any size, read by a job whose dataset has boards of side `N`.
struct RecordInJob<'a, const N: usize, const L: usize> {
    record: GoRecord<'a>,
}

/// Reads a record for a job whose dataset has boards of side `N`.
pub(crate) fn read<'a, const N: usize, const L: usize>(
    raw: &'a RawRecord,
) -> Result<Box<dyn Record + 'a>, ParseError> {
    Ok(Box::new(RecordInJob::<N, L> { record: GoRecord::read(raw)? }))
}

impl<const N: usize, const L: usize> Record for RecordInJob<'_, N, L> {
    fn game_id(&self) -> GameId {
        // A board that no dataset can have counts as 19x19. That dataset then refuses the record.
        let side = self.record.dataset_side().unwrap_or(Size::USUAL.rows);
        GameId { name: GameName::Go, size: Some(side) }
    }

    fn info(&self) -> Option<GameInfo<'_>> {
        let GoRecord { header, stored_labels, .. } = &self.record;
        if stored_labels.is_some() {
            return None;
        }
        let handicap_stones = self.record.handicap_stones();
        Some(GameInfo {
            players: Sides::from_fn(|color| header.player(color)),
            ratings: Sides::from_fn(|color| header.rating(color)),
            ranks: Sides::from_fn(|color| header.player_rank(color)),
            result: header.outcome,
            reason: header.reason,
            moves: self.count_rows(),
            date: header.date(),
            handicap: handicap_stones > 0,
            handicap_stones: Some(handicap_stones),
            rules: header.rules(),
            komi: header.komi,
            margin: header.margin(),
            ..GameInfo::default()
        })
    }

    fn stats(&self, _: &RawRecord) -> RecordStats {
        let GoRecord { tree, header, .. } = &self.record;
        tree.as_ref().map(|tree| stats::of_header(tree, header)).unwrap_or_default()
    }

    fn count_rows(&self) -> usize {
        if self.record.stored_labels.is_some() {
            1
        } else {
            self.record.line.moves.len() - self.record.setup_moves()
        }
    }

    fn check_trainable(&self) -> Result<(), ParseError> {
        self.record.check_trainable()
    }

    fn annotations(&self) -> Annotations {
        let mut found =
            Annotations { has_territory: self.record.owners().is_some(), ..Annotations::default() };
        let Some(tree) = &self.record.tree else { return found };
        for value in tree.main_values().filter(|value| !tree.trimmed(value).is_empty()) {
            found.header_fields += usize::from(value.node == 0 && !value.name.is_setup());
            found.comments += usize::from(value.name == PropertyName::of("C"));
            found.timed_moves += usize::from(value.name.is_among(&["BL", "WL"]));
        }
        // Some servers open a tree for each move, so only a tree that follows another is a variation.
        let mut is_after_tree = false;
        for token in tree.tokens() {
            found.variations += usize::from(is_after_tree && token == Token::Open);
            is_after_tree = token == Token::Close;
        }
        found
    }

    fn game_hash(&self) -> u128 {
        // The hash includes the moves that place a handicap. Existing datasets were hashed that way,
        // and an append must recognise their games and give them the same split.
        game_hash(&self.record.line)
    }

    fn has_setup_moves(&self) -> bool {
        self.record.setup_moves() > 0
    }

    fn copies(&self, raw: &RawRecord, choice: CopyChoice) -> Result<Vec<RecordCopy>> {
        copies(raw.bytes, choice).map_err(|error| Error::data(error.message()))
    }

    fn append_rows(&self, options: RowOptions, rows: &mut Rows) -> Result<(), ParseError> {
        self.record.check_size(Size::square(N))?;
        self.record.check_trainable()?;
        let GoRecord { header, line, stored_labels, .. } = &self.record;
        if let Some(labels) = *stored_labels {
            Packed::<N, L>::at_ply(line, 0).push_to(rows, labels);
            return Ok(());
        }
        // Servers often give no reason for a win by play, so only these two reasons are distrusted.
        let is_trusted =
            options.all_results || !matches!(header.reason, Some(Reason::Time | Reason::Forfeit));
        let outcome = if is_trusted { header.outcome } else { None };
        let values = Color::BOTH.map(|mover| Outcome::value(outcome, mover));
        if rows.is_empty() {
            rows.reserve(ROWS_PER_BATCH);
        }
        let first_row = rows.len();
        let line = &*self.record.played_line();
        Packed::<N, L>::for_each_position(line, |ply, position| {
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
        let wants_owners = Packed::<N, L>::SPEC.ownership_at(rows.stride()).is_some();
        let owners = if wants_owners { self.record.owners() } else { None };
        let sign = f64::from(values[Color::Black.index()]);
        let lead = header.margin().map(|margin| sign * margin);
        GameTargets { komi: header.komi, lead, owners: owners.as_deref() }
            .add_to::<N, L>(rows, first_row);
        Ok(())
    }

    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()> {
        match target {
            Target::Json => json::write(&self.record, raw, out),
            Target::Sgf => out.extend_from_slice(write::sgf_text(&self.record).as_bytes()),
            _ => return Err(not_for_go(target)),
        }
        Ok(())
    }

    fn export(&self, options: ExportOptions, _: &mut Vec<u8>) -> Result<ExportCounts> {
        Err(not_for_go(options.target))
    }

    fn main_line(&self) -> Result<Rows, ParseError> {
        self.record.check_size(Size::square(N))?;
        let GoRecord { line, stored_labels, .. } = &self.record;
        let first_ply = stored_labels.map_or(0, |labels| labels.ply);
        let mut rows = Rows::new(Packed::<N, L>::STRIDE);
        Packed::<N, L>::for_each_position(line, |index, position| {
            let move_code = line.moves.get(index).map_or(0, |mv| line.size.move_code(mv.point));
            position.push_to(&mut rows, Labels { move_code, ..Labels::UNKNOWN });
        });
        rows.labels_mut()[0].ply = first_ply;
        Ok(rows)
    }

    fn outline(&self) -> RecordOutline {
        json::outline(&self.record)
    }

    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace> {
        trace::trace(&self.record.line, keys)
    }

    fn position_text(&self, ply: usize) -> Option<String> {
        let line = &self.record.line;
        if ply > line.moves.len() {
            return None;
        }
        Some(line.position(ply).to_string())
    }
}

fn not_for_go(target: Target) -> Error {
    Error::data(format!("{} holds shogi, not Go; use --to sgf or json", name_of(&target)))
}
