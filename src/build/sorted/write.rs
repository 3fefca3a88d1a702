//! The write task, which turns finished rows into shards, and the plan of which task writes which.

use std::collections::BTreeMap;

use kifuset_core::{Result, Rows};

use super::row::read_row;
use super::task::{FINISHED, TaskResult, WriteTask};
use super::task_context::TaskContext;
use crate::build::row_writer::RowWriter;
use crate::dataset::{FinishedShard, SPLITS, ShardId, damaged_work_file};
use crate::exec::sort::{RANGES, SortedReader};

/// Enough rows to outweigh the cost of a call, and few enough to stay in the cache.
const BLOCK_ROWS: u64 = 512;
/// A task may have to pass over a whole range of rows before its own, so it takes at least this many.
const MIN_RANGES_PER_TASK: u64 = 4;

/// The tasks for all shards that are not `finished`. `rows_before` gives the number of rows before
/// each range of keys.
pub(super) fn plan_tasks(
    rows_before: &[u64],
    ranges_per_split: usize,
    shard_rows: u64,
    finished: &BTreeMap<ShardId, FinishedShard>,
) -> Vec<WriteTask> {
    let range_of = |row: u64| rows_before.partition_point(|&before| before <= row) - 1;
    let mut tasks: Vec<WriteTask> = Vec::new();
    for split in 0..SPLITS.len().min(RANGES / ranges_per_split) {
        let start = rows_before[split * ranges_per_split];
        let end = rows_before[(split + 1) * ranges_per_split];
        let enough_rows = MIN_RANGES_PER_TASK * (end - start) / ranges_per_split as u64;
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
    let finished = context.input(FINISHED)?;
    let mut reader = SortedReader::new(&target.work, &finished.runs, task.ranges, context.memory)?;
    for _ in 0..task.skipped_rows {
        reader.next()?;
    }
    let damaged = || damaged_work_file(&target.work.file(FINISHED));
    let mut result = TaskResult::default();
    let mut block = Rows::new(pipeline.stride);
    for index in 0..task.rows.div_ceil(pipeline.shard_rows) {
        let id = ShardId { number: task.first_shard.number + index, ..task.first_shard };
        let rows = pipeline.shard_rows.min(task.rows - index * pipeline.shard_rows);
        let mut writer = RowWriter::create(pipeline, target, id, rows)?;
        for first in (0..rows).step_by(BLOCK_ROWS as usize) {
            context.check_cancelled()?;
            let block_rows = BLOCK_ROWS.min(rows - first);
            if let RowWriter::Part(part) = &mut writer {
                for _ in 0..block_rows {
                    part.append(reader.next()?.ok_or_else(damaged)?.payload)?;
                }
                continue;
            }
            block.clear();
            for _ in 0..block_rows {
                read_row(reader.next()?.ok_or_else(damaged)?.payload, &mut block)?;
            }
            writer.append(pipeline, block.view(), rows)?;
        }
        result.shards.push(writer.finish(target)?);
    }
    Ok(result)
}
