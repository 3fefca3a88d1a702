//! The seeded permutations that an epoch's order is made of.
//! Saved loader states depend on them, so they must not change between versions.

use std::ops::Range;

const ROUNDS: u64 = 8;

/// A hash of two numbers in which every bit depends on all of theirs.
#[inline]
pub(super) fn mix(key: u64, value: u64) -> u64 {
    let scramble = |x: u64| (x ^ x >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = scramble(scramble(value.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(key)));
    mixed ^ mixed >> 32
}

/// The number below `limit` that a hash stands for.
#[inline]
pub(super) fn below(limit: u64, hash: u64) -> u64 {
    ((u128::from(hash) * u128::from(limit)) >> 64) as u64
}

/// Part number `index`, when `0..length` is cut into `parts` that differ by one at most.
pub(super) fn even_part(length: u64, parts: u64, index: u64) -> Range<u64> {
    let start = |index: u64| length / parts * index + index.min(length % parts);
    start(index)..start(index + 1)
}

/// The shuffle of Fisher and Yates.
pub(super) fn shuffle_items<T>(items: &mut [T], key: u64) {
    for last in 1..items.len() {
        items.swap(last, below(last as u64 + 1, mix(key, last as u64)) as usize);
    }
}

/// A permutation of `0..rows` that a key picks, and that takes no memory.
///
/// The permutation is a Feistel network on the numbers below a square that is just above `rows`.
/// A result that is not a row goes through the network again.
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
        let sum = left + below(self.side, mix(key, right));
        (right, if sum >= self.side { sum - self.side } else { sum })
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
}
