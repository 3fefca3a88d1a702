//! Finding positions that are in several splits, by sorting them so that equal ones meet.

use std::sync::Arc;

use kifuset_core::{Game, Result};

use super::inspection::{Inspection, VerifyError};
use crate::exec::ThreadPool;
use crate::exec::sort::{
    Entry, GroupVisitor, Run, SortedReader, group_equal_positions, share_out_ranges,
};

const SHOWN_LEAKS: usize = 20;
const ROW_BITS: u32 = 37;
const SHARD_BITS: u32 = 24;
const SPLIT_BITS: u32 = 2;

/// Where a row is. As the tie of an entry, it puts the first dataset first, and then the earliest split.
#[derive(Clone, Copy)]
pub(super) struct RowAddress {
    pub is_second: bool,
    pub split: usize,
    /// An index into the manifest's shards.
    pub shard: usize,
    pub row: u64,
}

impl RowAddress {
    pub fn to_tie(self) -> u64 {
        let split = u64::from(self.is_second) << SPLIT_BITS | self.split as u64;
        (split << SHARD_BITS | self.shard as u64) << ROW_BITS | self.row
    }

    pub fn from_tie(tie: u64) -> Self {
        Self {
            is_second: tie >> (SPLIT_BITS + SHARD_BITS + ROW_BITS) == 1,
            split: (tie >> (SHARD_BITS + ROW_BITS)) as usize % (1 << SPLIT_BITS),
            shard: (tie >> ROW_BITS) as usize % (1 << SHARD_BITS),
            row: tie % (1 << ROW_BITS),
        }
    }
}

struct Leaks {
    game: &'static dyn Game,
    /// The first few leaking rows, each with the earlier row that it repeats.
    shown: Vec<(RowAddress, RowAddress)>,
    count: usize,
}

impl Leaks {
    fn new(inspection: &Inspection) -> Self {
        Self { game: inspection.dataset.game(), shown: Vec::new(), count: 0 }
    }
}

impl GroupVisitor for Leaks {
    type Group = RowAddress;

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        self.game.symmetry_between(from, to)
    }

    fn start(&mut self, first: Entry) -> Result<RowAddress> {
        Ok(RowAddress::from_tie(first.tie))
    }

    fn add(&mut self, first: &mut RowAddress, entry: Entry, _: u8) -> Result<()> {
        let row = RowAddress::from_tie(entry.tie);
        if row.split != first.split {
            self.count += 1;
            if self.shown.len() < SHOWN_LEAKS {
                self.shown.push((row, *first));
            }
        }
        Ok(())
    }
}

/// Shows each group of equal positions to a visitor, and returns the visitors in order.
///
/// `runs` have an entry for each row: its symmetric hash, its [`RowAddress`] and its position.
pub(super) fn visit_groups<V: GroupVisitor + Send + 'static>(
    inspection: &Inspection,
    runs: &[Run],
    pool: &ThreadPool,
    new_visitor: impl Fn() -> V,
) -> Result<Vec<V>> {
    let mut visitors = Vec::new();
    let Some(scratch) = &inspection.scratch else { return Ok(visitors) };
    let memory = inspection.memory;
    let runs = Arc::<[Run]>::from(runs);
    let tasks = share_out_ranges(pool.threads()).map(|ranges| {
        let scratch = scratch.clone();
        let runs = runs.clone();
        let mut visitor = new_visitor();
        move || -> Result<V> {
            group_equal_positions(
                SortedReader::new(&scratch, &runs, ranges, memory)?,
                &mut visitor,
            )?;
            Ok(visitor)
        }
    });
    pool.in_order(tasks, |visitor| visitor.map(|visitor| visitors.push(visitor)))?;
    Ok(visitors)
}

pub(super) fn find_leaks(
    inspection: &Inspection,
    runs: &[Run],
    pool: &ThreadPool,
    report: &mut dyn FnMut(VerifyError),
) -> Result<()> {
    let mut all = Leaks::new(inspection);
    for leaks in visit_groups(inspection, runs, pool, || Leaks::new(inspection))? {
        all.shown.extend(leaks.shown);
        all.count += leaks.count;
    }

    let shards = inspection.dataset.shards();
    for (leak, earlier) in all.shown.iter().take(SHOWN_LEAKS) {
        let message = format!(
            "leak: its position, or a symmetric copy, is also row {} of {}",
            earlier.row, shards[earlier.shard].path
        );
        report(VerifyError::of_shard(&shards[leak.shard].path, Some(leak.row), message));
    }
    if all.count > SHOWN_LEAKS {
        report(VerifyError::of_dataset(format!("{} more rows leak", all.count - SHOWN_LEAKS)));
    }
    Ok(())
}
