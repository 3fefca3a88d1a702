//! The sink of a sorted job: it gathers the rows in runs, and writes each run with a checkpoint.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kifuset_core::Result;

use super::row::{FinalOrder, Origin, push_exported, push_row};
use crate::build::chunk::Chunk;
use crate::build::journal::Checkpoint;
use crate::build::output::Output;
use crate::build::pipeline::{Pipeline, Plan};
use crate::build::row_counts::RowCounts;
use crate::exec::sort::{RunBuffer, run_bytes};
use crate::exec::{Executor, OrderedQueue, Reporter};

/// The first run has this size, and each later one may be [`GROWTH_BYTES`] larger. So a small job
/// works within the cache, and the number of runs grows only as the square root of the rows.
const FIRST_RUN_BYTES: usize = 8 << 20;
const GROWTH_BYTES: usize = 1 << 20;
/// A slow source writes a run after this time, so that a stopped job loses little work.
const MAX_UNSAVED_TIME: Duration = Duration::from_secs(60);

pub(in crate::build) struct Spill {
    pipeline: Arc<Pipeline>,
    /// `None` until the next row comes.
    buffer: Option<RunBuffer>,
    /// Each task gives its buffer back, so that its memory is used again.
    queue: OrderedQueue<Result<(Checkpoint, Option<RunBuffer>)>>,
    memory: usize,
    /// If all rows fit in this many bytes, they never go to disk. `None` once a run has gone there.
    in_memory_bytes: Option<usize>,
    runs: usize,
    last_sent: Instant,
}

impl Spill {
    pub fn new(pipeline: &Arc<Pipeline>, executor: &Executor, output: &Output) -> Self {
        let room = executor.budget.whole_job_memory;
        let in_memory_bytes = match pipeline.plan {
            _ if !output.runs.is_empty() || executor.cluster.is_some() => None,
            // Labelling may take long, so its results must be saved. Excluded datasets may be large.
            Plan::SortTwice if pipeline.has_labeller() => None,
            Plan::SortTwice if !pipeline.options.exclude.is_empty() || output.earlier.is_some() => {
                None
            }
            Plan::SortTwice => Some(room / (1 + pipeline.symmetries.len())),
            _ => Some(room),
        };
        Self {
            pipeline: pipeline.clone(),
            buffer: None,
            queue: executor.pool.queue(1),
            memory: executor.budget.task_memory,
            in_memory_bytes: in_memory_bytes.map(|bytes| run_bytes(bytes, 0)),
            runs: output.runs.len(),
            last_sent: Instant::now(),
        }
    }

    pub fn push(
        &mut self,
        chunk: &Chunk,
        output: &mut Output,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let most = self.in_memory_bytes.unwrap_or(run_bytes(self.memory, self.runs));
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            empty => empty.insert(RunBuffer::new(most)?),
        };
        let bytes_before = buffer.bytes();
        let first = output.cursor.spilled;
        if self.pipeline.plan == Plan::SortOnce {
            push_finished(&self.pipeline, chunk, first, buffer)?.add_to(&mut reporter.summary);
        } else {
            push_by_hash(&self.pipeline, chunk, first, buffer)?;
        }
        output.cursor.spilled += (chunk.rows.len() / self.pipeline.rows_in_chunk()) as u64;

