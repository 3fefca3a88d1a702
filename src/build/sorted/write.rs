//! The write task, which turns finished rows into shards, and the plan of which task writes which.

use std::collections::BTreeMap;

use kifuset_core::{Result, Rows};

use super::row::read_row;
use super::task::{FINISHED, RunList, TaskResult, WriteTask};
use super::task_context::TaskContext;
use crate::dataset::{FinishedShard, SPLITS, ShardId, ShardWriter, damaged_work_file};
use crate::exec::sort::{Merge, RANGES};

/// Enough rows to outweigh the cost of a call, and few enough to stay in the cache.
const BLOCK_ROWS: u64 = 512;
/// The top two bits of a key are its split, so each split has a quarter of the ranges.
const RANGES_PER_SPLIT: usize = RANGES / 4;
/// A task may have to pass over a whole range of rows before its own, so it takes at least this many.
const MIN_RANGES_PER_TASK: u64 = 4;

/// The tasks for all shards that are not `finished`. `rows_before` gives the number of rows before
/// each range of keys.
pub(super) fn plan_tasks(
    rows_before: &[u64],
    shard_rows: u64,
    finished: &BTreeMap<ShardId, FinishedShard>,
) -> Vec<WriteTask> {
    let range_of = |row: u64| rows_before.partition_point(|&before| before <= row) - 1;
    let mut tasks: Vec<WriteTask> = Vec::new();
    for split in 0..SPLITS.len() {
        let start = rows_before[split * RANGES_PER_SPLIT];
        let end = rows_before[(split + 1) * RANGES_PER_SPLIT];
        let enough_rows = MIN_RANGES_PER_TASK * (end - start) / RANGES_PER_SPLIT as u64;
        // Whether the last task ends right before the next shard.
        let mut can_extend = false;
        for number in 0..(end - start).div_ceil(shard_rows) {
            let id = ShardId { split, number };
            if finished.contains_key(&id) {
                can_extend = false;
                continue;
            }
            let first_row = start + number * shard_rows;
            let rows = shard_rows.min(end - first_row);
            let ranges = range_of(first_row)..range_of(first_row + rows - 1) + 1;
            match tasks.last_mut() {
                Some(last) if can_extend && last.rows < enough_rows => {
                    last.ranges.end = ranges.end;
                    last.rows += rows;
                }
                _ => {
                    let skipped_rows = first_row - rows_before[ranges.start];
                    tasks.push(WriteTask { ranges, skipped_rows, first_shard: id, rows });
                }
            }
            can_extend = true;
        }
    }
    tasks
}

pub(super) fn write_shards(context: &TaskContext, task: WriteTask) -> Result<TaskResult> {
    let TaskContext { pipeline, target, .. } = context;
    let finished: RunList = target.work.require(FINISHED)?;
    let mut merge = Merge::new(&target.work, &finished.runs, task.ranges, context.memory)?;
    for _ in 0..task.skipped_rows {
        merge.next()?;
    }
    let mut result = TaskResult::default();
    let mut block = Rows::new(pipeline.stride);
    for index in 0..task.rows.div_ceil(pipeline.shard_rows) {
        let id = ShardId { number: task.first_shard.number + index, ..task.first_shard };
        let rows = pipeline.shard_rows.min(task.rows - index * pipeline.shard_rows);
        let mut shard = ShardWriter::create(target, id, &pipeline.encoder, rows)?;
        shard.reserve(rows);
        for first in (0..rows).step_by(BLOCK_ROWS as usize) {
            context.check_cancelled()?;
            block.clear();
            for _ in 0..BLOCK_ROWS.min(rows - first) {
                let entry =
                    merge.next()?.ok_or_else(|| damaged_work_file(&target.work.file(FINISHED)))?;
                read_row(entry.payload, &mut block)?;
            }
            shard.append(&pipeline.encoder, block.view())?;
        }
        result.shards.push(shard.finish(target)?);
    }
    Ok(result)
}
