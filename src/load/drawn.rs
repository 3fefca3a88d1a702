//! [`DrawnRows`]: the packed rows of a batch, before they are turned and encoded.

use kifuset_core::{Row, Rows};

use super::order::{mix, shuffle_items};

pub(super) struct DrawnRows {
    pub rows: Rows,
    /// Each row's number in the list of datasets.
    pub numbers: Vec<u64>,
    /// A random number for each row, which picks its symmetry.
    pub symmetry_seeds: Vec<u32>,
}

impl DrawnRows {
    pub fn with_capacity(stride: usize, capacity: usize) -> Self {
        let mut rows = Rows::new(stride);
        rows.reserve(capacity);
        Self {
            rows,
            numbers: Vec::with_capacity(capacity),
            symmetry_seeds: Vec::with_capacity(capacity),
        }
    }

    /// Saved loader states depend on this, so it must not change between versions.
    #[inline]
    pub fn symmetry_seed(pass_key: u64, slot: u64) -> u32 {
        (mix(pass_key, slot) >> 32) as u32
    }

    #[inline]
    pub fn push(&mut self, row: Row, number: u64, symmetry_seed: u32) {
        self.rows.push(row.position, *row.labels, row.soft);
        self.numbers.push(number);
        self.symmetry_seeds.push(symmetry_seed);
    }

    /// The same rows in an order that `key` picks.
    pub fn shuffled(&self, key: u64) -> Self {
        let mut rows: Vec<_> = self.rows.iter().enumerate().collect();
        shuffle_items(&mut rows, key);
        let mut shuffled = Self::with_capacity(self.rows.stride(), rows.len());
        for (index, row) in rows {
            shuffled.push(row, self.numbers[index], self.symmetry_seeds[index]);
        }
        shuffled
    }
}
