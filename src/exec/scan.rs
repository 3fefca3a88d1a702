//! One parallel pass over records, with the results in the order of the inputs.

use kifuset_core::{Format, GameId, GameName, ParseError, RawRecord, Result, RowsOut};

use super::pool::ThreadPool;
use super::reporter::Reporter;
use crate::games::{self, read_record};
use crate::input::{Batch, BatchReader, Inputs, Rejects, TeacherRows};

/// The records that a command reads, and the threads that it reads them with.
pub(crate) struct RecordScan {
    pub inputs: Inputs,
    /// The value of `--game`. Without it, each record is read as the game that it looks like.
    pub game: Option<GameName>,
    pub pool: ThreadPool,
}

impl RecordScan {
    /// Runs `work` on each batch in parallel. `take` gets the results in order, each with the bytes
    /// that have been read so far, until it returns false.
    pub fn for_each_batch<T: Send + 'static>(
        &self,
        work: impl Fn(&Batch) -> T + Clone + Send + 'static,
        mut take: impl FnMut(T, u64) -> Result<bool>,
    ) -> Result<()> {
        let mut queue = self.pool.queue(8);
        let mut wants_more = true;
        self.inputs.read(&mut |batch| {
            let work = work.clone();
            let task = move || (work(&batch), batch.bytes_read);
            if let Some((result, bytes_read)) = queue.push(task) {
                wants_more = take(result, bytes_read)?;
            }
            Ok(wants_more)
        })?;
        while wants_more && let Some((result, bytes_read)) = queue.pop() {
            wants_more = take(result, bytes_read)?;
        }
        Ok(())
    }

    /// Runs `read` on each record in parallel. In the order of the inputs, `take` gets the results
    /// and `reporter` the rejects. It is an error if no record is good.
    pub fn for_each_game<T: Send + 'static>(
        &self,
        read: impl Fn(&RawRecord, Option<GameName>) -> Result<T, ParseError> + Clone + Send + 'static,
        reporter: &mut Reporter,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let game = self.game;
        let read_batch = move |batch: &Batch| {
            let mut outputs = Vec::new();
            let rejects = batch.read_records(&mut |raw: &RawRecord| {
                outputs.push(read(raw, game)?);
                Ok(outputs.len())
            });
            (outputs, rejects)
        };
        self.for_each_batch(read_batch, |(outputs, rejects), bytes_read| {
            reporter.summary.games += outputs.len() as u64;
            reporter.summary.ignored_files += rejects.ignored_files;
            let mut rejects = rejects.list.iter().peekable();
            for (index, output) in outputs.into_iter().enumerate() {
                while let Some((_, reject)) = rejects.next_if(|(before, _)| *before <= index) {
                    reporter.add_reject(reject)?;
                }
                take(output)?;
            }
            for (_, reject) in rejects {
                reporter.add_reject(reject)?;
            }
            reporter.progress(bytes_read, None)?;
            Ok(true)
        })?;
        if reporter.summary.games == 0 { Err(reporter.nothing_usable()) } else { Ok(()) }
    }

    /// The number of positions that `replay` would take, up to `limit`.
    pub fn count_positions(&self, limit: u64) -> Result<u64> {
        let game = self.game;
        let mut positions = 0;
        let count = move |batch: &Batch| BatchStats::of(batch, game).positions;
        self.for_each_batch(count, |in_batch, _| {
            positions += in_batch;
            Ok(positions < limit)
        })?;
        Ok(positions.min(limit))
    }
}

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
