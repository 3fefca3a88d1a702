//! Gathering rows from the shards of a split.

use std::sync::OnceLock;

use super::batch::{self, NamedArray, Pool};
use super::{Options, order};
use crate::encode::Encoding;
use crate::error::{Error, Result};
use crate::game::Rows;
use crate::pipeline::{Plan, Supported, stored_sample};
use crate::store::{Columns, Dataset, ShardEntry};

pub(super) trait Table: Send + Sync {
    fn rows(&self) -> u64;
    /// The planes' shape, the number of labels, and the encoding.
    fn describe(&self) -> ([usize; 3], usize, Encoding);
    fn gather(&self, rows: &[u64], key: u64, pool: &Pool) -> Result<Vec<NamedArray>>;
}

pub(super) struct TableOf<G: Supported> {
    dataset: Dataset,
    options: Options,
    plan: Plan<G>,
    shards: Vec<(ShardEntry, OnceLock<Result<Columns>>)>,
    /// Each shard's first row, then the number of rows.
    starts: Vec<u64>,
}

impl<G: Supported> TableOf<G> {
    pub fn new(dataset: Dataset, options: Options) -> Result<Self> {
        let (plan, mut shards, mut starts) = (options.plan()?, Vec::new(), vec![0]);
        for shard in dataset.shards_of(options.split.as_deref())? {
            dataset
                .manifest
                .arrays
                .keys()
                .try_for_each(|&array| dataset.open_array(shard, array).map(drop))?;
            starts.push(starts[shards.len()] + shard.rows);
            shards.push((shard.clone(), OnceLock::new()));
        }
        Ok(Self { dataset, options, plan, shards, starts })
    }

    #[inline]
    fn locate(&self, row: u64) -> Result<(&Columns, usize)> {
        let at = self.starts.partition_point(|&start| start <= row) - 1;
        let (shard, columns) =
            self.shards.get(at).ok_or_else(|| Error::usage(format!("there is no row {row}")))?;
        let columns =
            columns.get_or_init(|| Columns::open(&self.dataset, shard, self.options.verify));
        Ok((columns.as_ref().map_err(Error::clone)?, (row - self.starts[at]) as usize))
    }
}

impl<G: Supported> Table for TableOf<G> {
    fn rows(&self) -> u64 {
        self.starts[self.shards.len()]
    }

    fn describe(&self) -> ([usize; 3], usize, Encoding) {
        (self.plan.layout.planes, self.plan.encoder.policy_size(), self.plan.recipe.encoding)
    }

    fn gather(&self, indices: &[u64], key: u64, pool: &Pool) -> Result<Vec<NamedArray>> {
        let mut rows = Rows { samples: Vec::with_capacity(indices.len()), soft: Vec::new() };
        let places: Vec<_> = indices.iter().map(|&row| self.locate(row)).collect::<Result<_>>()?;
        for group in places.chunks(32) {
            std::hint::black_box(
                group.iter().fold(0, |bytes, (columns, row)| bytes ^ columns.touch(*row)),
            );
            // Bytes that no checksum vouches for are checked against the rules.
            let is_trusted = self.options.verify;
            for &(columns, row) in group {
                stored_sample(columns, row, is_trusted, &mut rows)?;
            }
        }
        if self.plan.symmetries.len() > 1 {
            let stored = std::mem::take(&mut rows);
            for ((sample, soft), &row) in stored.iter().zip(indices) {
                let choice = (order::mix(key, row) >> 32) as usize % self.plan.symmetries.len();
                rows.push_transformed(sample, soft, self.plan.symmetries[choice], choice as u8);
            }
        }
        Ok(batch::arrays(&self.plan, &rows, &self.options, pool))
    }
}
