//! The sink of a sorted job: it writes the positions as sorted runs, each with a checkpoint.

use std::time::{Duration, Instant};

use kifuset_core::Result;

use super::row::{Origin, write_row};
use crate::build::chunk::Chunk;
use crate::build::journal::Checkpoint;
use crate::build::output::Output;
use crate::exec::sort::{RunBuffer, run_bytes};
use crate::exec::{Executor, OrderedQueue, Reporter};

/// The first run has this size, and each later one may be [`GROWTH_BYTES`] larger. So a small job
/// sorts within the cache, and the number of runs grows only as the square root of the rows.
const FIRST_RUN_BYTES: usize = 2 << 20;
const GROWTH_BYTES: usize = 512 << 10;
/// A slow source writes a run after this time, so that a stopped job loses little work.
const MAX_UNSAVED_TIME: Duration = Duration::from_secs(60);

pub(in crate::build) struct Spill {
    buffer: RunBuffer,
    /// Each task gives its buffer back, so that its memory is used again.
    queue: OrderedQueue<Result<(Checkpoint, RunBuffer)>>,
    memory: usize,
    runs: usize,
    last_sent: Instant,
}

impl Spill {
    /// `runs` is how many runs earlier attempts have written.
    pub fn new(executor: &Executor, runs: usize) -> Self {
        Self {
            buffer: RunBuffer::default(),
            queue: executor.pool.queue(1),
            memory: executor.budget.task_memory,
            runs,
            last_sent: Instant::now(),
        }
    }

    pub fn push(
        &mut self,
        chunk: &Chunk,
        output: &mut Output,
        reporter: &mut Reporter,
    ) -> Result<()> {
        for (index, row) in chunk.rows.iter().enumerate() {
            let number = output.cursor.spilled + index as u64;
            // A job that compares no positions has no hashes. Its keys only spread the rows evenly.
            let key = chunk.hashes.get(index).copied().unwrap_or_else(|| number.reverse_bits());
            let origin =
                Origin { split: Some(chunk.splits.get(index).copied().unwrap_or(0)), number };
            self.buffer.push(key, origin.to_tie(), |out| write_row(row, out));
        }
        output.cursor.spilled += chunk.rows.len() as u64;

        let run_limit =
            run_bytes(self.memory, self.runs).min(FIRST_RUN_BYTES + self.runs * GROWTH_BYTES);
        // The time grows too, so that a job of many weeks does not write too many runs.
        let time_limit = MAX_UNSAVED_TIME * (1 + self.runs as u32 / 64);
        if self.buffer.bytes() >= run_limit {
            self.send(output, reporter)?;
        } else if self.last_sent.elapsed() > time_limit {
            self.send(output, reporter)?;
            self.wait_for_tasks(output)?;
        }
        Ok(())
    }

    /// Writes the last run. Its checkpoint says that the source has ended.
    pub fn finish(mut self, output: &mut Output, reporter: &mut Reporter) -> Result<()> {
        if !output.cursor.has_ended {
            output.cursor.has_ended = true;
            self.send(output, reporter)?;
        }
        self.wait_for_tasks(output)
    }

    /// Hands the buffer to a task, which sorts and writes it.
    fn send(&mut self, output: &mut Output, reporter: &mut Reporter) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let mut checkpoint = output.checkpoint(reporter)?;
        let work = output.target.work.clone();
        self.runs += 1;
        self.last_sent = Instant::now();
        let write = move || {
            if !buffer.is_empty() {
                checkpoint.run = Some(buffer.write_run(&work)?);
            }
            Ok((checkpoint, buffer))
        };
        match self.queue.push(write) {
            Some(written) => self.take_result(written?, output),
            None => Ok(()),
        }
    }

    fn wait_for_tasks(&mut self, output: &mut Output) -> Result<()> {
        while let Some(written) = self.queue.pop() {
            self.take_result(written?, output)?;
        }
        Ok(())
    }

    /// This replaces the buffer, so it is called only right after [`Spill::send`] has emptied it.
    fn take_result(
        &mut self,
        (checkpoint, buffer): (Checkpoint, RunBuffer),
        output: &mut Output,
    ) -> Result<()> {
        self.buffer = buffer;
        output.save_checkpoint(checkpoint)
    }
}
