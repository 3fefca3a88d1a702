//! [`ShardRelay`]: writing a shard that is too large to wait in memory, with several threads.
//!
//! A file system lets only one thread at a time write to a file. So the tasks encode their rows
//! side by side, and then hand the shard's writer on from one to the next.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use kifuset_core::{Result, Rows};

use super::pipeline::Pipeline;
use crate::dataset::{EncodedRows, ShardWriter};
use crate::exec::{OrderedQueue, ThreadPool};

/// A task's arrays take about this much, so that they are still in the cache when they are written.
const TASK_BYTES: u64 = 1 << 20;

pub(super) struct ShardRelay {
    pipeline: Arc<Pipeline>,
    queue: OrderedQueue<Result<()>>,
    /// The writer arrives here after the newest task. If a task fails, it never arrives.
    writer: Receiver<ShardWriter>,
    soft_moves: u64,
}

impl ShardRelay {
    pub fn new(pipeline: &Arc<Pipeline>, pool: &ThreadPool, writer: ShardWriter) -> Self {
        let soft_moves = writer.soft_moves();
        let (sender, receiver) = sync_channel(1);
        _ = sender.send(writer);
        Self { pipeline: pipeline.clone(), queue: pool.queue(2), writer: receiver, soft_moves }
    }

    /// Appends a `part` of `rows`. `sure_rows` is how many rows the shard is sure to reach.
    pub fn append(&mut self, rows: &Arc<Rows>, part: Range<usize>, sure_rows: u64) -> Result<()> {
        let task_rows = TASK_BYTES.div_ceil(self.pipeline.encoder.schema.bytes(1)) as usize;
        for first in part.clone().step_by(task_rows) {
            let length = task_rows.min(part.end - first);
            let rows = rows.clone();
            let (to_next, from_this) = sync_channel(1);
            let from_previous = std::mem::replace(&mut self.writer, from_this);
            let pipeline = self.pipeline.clone();
            let soft_before = self.soft_moves;
            self.soft_moves += rows.since(first).take(length).soft().len() as u64;
            // Tasks start in order, so the one that this task waits for is running.
            let task = move || {
                let encoded = EncodedRows::new(
                    &pipeline.encoder,
                    rows.since(first).take(length),
                    soft_before,
                );
                if let Ok(mut writer) = from_previous.recv() {
                    writer.reserve(sure_rows);
                    writer.append_encoded(&encoded)?;
                    _ = to_next.send(writer);
                }
                Ok(())
            };
            self.queue.push(task).transpose()?;
        }
        Ok(())
    }

    /// Waits for the tasks, and gives the writer back.
    pub fn into_writer(mut self) -> Result<ShardWriter> {
        while let Some(written) = self.queue.pop() {
            written?;
        }
        Ok(self.writer.recv().expect("each task that succeeds hands the writer on"))
    }
}
