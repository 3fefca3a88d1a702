//! What all tasks of one sorted job share on one machine.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use kifuset_core::{Error, ErrorKind, Result};

use super::position_filter::PositionFilter;
use super::task::RunList;
use crate::build::pipeline::Pipeline;
use crate::dataset::ShardTarget;
use crate::exec::sort::{Run, RunBuffer, run_bytes};

pub(super) struct TaskContext {
    pub pipeline: Arc<Pipeline>,
    pub target: ShardTarget,
    /// How many bytes of rows one task may hold.
    pub memory: usize,
    /// The runs that the tasks read. A cluster's worker loads them from the work folder instead.
    input: Option<Arc<RunList>>,
    /// The buffers of tasks that have ended. Fresh memory would cost a page fault every few rows.
    spare_buffers: Mutex<Vec<RunBuffer>>,
    position_filter: OnceLock<Result<PositionFilter>>,
    pub is_cancelled: AtomicBool,
}

impl TaskContext {
    pub fn new(
        pipeline: Arc<Pipeline>,
        target: ShardTarget,
        memory: usize,
        input: Option<Arc<RunList>>,
    ) -> Self {
        Self {
            pipeline,
            target,
            memory,
            input,
            spare_buffers: Mutex::default(),
            position_filter: OnceLock::new(),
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

    /// The runs that the stage before has left. `file` is their list in the work folder.
    pub fn input(&self, file: &str) -> Result<Arc<RunList>> {
        match &self.input {
            Some(input) => Ok(input.clone()),
            None => self.target.work.require(file).map(Arc::new),
        }
    }

    /// The filter of the job's own positions.
    pub fn position_filter(&self) -> Result<&PositionFilter> {
        let filter = self.position_filter.get_or_init(|| PositionFilter::load(&self.target.work));
        filter.as_ref().map_err(Error::clone)
    }

    /// A writer for a task that reads these runs. If they are in memory, its runs stay there too.
    pub fn run_writer(&self, input: &[Run]) -> Result<RunWriter<'_>> {
        let run_bytes = run_bytes(self.memory, input.len());
        let spare = self.spare_buffers().pop();
        Ok(RunWriter {
            context: self,
            run_bytes,
            stays_in_memory: input.iter().any(Run::is_in_memory),
            buffer: spare.map_or_else(|| RunBuffer::new(run_bytes), Ok)?,
            runs: Vec::new(),
        })
    }

    fn spare_buffers(&self) -> MutexGuard<'_, Vec<RunBuffer>> {
        self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes a task's entries as runs, each of which fits in the task's memory.
pub(super) struct RunWriter<'a> {
    context: &'a TaskContext,
    run_bytes: usize,
    stays_in_memory: bool,
    buffer: RunBuffer,
    runs: Vec<Run>,
}

impl RunWriter<'_> {
    /// The buffer for the next entry.
    #[inline(always)]
    pub fn buffer(&mut self) -> Result<&mut RunBuffer> {
        if self.buffer.bytes() >= self.run_bytes {
            self.end_run()?;
        }
        Ok(&mut self.buffer)
    }

    #[cold]
    fn end_run(&mut self) -> Result<()> {
        self.context.check_cancelled()?;
        self.runs.push(if self.stays_in_memory {
            std::mem::replace(&mut self.buffer, RunBuffer::new(self.run_bytes)?).into_run()?
        } else {
            self.buffer.write_run(&self.context.target.work)?
        });
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        if !self.buffer.is_empty() {
            self.end_run()?;
        }
        self.context.spare_buffers().push(self.buffer);
        Ok(self.runs)
    }
}
