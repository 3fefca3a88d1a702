//! [`Selection`]: the rows that a loader takes from a list of datasets.
//!
//! A selection has one *slot* for each of its rows, and an order is a permutation of slots.
//! With weights, a slot stands for one random draw instead.

use std::ops::Range;

use kifuset_core::{Error, Result};

use super::order::mix;

/// The numbers of some rows in a list of datasets.
pub(super) enum RowNumbers {
    Range(Range<u64>),
    Listed(Vec<u64>),
}

impl RowNumbers {
    pub fn len(&self) -> u64 {
        match self {
            Self::Range(range) => range.end - range.start,
            Self::Listed(numbers) => numbers.len() as u64,
        }
    }

    #[inline]
    pub fn at(&self, index: u64) -> u64 {
        match self {
            Self::Range(range) => range.start + index,
            Self::Listed(numbers) => numbers[index as usize],
        }
    }
}

pub(super) struct Selection {
    rows: RowNumbers,
    /// For each of the rows, the sum of the weights up to and including its own.
    weight_sums: Option<Vec<f64>>,
}

impl Selection {
    /// `weights` has one weight for each of `rows`.
    pub fn new(rows: RowNumbers, weights: Option<Vec<f64>>) -> Result<Self> {
        Ok(Self { rows, weight_sums: weights.map(running_sums).transpose()? })
    }

    pub fn slots(&self) -> u64 {
        self.rows.len()
    }

    pub fn rows(&self) -> &RowNumbers {
        &self.rows
    }

    pub fn has_weights(&self) -> bool {
        self.weight_sums.is_some()
    }

    /// Whether neighbouring slots always stand for neighbouring rows.
    pub fn is_range(&self) -> bool {
        matches!(self.rows, RowNumbers::Range(_)) && !self.has_weights()
    }

    /// The row of each slot. With weights, each is drawn from all rows, and `key` seeds the draws.
    pub fn rows_at(&self, slots: &[u64], key: u64) -> Vec<u64> {
        match &self.weight_sums {
            Some(sums) => self.draw(sums, 0.0..1.0, slots.iter().copied(), key),
            None => slots.iter().map(|&slot| self.rows.at(slot)).collect(),
        }
    }

    /// The rows of a block of slots. With weights, the slots divide the total weight evenly, and the
    /// rows are drawn from the block's part of it. So they lie close together, and can be read at once.
    pub fn rows_of_block(&self, slots: Range<u64>, key: u64) -> RowNumbers {
        if let Some(sums) = &self.weight_sums {
            let share = |slot: u64| slot as f64 / self.slots() as f64;
            let mut drawn = self.draw(sums, share(slots.start)..share(slots.end), slots, key);
            drawn.sort_unstable();
            return RowNumbers::Listed(drawn);
        }
        match &self.rows {
            RowNumbers::Range(all) => {
                RowNumbers::Range(all.start + slots.start..all.start + slots.end)
            }
            RowNumbers::Listed(all) => {
                RowNumbers::Listed(all[slots.start as usize..slots.end as usize].to_vec())
            }
        }
    }

    /// Draws a row for each slot, from a part of the total weight. The whole is `0.0..1.0`.
    fn draw(
        &self,
        sums: &[f64],
        part: Range<f64>,
        slots: impl Iterator<Item = u64>,
        key: u64,
    ) -> Vec<u64> {
        let total = sums[sums.len() - 1];
        let point_of = |slot| {
            let uniform = (mix(key, slot) >> 11) as f64 / (1_u64 << 53) as f64;
            // Rounding must not reach the total, which belongs to no row.
            ((part.start + uniform * (part.end - part.start)) * total).min(total.next_down())
        };
        // All binary searches advance together, so that their cache misses overlap.
        let mut searches: Vec<(f64, usize)> = slots.map(|slot| (point_of(slot), 0)).collect();
        let mut length = sums.len();
        while length > 1 {
            let half = length / 2;
            for (point, first) in &mut searches {
                *first += half * usize::from(sums[*first + half - 1] <= *point);
            }
            length -= half;
        }
        searches.into_iter().map(|(_, found)| self.rows.at(found as u64)).collect()
    }
}

/// Refuses weights that no row could be drawn by.
pub(super) fn running_sums(mut weights: Vec<f64>) -> Result<Vec<f64>> {
    let mut sum = 0.0;
    for weight in &mut weights {
        if !(weight.is_finite() && *weight >= 0.0) {
            return Err(Error::usage(format!(
                "a weight must be 0 or more, and finite, not {weight}"
            )));
        }
        sum += *weight;
        *weight = sum;
    }
    if !sum.is_normal() {
        return Err(Error::usage(format!("the weights add up to {sum}, so nothing can be drawn")));
    }
    Ok(weights)
}