        let limit =
            self.in_memory_bytes.unwrap_or(most.min(FIRST_RUN_BYTES + self.runs * GROWTH_BYTES));
        // The time grows too, so that a job of many weeks does not write too many runs.
        // A model's blocks of games are few and costly, so the first ones are saved at once.
        let model_plays = self.pipeline.options.generate.sampler.selfplay.model_plays;
        let time_limit = MAX_UNSAVED_TIME * (u32::from(!model_plays) + self.runs as u32 / 64);
        // The next chunk will probably be as large as this one.
        if 2 * buffer.bytes() - bytes_before > limit {
            self.send(output, reporter)?;
        } else if self.last_sent.elapsed() > time_limit {
            self.send(output, reporter)?;
            self.wait_for_tasks(output)?;
        }
        Ok(())
    }

    /// Writes the last run, whose checkpoint says that the source has ended. If that is the only
    /// run and there is room, it stays in memory, and there is no checkpoint.
    pub fn finish(mut self, output: &mut Output, reporter: &mut Reporter) -> Result<()> {
        if self.in_memory_bytes.is_some()
            && let Some(buffer) = self.buffer.take()
        {
            output.runs.push(buffer.into_run()?);
        } else if !output.cursor.has_ended {
            output.cursor.has_ended = true;
            self.send(output, reporter)?;
        }
        self.wait_for_tasks(output)
    }

    /// Hands the buffer to a task, which writes it.
    fn send(&mut self, output: &mut Output, reporter: &mut Reporter) -> Result<()> {
        let mut buffer = self.buffer.take();
        let mut checkpoint = output.checkpoint(reporter)?;
        let work = output.target.work.clone();
        let is_oversized = self.in_memory_bytes.take().is_some();
        self.runs += 1;
        self.last_sent = Instant::now();
        let write = move || {
            if let Some(buffer) = buffer.as_mut().filter(|buffer| !buffer.is_empty()) {
                checkpoint.run = Some(buffer.write_run(&work)?);
            }
            Ok((checkpoint, buffer.filter(|_| !is_oversized)))
        };
        if let Some(written) = self.queue.push(write) {
            self.take_result(written?, output)?;
        }
        // The oversized buffer takes the whole budget, so no other may be filled until it is written.
        if is_oversized { self.wait_for_tasks(output) } else { Ok(()) }
    }

    fn wait_for_tasks(&mut self, output: &mut Output) -> Result<()> {
        while let Some(written) = self.queue.pop() {
            self.take_result(written?, output)?;
        }
        Ok(())
    }

    /// This replaces the buffer, so it is called only right after [`Spill::send`] has taken it.
    fn take_result(
        &mut self,
        (checkpoint, buffer): (Checkpoint, Option<RunBuffer>),
        output: &mut Output,
    ) -> Result<()> {
        self.buffer = buffer;
        output.save_checkpoint(checkpoint)
    }
}

/// Adds positions for the dedup tasks. `first` is the number of the first of them.
fn push_by_hash(
    pipeline: &Pipeline,
    chunk: &Chunk,
    first: u64,
    buffer: &mut RunBuffer,
) -> Result<()> {
    for (index, row) in chunk.rows.iter().enumerate() {
        let number = first + index as u64;
        // A job that compares no positions has no hashes. Its keys only spread the rows evenly.
        let key = chunk.hashes.get(index).copied().unwrap_or_else(|| number.reverse_bits());
        let split = chunk.splits.get(index).copied().unwrap_or(0);
        let tie = Origin { split: Some(split), number }.to_tie();
        if pipeline.exports_early {
            buffer.push(key, tie, row.position)?;
        } else {
            push_row(buffer, key, tie, row)?;
        }
    }
    Ok(())
}

/// Adds finished rows under the keys of their final places.
fn push_finished(
    pipeline: &Pipeline,
    chunk: &Chunk,
    first: u64,
    buffer: &mut RunBuffer,
) -> Result<RowCounts> {
    let order = FinalOrder::new(&pipeline.options, 0);
    let mut counts = RowCounts::new(pipeline.options.to);
    let mut next = first;
    let mut place = |symmetry: u8| {
        // Each position is followed by its copies.
        next += u64::from(symmetry == 0);
        order.key_and_tie(Origin { split: Some(0), number: next - 1 }, symmetry)
    };
    if pipeline.options.to.is_some() {
        for (row, labels) in chunk.rows.view().positions().zip(chunk.rows.labels()) {
            let (key, tie) = place(labels.symmetry);
            push_exported(buffer, key, tie, row, &mut counts)?;
        }
    } else {
        counts.add_all(chunk.rows.view());
        for row in chunk.rows.iter() {
            let (key, tie) = place(row.labels.symmetry);
            push_row(buffer, key, tie, row)?;
        }
    }
    Ok(counts)
}
