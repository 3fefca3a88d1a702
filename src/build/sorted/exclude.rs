//! The exclude task: it spills the positions of another dataset, so that they meet the job's own.
//! That dataset is one of `--exclude`, or the one that the job appends to.

use kifuset_core::{ArrayName, BadRow, LabelColumn, Labels, Result, Rows};

use super::row::Origin;
use super::task::{ExcludeTask, TaskResult};
use super::task_context::TaskContext;
use crate::dataset::{Dataset, ShardReader};

const BLOCK_ROWS: usize = 512;
/// The pages of a shard are given back after this many rows.
const ROWS_IN_MEMORY: usize = 256 * BLOCK_ROWS;

/// The payload of each entry is the position, and then the komi if that tells duplicates apart.
/// Most positions that the job lacks are left out.
pub(super) fn exclude(context: &TaskContext, task: ExcludeTask) -> Result<TaskResult> {
    let dataset = Dataset::open(&task.dataset)?;
    let game = context.pipeline.game;
    let filter = context.position_filter()?;
    let mut writer = context.run_writer(&[])?;
    let mut rows = Rows::new(game.spec().position_bytes);
    let mut candidates = Vec::new();
    let mut hashes = Vec::new();
    let mut payload = Vec::new();
    let mut arrays = vec![ArrayName::POSITION, LabelColumn::Symmetry.array()];
    let has_komi = task.is_appended_to && context.pipeline.has_column(LabelColumn::Komi);
    if has_komi {
        arrays.push(LabelColumn::Komi.array());
    }
    for entry in dataset.shards().get(task.shards).unwrap_or_default() {
        arrays.iter().try_for_each(|array| dataset.verify_array(entry, array))?;
        let shard = ShardReader::map(&dataset, entry, &arrays)?;
        let split = entry.split_index();
        let origin =
            if task.is_appended_to { Origin::earlier(split as u8) } else { Origin::EXCLUDED };
        let shard_rows = entry.rows as usize;
        for first in (0..shard_rows).step_by(BLOCK_ROWS) {
            context.check_cancelled()?;
            let block = first..shard_rows.min(first + BLOCK_ROWS);
            // A symmetric copy excludes nothing that its original does not.
            let originals = block.filter(|&row| shard.is_original(row));
            candidates.clear();
            candidates.extend(originals.map(|row| (row, filter.hash(shard.position(row)))));
            candidates.retain(|&(_, hash)| filter.may_contain(hash));
            rows.clear();
            for &(row, _) in &candidates {
                let position = shard.position(row);
                if !game.is_well_formed(position)
                    && let Err(BadRow::Position(why)) =
                        game.check(position, &mut std::iter::empty())
                {
                    return Err(shard.damaged(row, &why));
                }
                rows.push(position, Labels::UNKNOWN, &[]);
            }
            hashes.clear();
            game.symmetric_hashes(rows.view(), &mut hashes);
            for (&(row, _), &hash) in candidates.iter().zip(&hashes) {
                payload.clear();
                payload.extend_from_slice(shard.position(row));
                if has_komi {
                    payload.extend(shard.labels(row).komi.to_le_bytes());
                }
                writer.buffer()?.push(hash, origin.to_tie(), &payload)?;
            }
            if first % ROWS_IN_MEMORY == 0 {
                shard.release_memory();
            }
        }
    }
    Ok(TaskResult { runs: writer.finish()?, ..TaskResult::default() })
}
