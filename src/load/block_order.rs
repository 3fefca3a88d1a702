//! [`BlockOrder`]: an order that takes its rows from a few blocks at a time, for `shuffle_buffer`.
//! Saved loader states depend on it, so it must not change between versions.
//!
//! The slots are cut into equal *stripes*, and each stripe into blocks. The buffer holds one block of
//! each stripe. A *round* takes one row from every stripe, so a batch has rows from all parts of the
//! set. A stripe goes through its blocks in a seeded order, and through each block's rows in another.
//!
//! Any place can be worked out without those before it. So a rank can start anywhere, at once.

use std::ops::Range;

use super::order::{Shuffle, below, even_part, mix, shuffle_items};

/// Larger blocks would read no faster, and would mix worse.
const MAX_BLOCK_ROWS: u64 = 4096;
/// A small buffer has shorter blocks, so that it holds this many.
const MIN_BLOCKS: u64 = 4;
/// A stripe's next block is read when an eighth of its current block is left.
const READ_AHEAD_DIVISOR: u64 = 8;

pub(super) struct BlockOrder {
    slots: u64,
    block_rows: u64,
    /// The stripes in the order in which a round visits them.
    visits: Vec<u64>,
    /// `None` keeps the order of the slots.
    key: Option<u64>,
}

/// Where a stripe's row lies.
pub(super) struct InBlock {
    /// How many blocks the stripe visits before this one.
    pub visit: u64,
    /// How many of the block's rows come before this one.
    pub offset: u64,
}

impl BlockOrder {
    pub fn shuffled(slots: u64, buffer_rows: u64, key: u64) -> Self {
        // Long blocks are cheap to read, and many blocks mix well. Both grow with the buffer.
        let balanced = (3 * buffer_rows.isqrt()).min(buffer_rows / MIN_BLOCKS);
        let block_rows = balanced.clamp(1, MAX_BLOCK_ROWS);
        let stripes = (buffer_rows / block_rows).min(slots.div_ceil(block_rows));
        let mut visits: Vec<_> = (0..stripes).collect();
        shuffle_items(&mut visits, mix(key, 0));
        Self { slots, block_rows, visits, key: Some(key) }
    }

    pub fn in_order(slots: u64, block_rows: u64) -> Self {
        Self { slots, block_rows, visits: vec![0], key: None }
    }

    pub fn stripes(&self) -> u64 {
        self.visits.len() as u64
    }

    /// Calls `visit` for each place, with its stripe and its round.
    #[inline]
    pub fn for_each_place(&self, places: Range<u64>, mut visit: impl FnMut(usize, u64)) {
        let stripes = self.stripes();
        let mut place = places.start;
        while place < places.end {
            let round = place / stripes;
            let round_start = round * stripes;
            let end = places.end.min(round_start + stripes);
            let turns = place - round_start..end - round_start;
            if round_start + stripes > self.slots {
                // The first stripes have one slot more than the others. It is left for this round.
                turns.for_each(|stripe| visit(stripe as usize, round));
            } else {
                let first = self.key.map_or(0, |key| below(stripes, mix(mix(key, 1), round)));
                for turn in turns {
                    let at =
                        if first + turn < stripes { first + turn } else { first + turn - stripes };
                    visit(self.visits[at as usize] as usize, round);
                }
            }
            place = end;
        }
    }

    pub fn stripe(&self, number: u64) -> Stripe {
        let slots = even_part(self.slots, self.stripes(), number);
        let length = slots.end - slots.start;
        let key = self.key.map(|key| mix(mix(key, 2), number));
        Stripe {
            start: slots.start,
            length,
            block_rows: self.block_rows,
            phase: key.map_or(0, |key| below(length, key)),
            key,
        }
    }
}

pub(super) struct Stripe {
    start: u64,
    length: u64,
    block_rows: u64,
    /// The stripe starts this many rows into its order, and wraps round. So the stripes need their
    /// next blocks at different times.
    phase: u64,
    key: Option<u64>,
}

impl Stripe {
    #[inline]
    pub fn locate(&self, round: u64) -> InBlock {
        let shifted = round + self.phase;
        let at = if shifted < self.length { shifted } else { shifted - self.length };
        InBlock { visit: at / self.block_rows, offset: at % self.block_rows }
    }

    /// The block that should be read by now, for a later round. `None` near the stripe's end.
    #[inline]
    pub fn visit_ahead(&self, round: u64) -> Option<u64> {
        let divisor = if self.key.is_some() { READ_AHEAD_DIVISOR } else { 1 };
        let later = round + self.block_rows / divisor;
        (later < self.length).then(|| self.locate(later).visit)
    }

    /// The slots of a block. A last block that is shorter than the others is not shuffled with them.
    pub fn slots_of(&self, visit: u64) -> Range<u64> {
        let whole_blocks = self.length / self.block_rows;
        let block = match self.key {
            Some(key) if visit < whole_blocks && whole_blocks > 1 => {
                Shuffle::new(whole_blocks, key).rows_at(visit..visit + 1)[0]
            }
            _ => visit,
        };
        let start = block * self.block_rows;
        self.start + start..self.start + self.length.min(start + self.block_rows)
    }

    /// The key that shuffles the rows of a block. `None` keeps their order.
    pub fn key_of(&self, visit: u64) -> Option<u64> {
        self.key.map(|key| mix(!key, visit))
    }
}
