//! The order of an epoch, which is worked out row by row so that it takes no memory.
//! Saved loader states depend on it, so it must not change between versions.

use std::ops::Range;

const ROUNDS: u64 = 8;

/// A hash of two numbers in which every bit depends on all of theirs.
#[inline]
pub(super) fn mix(key: u64, value: u64) -> u64 {
    let scramble = |x: u64| (x ^ x >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = scramble(scramble(value.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(key)));
    mixed ^ mixed >> 32
}

/// A permutation of `0..rows` that a key picks. It is a Feistel network on the numbers below a square
/// that is just above `rows`. A result that is not a row goes through the network again.
pub(super) struct Shuffle {
    rows: u64,
    side: u64,
    keys: [u64; ROUNDS as usize],
}

impl Shuffle {
    pub fn new(rows: u64, key: u64) -> Self {
        // A tiny square would mix too slowly.
        Self {
            rows,
            side: (rows.isqrt() + 1).max(16),
            keys: std::array::from_fn(|round| mix(key, round as u64)),
        }
    }

    /// The rows at these places of the order. They go through each round together, so that the
    /// processor can work on several at once.
    pub fn rows_at(&self, places: Range<u64>) -> Vec<u64> {
        let mut halves: Vec<_> =
            places.map(|place| (place / self.side, place % self.side)).collect();
        for &key in &self.keys {
            for pair in &mut halves {
                *pair = self.round(*pair, key);
            }
        }
        let walk_inside = |mut pair: (u64, u64)| loop {
            match pair.0 * self.side + pair.1 {
                row if row < self.rows => return row,
                _ => pair = self.keys.iter().fold(pair, |pair, &key| self.round(pair, key)),
            }
        };
        halves.into_iter().map(walk_inside).collect()
    }

    #[inline]
    fn round(&self, (left, right): (u64, u64), key: u64) -> (u64, u64) {
        let sum = left + ((u128::from(mix(key, right)) * u128::from(self.side)) >> 64) as u64;
        (right, if sum >= self.side { sum - self.side } else { sum })
    }
}

/// One rank's part of an epoch. Every rank has as many batches, and no batch is empty.
pub(super) struct RankShare {
    places: Range<u64>,
    batch_size: u64,
    pub batches: u64,
}

impl RankShare {
    /// `None` if there is no such rank, or if there are too few rows to give each rank its batches.
    pub fn new(rows: u64, batch_size: u64, rank: u64, ranks: u64) -> Option<Self> {
        let start = |rank: u64| rows / ranks * rank + rank.min(rows % ranks);
        let batches = rows.div_ceil(ranks).div_ceil(batch_size);
        (rank < ranks && rows / ranks >= batches).then(|| Self {
            places: start(rank)..start(rank + 1),
            batch_size,
            batches,
        })
    }

    /// The places of one batch. A rank that has one row less than the others may have to move a row
    /// from its last full batch into a batch of its own.
    pub fn batch(&self, index: u64) -> Range<u64> {
        let start = |index: u64| {
            (self.places.start + index * self.batch_size)
                .min(self.places.end - (self.batches - index))
        };
        start(index)..start(index + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_equally_likely_at_every_place() {
        let rows = 30;
        let epochs = 6000;
        let mut counts = vec![0.0_f64; rows * rows];
        for epoch in 0..epochs {
            let mut order = Shuffle::new(rows as u64, mix(0, epoch)).rows_at(0..rows as u64);
            for (place, &row) in order.iter().enumerate() {
                counts[place * rows + row as usize] += 1.0;
            }
            order.sort_unstable();
            assert!(order.into_iter().eq(0..rows as u64));
        }
        let expected = epochs as f64 / rows as f64;
        let freedom = (rows * (rows - 1)) as f64;
        let chi_square: f64 = counts.iter().map(|seen| (seen - expected).powi(2) / expected).sum();
        assert!((chi_square - freedom).abs() < 4.0 * (2.0 * freedom).sqrt(), "{chi_square}");
    }

    #[test]
    fn ranks_share_the_rows_exactly_in_equally_many_batches() {
        for (rows, batch_size, ranks) in (7..60).flat_map(|rows| {
            (2..9).flat_map(move |size| (1..8).map(move |ranks| (rows, size, ranks)))
        }) {
            let shares =
                (0..ranks).map(|rank| RankShare::new(rows, batch_size, rank, ranks).unwrap());
            let batches: Vec<Vec<_>> = shares
                .map(|share| (0..share.batches).map(|index| share.batch(index)).collect())
                .collect();
            assert!(batches.iter().all(|own| own.len() == batches[0].len()));
            assert!(
                batches
                    .concat()
                    .iter()
                    .all(|batch| (1..=batch_size).contains(&(batch.end - batch.start)))
            );
            assert!(batches.concat().into_iter().flatten().eq(0..rows));
        }
    }
}
