//! Finding the positions that two datasets share.

use kifuset_core::{Game, Result};
use serde::Serialize;

use super::inspection::Inspection;
use super::leaks::{RowAddress, visit_groups};
use crate::dataset::{Dataset, SPLITS, total_rows};
use crate::exec::ThreadPool;
use crate::exec::sort::{Entry, GroupVisitor, Run};

/// A position and its symmetric copies count as one.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SharedPositions {
    pub positions: u64,
    /// Only the pairs of splits that share any.
    pub splits: Vec<SharedBySplits>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SharedBySplits {
    /// The split of the first dataset, and that of the second.
    pub splits: [&'static str; 2],
    pub positions: u64,
    /// One of the positions, as its row in each of the two splits.
    pub example: [u64; 2],
}

#[derive(Clone, Copy, Default)]
struct PairCount {
    positions: u64,
    example: Option<[RowAddress; 2]>,
}

struct Counter {
    game: &'static dyn Game,
    positions: u64,
    pairs: [[PairCount; SPLITS.len()]; SPLITS.len()],
}

/// For each dataset and each of its splits, the first row that has the position.
type FirstRows = [[Option<RowAddress>; SPLITS.len()]; 2];

impl GroupVisitor for Counter {
    type Group = FirstRows;

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        self.game.symmetry_between(from, to)
    }

    fn start(&mut self, first: Entry) -> Result<FirstRows> {
        let mut rows = FirstRows::default();
        self.add(&mut rows, first, 0)?;
        Ok(rows)
    }

    /// All rows of the first dataset come before those of the second.
    fn add(&mut self, [first, second]: &mut FirstRows, entry: Entry, _: u8) -> Result<()> {
        let row = RowAddress::from_tie(entry.tie);
        if !row.is_second {
            first[row.split].get_or_insert(row);
        } else if second[row.split].is_none() {
            let has_row = |rows: &[Option<RowAddress>]| rows.iter().any(Option::is_some);
            self.positions += u64::from(has_row(first) && !has_row(second));
            second[row.split] = Some(row);
            for &earlier in first.iter().flatten() {
                let pair = &mut self.pairs[earlier.split][row.split];
                pair.positions += 1;
                pair.example.get_or_insert([earlier, row]);
            }
        }
        Ok(())
    }
}

/// `runs` are those of both datasets.
pub(super) fn find_shared(
    [first, second]: [&Inspection; 2],
    runs: &[Run],
    pool: &ThreadPool,
) -> Result<SharedPositions> {
    let game = first.dataset.game();
    if game.spec().id != second.dataset.game().spec().id {
        return Ok(SharedPositions::default());
    }
    let counters = visit_groups(first, runs, pool, || Counter {
        game,
        positions: 0,
        pairs: Default::default(),
    })?;
    let mut shared = SharedPositions {
        positions: counters.iter().map(|counter| counter.positions).sum(),
        splits: Vec::new(),
    };
    for (index, split) in SPLITS.into_iter().enumerate() {
        for (other_index, other_split) in SPLITS.into_iter().enumerate() {
            let pairs = || counters.iter().map(|counter| counter.pairs[index][other_index]);
            let Some([row, other_row]) = pairs().find_map(|pair| pair.example) else { continue };
            shared.splits.push(SharedBySplits {
                splits: [split, other_split],
                positions: pairs().map(|pair| pair.positions).sum(),
                example: [
                    row_in_split(&first.dataset, row),
                    row_in_split(&second.dataset, other_row),
                ],
            });
        }
    }
    Ok(shared)
}

fn row_in_split(dataset: &Dataset, address: RowAddress) -> u64 {
    let earlier = dataset.shards()[..address.shard].iter();
    total_rows(earlier.filter(|shard| shard.split == SPLITS[address.split])) + address.row
}
