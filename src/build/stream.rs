//! The sink of a streaming job: it cuts rows into shards, which worker threads write side by side.
//!
//! Shards are the unit of parallel writing, because a file system lets only one thread at a time
//! write to a file. A shard that is too large to wait in memory is written by the main thread, while
//! the workers make the next chunks.

use std::collections::BTreeMap;
use std::sync::Arc;

use kifuset_core::{Contents, Result, Rows, RowsView};

use super::chunk::Chunk;
use super::output::Output;
use super::pipeline::Pipeline;
use super::row_counts::RowCounts;
use super::row_writer::RowWriter;
use crate::dataset::{FinishedShard, ShardId};
use crate::exec::{Executor, OrderedQueue, Reporter};

/// A shard whose rows take more memory than this does not wait for a task.
const MAX_WAITING_BYTES: usize = 64 << 20;

pub(super) struct ShardStream {
    pipeline: Arc<Pipeline>,
    /// Each task gives its rows back, so that their memory is used again.
    queue: OrderedQueue<Result<(FinishedShard, Rows)>>,
    /// The rows of the shard that is being filled. A task writes them all at once.
    waiting: Rows,
    /// When `waiting` would be larger, this thread writes the shard instead, chunk by chunk.
    max_waiting_bytes: usize,
    /// The shard that this thread is writing.
    open: Option<RowWriter>,
    /// Memory for the next `waiting`. Fresh memory would cost page faults.
    spare: Option<Rows>,
    /// The shard that is being filled, and how many rows it has.
    id: ShardId,
    rows: u64,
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
        let memory = executor.budget.task_memory.min(MAX_WAITING_BYTES);
        let stride = pipeline.final_stride();
        let shard_fits = pipeline.shard_rows <= (memory / Rows::row_bytes(stride)) as u64;
        // The parts of a teacher file share that file, so tasks could not write them side by side.
        let uses_tasks = shard_fits && pipeline.options.to.is_none();
        Self {
            pipeline: pipeline.clone(),
            queue: executor.pool.queue(1),
            waiting: Rows::new(stride),
            max_waiting_bytes: if uses_tasks { memory } else { 0 },
            open: None,
            spare: None,
            id: ShardId { split: 0, number: first_row / pipeline.shard_rows },
            rows: first_row % pipeline.shard_rows,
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
        let mut rest = chunk.rows.view();
        while !rest.is_empty() {
            let room = self.pipeline.shard_rows - self.rows;
            let rows = rest.take(room.try_into().unwrap_or(usize::MAX));
            self.rows += rows.len() as u64;
            if !self.finished.contains_key(&self.id) {
                self.add(rows, output)?;
            }
            if self.rows == self.pipeline.shard_rows {
                self.end_shard(output)?;
            }
        }
        Ok(())
    }

    /// Writes the last shard, which may be shorter, and returns all shards.
    pub fn finish(mut self, output: &mut Output) -> Result<Vec<FinishedShard>> {
        self.end_shard(output)?;
        while let Some(written) = self.queue.pop() {
            self.take_result(written?);
        }
        Ok(self.finished.into_values().collect())
    }

    /// Adds rows to the shard that is being filled. `self.rows` counts them already.
    fn add(&mut self, rows: RowsView, output: &Output) -> Result<()> {
        let pipeline = &*self.pipeline;
        if self.open.is_none() && self.waiting.bytes() < self.max_waiting_bytes {
            self.waiting.reserve(pipeline.shard_rows as usize - self.waiting.len());
            self.waiting.extend(rows);
            return Ok(());
        }
        output.require_room(pipeline, "the next", (self.waiting.len() + rows.len()) as u64)?;
        let writer = match &mut self.open {
            Some(writer) => writer,
            none => none.insert(RowWriter::create(
                pipeline,
                &output.target,
                self.id,
                pipeline.shard_rows,
            )?),
        };
        // Rows are waiting only if their soft policies were longer than the memory allows.
        writer.append(pipeline, self.waiting.view(), self.rows)?;
        self.waiting.clear();
        writer.append(pipeline, rows, self.rows)
    }

    fn end_shard(&mut self, output: &Output) -> Result<()> {
        if let Some(writer) = self.open.take() {
            self.finished.insert(self.id, writer.finish(&output.target)?);
        } else if !self.waiting.is_empty() {
            self.send(output)?;
        }
        self.id.number += 1;
        self.rows = 0;
        Ok(())
    }

    /// Hands the waiting rows to a task.
    fn send(&mut self, output: &Output) -> Result<()> {
        let empty = Rows::new(self.waiting.stride());
        let rows = std::mem::replace(&mut self.waiting, empty);
        let length = rows.len() as u64;
        output.require_room(&self.pipeline, "the next", length)?;
        let pipeline = self.pipeline.clone();
        let target = output.target.clone();
        let id = self.id;
        let write = move || {
            let mut writer = RowWriter::create(&pipeline, &target, id, length)?;
            writer.append(&pipeline, rows.view(), length)?;
            Ok((writer.finish(&target)?, rows))
        };
        if let Some(written) = self.queue.push(write) {
            self.take_result(written?);
        }
        if let Some(spare) = self.spare.take() {
            self.waiting = spare;
        }
        Ok(())
    }

    fn take_result(&mut self, (shard, mut rows): (FinishedShard, Rows)) {
        rows.clear();
        self.spare = Some(rows);
        self.finished.insert(shard.id, shard);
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
