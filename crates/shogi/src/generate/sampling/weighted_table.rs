//! [`WeightedTable`]: drawing items in exact proportion to very large weights.

use std::cmp::Reverse;

use kifuset_core::Random;
use rand::Rng;
use ruint::aliases::U256;

/// Items with weights, from which one item can be drawn at random.
///
/// Each item owns a range of the 256-bit numbers, and a random number picks the item that owns it.
/// The top 64 bits of that number nearly always decide, so the other bits are drawn only if needed.
pub(super) struct WeightedTable<T> {
    /// Each item, with the top 64 bits of the end of its range.
    entries: Vec<(u64, T)>,
    /// The exact end of each item's range.
    ends: Vec<U256>,
    /// The numbers are split into equal buckets. This is the first entry that each bucket overlaps.
    bucket_starts: Vec<u32>,
}

impl<T: Copy> WeightedTable<T> {
    /// Returns the table and the sum of the weights. If the sum is 0, nothing may be drawn.
    pub fn new(mut weighted: Vec<(T, U256)>) -> (Self, U256) {
        weighted.retain(|(_, weight)| !weight.is_zero());
        weighted.sort_by_key(|&(_, weight)| Reverse(weight));
        let total: U256 = weighted.iter().map(|(_, weight)| weight).sum();

        // All weights are scaled by the same whole number, so their ratios stay exact.
        let scale = U256::MAX / total.max(U256::ONE);
        let mut entries = Vec::with_capacity(weighted.len());
        let mut ends = Vec::with_capacity(weighted.len());
        let mut end = U256::ZERO;
        for (item, weight) in weighted {
            end += weight * scale;
            entries.push((end.as_limbs()[3], item));
            ends.push(end);
        }

        let buckets = (4 * entries.len()).next_power_of_two().clamp(2, 1 << 14) as u64;
        let first_entry = |bucket: u64| {
            let lowest_top = bucket << (64 - buckets.ilog2());
            entries.partition_point(|&(end_top, _)| end_top < lowest_top) as u32
        };
        let bucket_starts = (0..buckets).map(first_entry).collect();
        (Self { entries, ends, bucket_starts }, total)
    }

    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> T {
        loop {
            let top = random.next_u64();
            let bucket = (u128::from(top) * self.bucket_starts.len() as u128) >> 64;
            let first_entry = self.bucket_starts[bucket as usize] as usize;
            let mut entry = self.entries[first_entry..].iter().find(|(end_top, _)| *end_top >= top);
            if entry.is_some_and(|&(end_top, _)| end_top == top) {
                entry = self.break_tie(top, random);
            }
            // A few of the highest numbers belong to no item. The draw is then repeated.
            if let Some(&(_, item)) = entry {
                return item;
            }
        }
    }

    /// Draws the lower 192 bits of a number whose `top` bits equal those of the end of a range.
    #[cold]
    fn break_tie(&self, top: u64, random: &mut Random) -> Option<&(u64, T)> {
        let low = random.next_u64();
        let middle = random.next_u64();
        let high = random.next_u64();
        let number = U256::from_limbs([low, middle, high, top]);
        self.entries.get(self.ends.partition_point(|&end| end <= number))
    }
}
