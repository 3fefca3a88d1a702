//! [`RowWriter`]: writes finished rows as a shard, or as a part of a teacher file.

use kifuset_core::{Result, RowsView};

use super::pipeline::Pipeline;
use crate::dataset::{FinishedShard, PartWriter, ShardId, ShardTarget, ShardWriter};

pub(super) enum RowWriter {
    Shard(ShardWriter),
    Part(Box<PartWriter>),
}

impl RowWriter {
    pub fn create(
        pipeline: &Pipeline,
        target: &ShardTarget,
        id: ShardId,
        expected_rows: u64,
    ) -> Result<Self> {
        Ok(match target.parts {
            Some(layout) => Self::Part(Box::new(PartWriter::create(&target.work, layout, id)?)),
            None => Self::Shard(ShardWriter::create(target, id, &pipeline.encoder, expected_rows)?),
        })
    }

    /// `sure_rows` is how many rows the shard is sure to reach.
    pub fn append(&mut self, pipeline: &Pipeline, rows: RowsView, sure_rows: u64) -> Result<()> {
        match self {
            Self::Shard(shard) => {
                shard.reserve(sure_rows);
                shard.append(&pipeline.encoder, rows)
            }
            Self::Part(part) => rows.positions().try_for_each(|row| part.append(row)),
        }
    }

    pub fn finish(self, target: &ShardTarget) -> Result<FinishedShard> {
        match self {
            Self::Shard(shard) => shard.finish(target),
            Self::Part(part) => part.finish(&target.work, target.fsync),
        }
    }
}
