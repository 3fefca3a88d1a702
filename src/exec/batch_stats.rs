//! [`BatchStats`]: checking and counting the records of a batch, without keeping them.

use kifuset_core::{Format, GameId, GameName, ParseError, RawRecord, RowsOut};

use crate::games::{self, read_record};
use crate::input::{Batch, BatchReader, Rejects, TeacherRows};

/// The counts of a batch's good records, and its rejects.
#[derive(Default)]
pub(crate) struct BatchStats {
    pub games: u64,
    pub positions: u64,
    pub record_bytes: u64,
    /// The game of the first good record.
    pub first_game: Option<GameId>,
    pub has_soft_policy: bool,
    pub rejects: Rejects,
}

impl BatchStats {
    pub fn of(batch: &Batch, game: Option<GameName>) -> Self {
        let mut counter = Counter { game, stats: Self::default() };
        let rejects = batch.read_records(&mut counter);
        Self { rejects, ..counter.stats }
    }
}

struct Counter {
    /// The value of `--game`.
    game: Option<GameName>,
    stats: BatchStats,
}

impl BatchReader for Counter {
    fn read_record(&mut self, raw: &RawRecord) -> Result<usize, ParseError> {
        let stats = &mut self.stats;
        let record = read_record(raw, self.game)?;
        record.check_trainable()?;
        stats.games += 1;
        stats.positions += record.count_rows() as u64;
        stats.record_bytes += raw.bytes.len() as u64;
        stats.first_game.get_or_insert_with(|| record.game_id());
        stats.has_soft_policy |= raw.file.format == Format::Hcpe3;
        Ok(0)
    }

    fn read_rows(&mut self, rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        let game = games::game(self.game.unwrap_or(GameName::Shogi).into()).ok()?;
        let fault = game.teacher_codec()?.read(rows.format, rows.bytes, RowsOut::Nothing).err();
        let good_rows = rows.good_rows(&fault) as u64;
        let stats = &mut self.stats;
        stats.games += good_rows;
        stats.positions += good_rows;
        stats.record_bytes += good_rows * rows.format.row_bytes() as u64;
        if good_rows > 0 {
            stats.first_game.get_or_insert(game.spec().id);
        }
        Some((0, fault))
    }
}
