//! One parallel pass over records, with the results in the order of the inputs.

use std::sync::Arc;

use kifuset_core::{
    GameName, ParseError, RawRecord, RecordStats, Result, Rows, RowsOut, RowsView, TeacherCodec,
};

use super::batch_stats::BatchStats;
use super::pool::ThreadPool;
use super::reporter::Reporter;
use crate::games;
use crate::input::{Batch, BatchReader, Inputs, TeacherRows};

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
        read: impl Fn(&RawRecord, Option<GameName>) -> ReadResult<T> + Clone + Send + 'static,
        reporter: &mut Reporter,
        take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.for_each_game_or_block(read, None, reporter, take)?;
        reporter.require_game()
    }

    /// The same, but it is no error if no record is good. If there is a `read_block`, it makes one
    /// result of many rows of HCPE or PSV.
    pub fn for_each_game_or_block<T: Send + 'static>(
        &self,
        read: impl Fn(&RawRecord, Option<GameName>) -> ReadResult<T> + Clone + Send + 'static,
        read_block: Option<Arc<ReadBlock<T>>>,
        reporter: &mut Reporter,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let game = self.game;
        let read_batch = move |batch: &Batch| {
            let read_block = read_block.as_deref();
            let mut collector =
                Collector { game, read: &read, read_block, outputs: Vec::new(), games: 0 };
            let log = batch.read_records(&mut collector);
            (collector.outputs, collector.games, log)
        };
        self.for_each_batch(read_batch, |(outputs, games, log), bytes_read| {
            reporter.summary.games += games;
            reporter.add_notes(&log);
            let mut rejects = log.rejects.iter().peekable();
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
        })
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

/// What a command makes of a record, and what the summary counts of it.
pub(crate) type ReadResult<T> = Result<(T, RecordStats), ParseError>;
type ReadGame<'a, T> = dyn Fn(&RawRecord, Option<GameName>) -> ReadResult<T> + 'a;
type ReadBlock<T> = dyn Fn(&dyn TeacherCodec, RowsView) -> T + Send + Sync;

/// Gathers the results of one batch.
struct Collector<'a, T> {
    /// The value of `--game`.
    game: Option<GameName>,
    read: &'a ReadGame<'a, T>,
    read_block: Option<&'a ReadBlock<T>>,
    outputs: Vec<T>,
    games: u64,
}

impl<T> BatchReader for Collector<'_, T> {
    fn read_record(&mut self, raw: &RawRecord) -> ReadResult<usize> {
        let (output, stats) = (self.read)(raw, self.game)?;
        self.outputs.push(output);
        self.games += 1;
        Ok((self.outputs.len(), stats))
    }

    fn read_rows(&mut self, rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        let read_block = self.read_block?;
        let (spec, codec) = games::teacher_codec(self.game)?;
        let mut packed = Rows::new(spec.position_bytes);
        let fault = codec.read(rows.format, rows.bytes, RowsOut::Packed(&mut packed), None).err();
        self.outputs.push(read_block(codec, packed.view()));
        self.games += packed.len() as u64;
        Some((self.outputs.len(), fault))
    }
}
