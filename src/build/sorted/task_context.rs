//! What all tasks of one sorted job share on one machine.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kifuset_core::{Error, ErrorKind, Result};

use crate::build::pipeline::Pipeline;
use crate::dataset::ShardTarget;
use crate::exec::sort::{Run, RunBuffer, run_bytes};

pub(super) struct TaskContext {
    pub pipeline: Arc<Pipeline>,
    pub target: ShardTarget,
    /// How many bytes of rows one task may hold.
    pub memory: usize,
    /// The buffers of tasks that have ended. Fresh memory would cost a page fault every few rows.
    spare_buffers: Mutex<Vec<RunBuffer>>,
    pub is_cancelled: AtomicBool,
}

impl TaskContext {
    pub fn new(pipeline: Arc<Pipeline>, target: ShardTarget, memory: usize) -> Self {
        Self {
            pipeline,
            target,
            memory,
            spare_buffers: Mutex::default(),
            is_cancelled: false.into(),
        }
    }

    #[inline]
    pub fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "cancelled"));
        }
        Ok(())
    }

    /// A writer for a task that reads this many runs.
    pub fn run_writer(&self, input_runs: usize) -> RunWriter<'_> {
        RunWriter {
            context: self,
            run_bytes: run_bytes(self.memory, input_runs),
            buffer: self.spare_buffers().pop().unwrap_or_default(),
            runs: Vec::new(),
        }
    }

    fn spare_buffers(&self) -> MutexGuard<'_, Vec<RunBuffer>> {
        self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes a task's entries as runs, each of which fits in the task's memory.
pub(super) struct RunWriter<'a> {
    context: &'a TaskContext,
    run_bytes: usize,
    buffer: RunBuffer,
    runs: Vec<Run>,
}

impl RunWriter<'_> {
    /// `fill` appends the entry's payload.
    #[inline]
    pub fn push(&mut self, key: u64, tie: u64, fill: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.buffer.push(key, tie, fill);
        if self.buffer.bytes() >= self.run_bytes {
            self.runs.push(self.buffer.write_run(&self.context.target.work)?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        if !self.buffer.is_empty() {
            self.runs.push(self.buffer.write_run(&self.context.target.work)?);
        }
        self.context.spare_buffers().push(self.buffer);
        Ok(self.runs)
    }
}
