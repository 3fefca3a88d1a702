//! The sink of a streaming job: it cuts rows into shards, which worker threads write side by side.
//!
//! Shards are the unit of parallel writing, because a file system lets only one thread at a time
//! write to a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use kifuset_core::{Contents, Result, Rows};

use super::chunk::Chunk;
use super::output::Output;
use super::pipeline::Pipeline;
use super::row_counts::RowCounts;
use super::row_writer::RowWriter;
use crate::dataset::{FinishedShard, ShardId};
use crate::exec::{Executor, OrderedQueue, Reporter};

/// The rows of a shard of up to this size wait in memory, and one task writes them all.
const MAX_WHOLE_SHARD_BYTES: usize = 64 << 20;
/// A larger shard is written in parts, one after another. Small parts stay in the cache.
const PART_BYTES: usize = 1 << 20;

/// A shard after a task has written rows to it.
enum ShardState {
    Finished(FinishedShard),
    Open(RowWriter),
}

pub(super) struct ShardStream {
    pipeline: Arc<Pipeline>,
    /// Each task gives its rows back, so that their memory is used again.
    queue: OrderedQueue<Result<(ShardState, Rows)>>,
    /// The rows that have not been handed to a task yet.
    waiting: Rows,
    /// They are handed over when they reach this many bytes, or fill their shard.
    max_waiting_bytes: usize,
    /// Memory for the next `waiting`. Fresh memory would cost page faults.
    spare: Option<Rows>,
    /// The shard that is being filled.
    id: ShardId,
    /// How many of its rows have been handed over, or passed over.
    rows_sent: u64,
    /// Its writer, between two parts.
    open: Option<RowWriter>,
    finished: BTreeMap<ShardId, FinishedShard>,
}

impl ShardStream {
    /// The stream starts at `first_row`. It passes over the rows of shards that are finished already.
    pub fn new(
        pipeline: &Arc<Pipeline>,
        executor: &Executor,
        output: &Output,
        first_row: u64,
    ) -> Self {
        let memory = executor.budget.task_memory.min(MAX_WHOLE_SHARD_BYTES);
        let shard_fits =
            pipeline.shard_rows <= (memory / Rows::row_bytes(pipeline.final_stride())) as u64;
        Self {
            pipeline: pipeline.clone(),
            queue: executor.pool.queue(1),
            waiting: Rows::new(pipeline.final_stride()),
            max_waiting_bytes: if shard_fits { memory } else { memory.min(PART_BYTES) },
            spare: None,
            id: ShardId { split: 0, number: first_row / pipeline.shard_rows },
            rows_sent: first_row % pipeline.shard_rows,
            open: None,
            finished: output.earlier_shards.clone(),
        }
    }

    pub fn push(
        &mut self,
        chunk: &mut Chunk,
        output: &mut Output,
        reporter: &mut Reporter,
    ) -> Result<()> {
        count_rows(&self.pipeline, &mut chunk.rows).add_to(&mut reporter.summary);
        let max_waiting_rows =
            self.max_waiting_bytes.div_ceil(Rows::row_bytes(self.pipeline.final_stride()));
        let mut rows = chunk.rows.view();
        while !rows.is_empty() {
            let unsent =
                usize::try_from(self.pipeline.shard_rows - self.rows_sent).unwrap_or(usize::MAX);
            if self.finished.contains_key(&self.id) {
                let passed_over = rows.take(unsent).len();
                self.advance(passed_over as u64, passed_over == unsent);
                continue;
            }
            let room = unsent.min(max_waiting_rows) - self.waiting.len();
            self.waiting.reserve(room);
            self.waiting.extend(rows.take(room));
            let fills_shard = self.waiting.len() == unsent;
            if fills_shard || self.waiting.bytes() >= self.max_waiting_bytes {
                self.send(fills_shard, output)?;
            }
        }
        Ok(())
    }

    /// Writes the last shard, which may be shorter, and returns all shards.
    pub fn finish(mut self, output: &mut Output) -> Result<Vec<FinishedShard>> {
        let has_rows = self.rows_sent > 0 || !self.waiting.is_empty();
        if has_rows && !self.finished.contains_key(&self.id) {
            self.send(true, output)?;
        }
        self.wait_for_tasks()?;
        Ok(self.finished.into_values().collect())
    }

    fn advance(&mut self, rows: u64, ends_shard: bool) {
        self.rows_sent += rows;
        if ends_shard {
            self.id.number += 1;
            self.rows_sent = 0;
        }
    }

    /// Hands the waiting rows to a task.
    fn send(&mut self, ends_shard: bool, output: &mut Output) -> Result<()> {
        if self.rows_sent > 0 {
            // The task that writes the part before this one has the shard's writer.
            self.wait_for_tasks()?;
        }
        let rows = std::mem::replace(&mut self.waiting, Rows::new(self.pipeline.final_stride()));
        output.require_room(&self.pipeline, "the next", rows.len() as u64)?;

        let pipeline = self.pipeline.clone();
        let target = output.target.clone();
        let id = self.id;
        let open = self.open.take();
        let rows_so_far = self.rows_sent + rows.len() as u64;
        self.advance(rows.len() as u64, ends_shard);
        let write = move || {
            let expected_rows = if ends_shard { rows_so_far } else { pipeline.shard_rows };
            let mut shard = match open {
                Some(shard) => shard,
                None => RowWriter::create(&pipeline, &target, id, expected_rows)?,
            };
            shard.append(&pipeline, rows.view(), rows_so_far)?;
            if ends_shard {
                Ok((ShardState::Finished(shard.finish(&target)?), rows))
            } else {
                Ok((ShardState::Open(shard), rows))
            }
        };
        if let Some(written) = self.queue.push(write) {
            self.take_result(written?);
        }
        if let Some(spare) = self.spare.take() {
            self.waiting = spare;
        }
        Ok(())
    }

    fn wait_for_tasks(&mut self) -> Result<()> {
        while let Some(written) = self.queue.pop() {
            self.take_result(written?);
        }
        Ok(())
    }

    fn take_result(&mut self, (shard, mut rows): (ShardState, Rows)) {
        rows.clear();
        self.spare = Some(rows);
        match shard {
            ShardState::Open(writer) => self.open = Some(writer),
            ShardState::Finished(shard) => _ = self.finished.insert(shard.id, shard),
        }
    }
}

/// Counts finished rows, and removes those that a teacher file cannot hold.
fn count_rows(pipeline: &Pipeline, rows: &mut Rows) -> RowCounts {
    let mut counts = RowCounts::new(pipeline.options.to);
    if pipeline.options.to.is_none() {
        counts.add_all(rows.view());
        return counts;
    }
    let exported = rows.view().positions();
    let is_written: Vec<_> = exported.map(|row| counts.add(Contents::split_off(row).1)).collect();
    if is_written.contains(&false) {
        rows.retain(|row, _| is_written[row]);
    }
    counts
}
