//! The task that writes finished rows as shards.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::row;
use super::stages::{Listing, REFINED};
use super::task::{Receipt, TasksOf};
use crate::error::Result;
use crate::game::Rows;
use crate::pipeline::Supported;
use crate::store::sort::Merge;
use crate::store::{ShardId, ShardWriter, lost};

/// Enough to outweigh a call, and few enough to stay in the cache.
const ROWS_AT_A_TIME: u64 = 512;

/// Shards that follow each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stretch {
    /// The ranges of keys that hold its rows, and how many of their rows come before them.
    pub ranges: Range<usize>,
    pub skipped: u64,
    pub first: ShardId,
    pub rows: u64,
}

pub(super) fn write<G: Supported>(tasks: &TasksOf<G>, stretch: Stretch) -> Result<Receipt> {
    let (site, plan) = (&tasks.site, &*tasks.plan);
    let refined: Listing = site.work.require(REFINED)?;
    let mut merge = Merge::new(&site.work, &refined.runs, stretch.ranges, tasks.memory)?;
    for _ in 0..stretch.skipped {
        merge.next()?;
    }
    let (mut receipt, mut block, with_history) =
        (Receipt::default(), Rows::default(), plan.recipe.encoding.shows_history());
    for index in 0..stretch.rows.div_ceil(plan.shard_rows) {
        let rows = plan.shard_rows.min(stretch.rows - index * plan.shard_rows);
        let id = ShardId(stretch.first.0, stretch.first.1 + index);
        let mut shard = ShardWriter::create(site, id, &plan.layout.arrays, rows)?;
        shard.reserve(rows);
        for done in (0..rows).step_by(ROWS_AT_A_TIME as usize) {
            tasks.check_cancelled()?;
            block.clear();
            for _ in done..rows.min(done + ROWS_AT_A_TIME) {
                let record = merge.next()?.ok_or_else(|| lost(&site.work.file(REFINED)))?;
                block.samples.push(row::decode(record.payload, with_history, &mut block.soft)?);
            }
            plan.append(&block, &mut shard)?;
        }
        receipt.shards.push(shard.finish(site, rows)?);
    }
    Ok(receipt)
}
