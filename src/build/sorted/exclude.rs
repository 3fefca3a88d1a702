//! The exclude task: it spills the positions of another dataset, so that they meet the job's own.

use std::ops::Range;
use std::path::Path;

use kifuset_core::{Result, Rows};

use super::row::Origin;
use super::task::TaskResult;
use super::task_context::TaskContext;
use crate::dataset::{Dataset, RowCheck, ShardReader};

const BLOCK_ROWS: usize = 512;

/// The payload of each entry is only the position.
pub(super) fn exclude(
    context: &TaskContext,
    folder: &Path,
    shards: Range<usize>,
) -> Result<TaskResult> {
    let dataset = Dataset::open(folder)?;
    let game = context.pipeline.game;
    let mut writer = context.run_writer(&[])?;
    let mut rows = Rows::new(game.spec().position_bytes);
    let mut hashes = Vec::new();
    for entry in dataset.shards().get(shards).unwrap_or_default() {
        let shard = ShardReader::open(&dataset, entry, true)?;
        let shard_rows = entry.rows as usize;
        for first in (0..shard_rows).step_by(BLOCK_ROWS) {
            context.check_cancelled()?;
            rows.clear();
            hashes.clear();
            // A symmetric copy excludes nothing that its original does not.
            for row in
                (first..shard_rows.min(first + BLOCK_ROWS)).filter(|&row| shard.is_original(row))
            {
                shard.read_row(row, RowCheck::Position, &mut rows)?;
            }
            game.symmetric_hashes(rows.view(), &mut hashes);
            for (position, &hash) in rows.view().positions().zip(&hashes) {
                writer.buffer()?.push(hash, Origin::EXCLUDED.to_tie(), position)?;
            }
        }
    }
    Ok(TaskResult { runs: writer.finish()?, ..TaskResult::default() })
}
