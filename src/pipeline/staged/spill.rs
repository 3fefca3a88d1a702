//! Writing the scanned positions as sorted runs, each with a checkpoint.

use std::time::{Duration, Instant};

use super::row::{self, Origin};
use crate::error::Result;
use crate::game::{Game, Sample, SoftMove};
use crate::pipeline::job::Job;
use crate::pipeline::journal::Checkpoint;
use crate::pipeline::{Queue, Tally, Workers};
use crate::store::sort::{RunBuffer, run_bytes};

/// Each run may be larger than the one before by this much. So a small job sorts within the cache,
/// and the number of runs grows only as the square root of the rows.
const GROWTH_BYTES: usize = 512 << 10;
const FIRST_BYTES: usize = 2 << 20;
/// The most work that a slow source can lose.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Spill {
    buffer: RunBuffer,
    queue: Queue<Result<(Checkpoint, RunBuffer)>>,
    memory: usize,
    runs: usize,
    last_sent: Instant,
}

impl Spill {
    pub fn new(workers: &Workers, memory: usize, runs: usize) -> Self {
        Self {
            buffer: RunBuffer::default(),
            queue: workers.queue(1),
            memory,
            runs,
            last_sent: Instant::now(),
        }
    }

    /// Without a twin key, the positions are merely spread evenly over the tasks.
    #[inline]
    pub fn push<G: Game>(
        &mut self,
        twin_key: Option<u64>,
        split: u8,
        number: u64,
        sample: &Sample<G>,
        soft: &[SoftMove],
        with_history: bool,
    ) {
        let key = twin_key.unwrap_or(number.reverse_bits());
        let tie = Origin { split: Some(split), number }.tie();
        self.buffer.push(key, tie, |out| row::encode(sample, soft, with_history, out));
    }

    pub(in crate::pipeline) fn send_if_due(
        &mut self,
        job: &mut Job,
        tally: &mut Tally,
    ) -> Result<()> {
        if self.buffer.bytes()
            >= run_bytes(self.memory, self.runs).min(FIRST_BYTES + self.runs * GROWTH_BYTES)
        {
            self.send(job, tally)
        } else if self.last_sent.elapsed() > PATIENCE * (1 + self.runs as u32 / 64) {
            self.send(job, tally).and_then(|()| self.wait(job))
        } else {
            Ok(())
        }
    }

    pub(in crate::pipeline) fn finish(mut self, job: &mut Job, tally: &mut Tally) -> Result<()> {
        if !std::mem::replace(&mut job.reach.has_ended, true) {
            self.send(job, tally)?;
        }
        self.wait(job)
    }

    fn send(&mut self, job: &mut Job, tally: &mut Tally) -> Result<()> {
        let (mut buffer, work, mut checkpoint) =
            (std::mem::take(&mut self.buffer), job.site.work.clone(), job.checkpoint(tally)?);
        (self.runs, self.last_sent) = (self.runs + 1, Instant::now());
        let task = move || {
            checkpoint.run = (!buffer.is_empty()).then(|| buffer.spill(&work)).transpose()?;
            Ok((checkpoint, buffer))
        };
        self.queue.push(task).map_or(Ok(()), |spilled| self.take(spilled, job))
    }

    fn wait(&mut self, job: &mut Job) -> Result<()> {
        while let Some(spilled) = self.queue.pop() {
            self.take(spilled, job)?;
        }
        Ok(())
    }

    /// Only when the buffer has just been sent off.
    fn take(&mut self, spilled: Result<(Checkpoint, RunBuffer)>, job: &mut Job) -> Result<()> {
        let checkpoint;
        (checkpoint, self.buffer) = spilled?;
        job.record(checkpoint)
    }
}
