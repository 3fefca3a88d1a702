//! The sink of a streaming job: it cuts rows into shards, which worker threads write side by side.
//!
//! Shards are the unit of parallel writing, because a file system lets only one thread at a time
//! write to a file. A shard that is too large to wait in memory is written chunk by chunk.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use kifuset_core::{Contents, Result, Rows};

use super::output::Output;
use super::pipeline::Pipeline;
use super::relay::ShardRelay;
use super::row_counts::RowCounts;
use super::row_writer::RowWriter;
use crate::dataset::{FinishedShard, ShardId};
use crate::exec::{Executor, OrderedQueue, Reporter, ThreadPool};

/// A shard whose rows take more memory than this does not wait for a task.
const MAX_WAITING_BYTES: usize = 64 << 20;

pub(super) struct ShardStream {
    pipeline: Arc<Pipeline>,
    pool: ThreadPool,
    /// Each task gives its rows back, so that their memory is used again.
    queue: OrderedQueue<Result<(FinishedShard, Rows)>>,
    /// The rows of the shard that is being filled. A task writes them all at once.
    waiting: Rows,
    /// When `waiting` would be larger, the shard is opened instead.
    max_waiting_bytes: usize,
    open: Option<OpenShard>,
    /// Memory for the next `waiting`. Fresh memory would cost page faults.
    spare: Option<Rows>,
    /// The shard that is being filled, and how many rows it has.
    id: ShardId,
    rows: u64,
    finished: BTreeMap<ShardId, FinishedShard>,
}

/// A shard that is written chunk by chunk.
enum OpenShard {
    OnThisThread(RowWriter),
    InTasks(ShardRelay),
}

impl OpenShard {
    fn append(
        &mut self,
        pipeline: &Pipeline,
        rows: &Arc<Rows>,
        part: Range<usize>,
        sure_rows: u64,
    ) -> Result<()> {
        match self {
            Self::OnThisThread(writer) => {
                writer.append(pipeline, rows.since(part.start).take(part.len()), sure_rows)
            }
            Self::InTasks(relay) => relay.append(rows, part, sure_rows),
        }
    }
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
            pool: executor.pool.clone(),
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
        mut rows: Rows,
        output: &mut Output,
        reporter: &mut Reporter,
    ) -> Result<()> {
        count_rows(&self.pipeline, &mut rows).add_to(&mut reporter.summary);
        let rows = Arc::new(rows);
        let mut start = 0;
        while start < rows.len() {
            let length = (self.pipeline.shard_rows - self.rows).min((rows.len() - start) as u64);
            let part = start..start + length as usize;
            start = part.end;
            self.rows += length;
            if !self.finished.contains_key(&self.id) {
                self.add(&rows, part, output)?;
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

    /// Adds a part of `rows` to the shard that is being filled. `self.rows` counts them already.
    fn add(&mut self, rows: &Arc<Rows>, part: Range<usize>, output: &Output) -> Result<()> {
        let pipeline = &*self.pipeline;
        if self.open.is_none() && self.waiting.bytes() < self.max_waiting_bytes {
            self.waiting.reserve(pipeline.shard_rows as usize - self.waiting.len());
            self.waiting.extend(rows.since(part.start).take(part.len()));
            return Ok(());
        }
        output.require_room(pipeline, "the next", (self.waiting.len() + part.len()) as u64)?;
        let open = match self.open.take() {
            Some(open) => open,
            None => self.open_shard(output)?,
        };
        self.open.insert(open).append(&self.pipeline, rows, part, self.rows)
    }

    fn open_shard(&mut self, output: &Output) -> Result<OpenShard> {
        let pipeline = &self.pipeline;
        let mut writer = RowWriter::create(pipeline, &output.target, self.id, pipeline.shard_rows)?;
        // Rows are waiting only if their soft policies were longer than the memory allows.
        writer.append(pipeline, self.waiting.view(), self.rows)?;
        self.waiting.clear();
        Ok(match writer {
            RowWriter::Shard(shard) if self.pool.threads() > 1 => {
                OpenShard::InTasks(ShardRelay::new(pipeline, &self.pool, shard))
            }
            writer => OpenShard::OnThisThread(writer),
        })
    }

    fn end_shard(&mut self, output: &Output) -> Result<()> {
        if let Some(open) = self.open.take() {
            let shard = match open {
                OpenShard::OnThisThread(writer) => writer.finish(&output.target)?,
                OpenShard::InTasks(relay) => relay.into_writer()?.finish(&output.target)?,
            };
            self.finished.insert(self.id, shard);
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
