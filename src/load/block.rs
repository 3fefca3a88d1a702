//! [`Block`]: neighbouring rows that are read from the disk together, and then wait in memory.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use kifuset_core::{Result, Row, Rows, prefetch};

use super::order::shuffle_items;
use super::selection::{RowNumbers, Selection};
use super::shards::ShardList;

/// The first thread that asks for a block's rows reads them. Other threads wait for that thread.
pub(super) struct Block {
    pub slots: Range<u64>,
    /// The key of the pass over the selection.
    pub pass_key: u64,
    /// `None` keeps the order of the slots.
    shuffle_key: Option<u64>,
    /// The memory for the rows, until they are read. The planning thread allocates it for all blocks.
    /// If the reading threads did, each would grow a heap of its own, which doubles the peak.
    empty_rows: Mutex<Rows>,
    rows: OnceLock<Result<BlockRows>>,
}

pub(super) struct BlockRows {
    /// In the order of the slots.
    rows: Rows,
    pub numbers: RowNumbers,
    /// The indices of the rows in shuffled order. Empty if they are not shuffled.
    order: Vec<u16>,
    /// Where each row's soft policy starts, and where the last ends. Empty if no row has one.
    soft_starts: Vec<u32>,
}

impl Block {
    pub fn new(slots: Range<u64>, pass_key: u64, shuffle_key: Option<u64>, stride: usize) -> Self {
        let mut empty_rows = Rows::new(stride);
        empty_rows.reserve((slots.end - slots.start) as usize);
        Self {
            slots,
            pass_key,
            shuffle_key,
            empty_rows: Mutex::new(empty_rows),
            rows: OnceLock::new(),
        }
    }

    pub fn rows(&self, shards: &ShardList, selection: &Selection) -> Result<&BlockRows> {
        self.rows.get_or_init(|| self.read(shards, selection)).as_ref().map_err(Clone::clone)
    }

    fn read(&self, shards: &ShardList, selection: &Selection) -> Result<BlockRows> {
        let numbers = selection.rows_of_block(self.slots.clone(), !self.pass_key);
        let mut empty_rows = self.empty_rows.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rows = std::mem::replace(&mut *empty_rows, Rows::new(shards.stride()));
        shards.read_neighbours(&numbers, &mut rows)?;
        let mut order = Vec::new();
        if let Some(key) = self.shuffle_key {
            order.extend(0..rows.len() as u16);
            shuffle_items(&mut order, key);
        }
        let mut soft_starts = Vec::new();
        if !rows.view().soft().is_empty() {
            soft_starts.push(0);
            for (index, labels) in rows.labels().iter().enumerate() {
                soft_starts.push(soft_starts[index] + u32::from(labels.soft_moves));
            }
        }
        Ok(BlockRows { rows, numbers, order, soft_starts })
    }
}

impl BlockRows {
    /// The index of the row that comes after `offset` others. This starts to load it into the cache.
    #[inline]
    pub fn find(&self, offset: usize) -> usize {
        let index = self.order.get(offset).map_or(offset, |&index| index.into());
        let position = self.rows.position(index);
        prefetch(&position[0]);
        prefetch(&position[position.len() - 1]);
        let labels = std::ptr::from_ref(&self.rows.labels()[index]);
        prefetch(labels);
        prefetch(labels.wrapping_add(1).cast::<u8>().wrapping_sub(1));
        index
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        let soft = match self.soft_starts.get(index..index + 2) {
            Some(&[start, end]) => &self.rows.view().soft()[start as usize..end as usize],
            _ => &[],
        };
        Row { position: self.rows.position(index), labels: &self.rows.labels()[index], soft }
    }
}
