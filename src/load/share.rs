//! Sharing the places of an epoch among ranks, also after their number has changed.
//! Saved loader states depend on this, so it must not change between versions.

use std::num::NonZeroU64;
use std::ops::Range;

use serde::Deserialize;

use super::order::even_part;

/// How places are cut into batches, and how many of its batches each rank has taken.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Batching {
    pub batch_size: NonZeroU64,
    pub world_size: NonZeroU64,
    pub drop_last: bool,
    pub batch: u64,
}

impl Batching {
    /// The number of batches that each rank gets of this many rows.
    pub fn batches(&self, rows: u64) -> u64 {
        if self.drop_last {
            rows / self.world_size / self.batch_size
        } else {
            rows.div_ceil(self.world_size.get()).div_ceil(self.batch_size.get())
        }
    }

    /// Whether there are enough rows for no batch to be empty.
    pub fn fills_all_batches(&self, rows: u64) -> bool {
        rows / self.world_size >= self.batches(rows)
    }
}

/// Places in the order of an epoch, as rising ranges.
pub(super) struct Places(pub Vec<Range<u64>>);

impl Places {
    /// The places of an epoch that are left after the ranks of `earlier` have taken their batches.
    pub fn left_after(epoch_rows: u64, earlier: &[Batching]) -> Self {
        let mut left = Self(Vec::from_iter(Some(0..epoch_rows)));
        for &batching in earlier {
            let ranks = 0..batching.world_size.get().min(left.len());
            let rests = ranks.flat_map(|rank| RankShare::new(&left, batching, rank).rest().0);
            left = Self(rests.collect());
        }
        left
    }

    pub fn len(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    /// The places that have these indices, when all places are counted from 0.
    fn slice(&self, indices: Range<u64>) -> Self {
        let mut before = 0;
        let mut parts = Vec::new();
        for range in &self.0 {
            let after = before + (range.end - range.start);
            let start = indices.start.max(before);
            let end = indices.end.min(after);
            if start < end {
                parts.push(range.start + (start - before)..range.start + (end - before));
            }
            before = after;
        }
        Self(parts)
    }
}

/// One rank's part of an epoch. It yields the places of each batch, and every rank has as many batches.
pub(super) struct RankShare {
    places: Places,
    rows: u64,
    batching: Batching,
    batches: u64,
}

impl RankShare {
    pub fn new(all: &Places, batching: Batching, rank: u64) -> Self {
        let places = all.slice(even_part(all.len(), batching.world_size.get(), rank));
        Self { rows: places.len(), places, batching, batches: batching.batches(all.len()) }
    }

    /// The places that no batch has had yet.
    pub fn rest(&self) -> Places {
        self.places.slice(self.start_of(self.batching.batch.min(self.batches))..self.rows)
    }

    pub fn is_done(&self) -> bool {
        self.batching.batch >= self.batches
    }

    /// A rank that has one row less than the others may have to move a row from its last full batch
    /// into a batch of its own.
    fn start_of(&self, batch: u64) -> u64 {
        let after_full_batches = batch.saturating_mul(self.batching.batch_size.get());
        after_full_batches.min(self.rows.saturating_sub(self.batches - batch))
    }
}

impl Iterator for RankShare {
    type Item = Places;

    fn next(&mut self) -> Option<Places> {
        if self.is_done() {
            return None;
        }
        let batch = self.batching.batch;
        self.batching.batch += 1;
        Some(self.places.slice(self.start_of(batch)..self.start_of(batch + 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::order::mix;

    #[test]
    fn ranks_share_the_rows_exactly_in_equally_many_batches() {
        for (rows, batch_size, ranks) in (7..60).flat_map(|rows| {
            (2..9).flat_map(move |size| (1..8).map(move |ranks| (rows, size, ranks)))
        }) {
            let batching = Batching {
                batch_size: NonZeroU64::new(batch_size).unwrap(),
                world_size: NonZeroU64::new(ranks).unwrap(),
                drop_last: false,
                batch: 0,
            };
            let all = Places::left_after(rows, &[]);
            let of_ranks: Vec<Vec<_>> =
                (0..ranks).map(|rank| RankShare::new(&all, batching, rank).collect()).collect();
            assert!(of_ranks.iter().all(|own| own.len() == of_ranks[0].len()));
            let batches: Vec<_> = of_ranks.into_iter().flatten().collect();
            assert!(batches.iter().all(|batch| (1..=batch_size).contains(&batch.len())));
            assert!(batches.into_iter().flat_map(|batch| batch.0).flatten().eq(0..rows));
        }
    }

    #[test]
    fn ranks_that_change_their_number_and_batch_size_take_each_place_once() {
        for case in 0..3000 {
            let mut draws = (0..).map(|draw| mix(case, draw));
            let mut below = |limit: u64| draws.next().unwrap() % limit;
            let rows = 1 + below(200);
            let mut earlier = Vec::new();
            let mut taken = Vec::new();
            for stop in (0..=below(4)).rev() {
                let mut batching = Batching {
                    batch_size: NonZeroU64::MIN.saturating_add(below(9)),
                    world_size: NonZeroU64::MIN.saturating_add(below(7)),
                    drop_last: stop > 0 && below(2) == 0,
                    batch: 0,
                };
                let left = Places::left_after(rows, &earlier);
                let batches = batching.batches(left.len());
                let stop_at = if stop == 0 { batches } else { below(batches + 1) };
                for rank in 0..batching.world_size.get() {
                    let own: Vec<_> = RankShare::new(&left, batching, rank).collect();
                    assert_eq!(own.len() as u64, batches);
                    for batch in own.into_iter().take(stop_at as usize) {
                        let most = batching.batch_size.get();
                        let has_enough = batching.fills_all_batches(left.len());
                        let least = if batching.drop_last { most } else { has_enough.into() };
                        assert!((least..=most).contains(&batch.len()));
                        taken.extend(batch.0.into_iter().flatten());
                    }
                }
                batching.batch = stop_at;
                earlier.push(batching);
            }
            taken.sort_unstable();
            assert!(taken.into_iter().eq(0..rows), "case {case}");
        }
    }
}
