//! [`BatchStats`]: checking and counting the records of a batch, without keeping them.

use kifuset_core::{GameId, GameName, ParseError, RawRecord, RecordStats, RowsOut};

use crate::games::{self, read_record};
use crate::input::{Batch, BatchReader, ReadLog, TeacherRows};

/// The counts of a batch's good records, and its log.
#[derive(Default)]
pub(crate) struct BatchStats {
    pub games: u64,
    pub positions: u64,
    pub record_bytes: u64,
    /// The game of the first good record.
    pub first_game: Option<GameId>,
    pub has_soft_policy: bool,
    pub log: ReadLog,
}

impl BatchStats {
    pub fn of(batch: &Batch, game: Option<GameName>) -> Self {
        let mut counter = Counter { game, stats: Self::default() };
        let log = batch.read_records(&mut counter);
        Self { log, ..counter.stats }
    }
}

struct Counter {
    /// The value of `--game`.
    game: Option<GameName>,
    stats: BatchStats,
}

impl BatchReader for Counter {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        let stats = &mut self.stats;
        let record = read_record(raw, self.game)?;
        record.check_trainable()?;
        stats.games += 1;
        stats.positions += record.count_rows() as u64;
        stats.record_bytes += raw.bytes.len() as u64;
        stats.first_game.get_or_insert_with(|| record.game_id());
        let record_stats = record.stats(raw);
        stats.has_soft_policy |= record_stats.has_soft_policy;
        Ok((0, record_stats))
    }

    fn read_rows(&mut self, rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        let (spec, codec) = games::teacher_codec(self.game)?;
        let fault = codec.read(rows.format, rows.bytes, RowsOut::Nothing, None).err();
        let good_rows = rows.good_rows(&fault) as u64;
        let stats = &mut self.stats;
        stats.games += good_rows;
        stats.positions += good_rows;
        stats.record_bytes += good_rows * rows.format.row_bytes() as u64;
        if good_rows > 0 {
            stats.first_game.get_or_insert(spec.id);
        }
        Some((0, fault))
    }
}
