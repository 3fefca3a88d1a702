//! [`ShuffleBuffer`]: the blocks that a pass over a selection has in memory, or is about to read.

use std::ops::Range;
use std::sync::Arc;

use kifuset_core::Result;

use super::block::{Block, BlockRows};
use super::block_order::{BlockOrder, Stripe};
use super::drawn::DrawnRows;
use super::selection::Selection;
use super::shards::ShardList;

/// This many rows stay in the first cache from when they are found until they are copied.
const ROWS_AT_ONCE: usize = 64;

pub(super) struct ShuffleBuffer {
    order: BlockOrder,
    pass_key: u64,
    stride: usize,
    stripes: Vec<StripeState>,
}

struct StripeState {
    stripe: Stripe,
    /// Each is the number of a [visit](super::block_order::InBlock), and its block.
    current: Option<(u64, Arc<Block>)>,
    next: Option<(u64, Arc<Block>)>,
    /// Where `current` was last put in [`BlockPicks::blocks`].
    picked_as: usize,
}

/// The rows that one batch takes from blocks. The blocks stay in memory while a batch needs them.
#[derive(Default)]
pub(super) struct BlockPicks {
    blocks: Vec<Arc<Block>>,
    /// For each row: an index into `blocks`, and how many of that block's rows come before it.
    rows: Vec<(u32, u32)>,
}

impl ShuffleBuffer {
    pub fn new(order: BlockOrder, pass_key: u64, stride: usize) -> Self {
        let state_of = |number| StripeState {
            stripe: order.stripe(number),
            current: None,
            next: None,
            picked_as: 0,
        };
        Self { stripes: (0..order.stripes()).map(state_of).collect(), order, pass_key, stride }
    }

    /// Adds the rows of these places to `picks`. `read` is told of each block that is new to the buffer.
    pub fn pick(&mut self, places: Range<u64>, picks: &mut BlockPicks, read: &dyn Fn(&Arc<Block>)) {
        let new_block = |stripe: &Stripe, visit: u64| {
            let block = Block::new(
                stripe.slots_of(visit),
                self.pass_key,
                stripe.key_of(visit),
                self.stride,
            );
            let block = Arc::new(block);
            read(&block);
            (visit, block)
        };
        self.order.for_each_place(places, |stripe, round| {
            let StripeState { stripe, current, next, picked_as } = &mut self.stripes[stripe];
            let wanted = stripe.locate(round);
            current.take_if(|(visit, _)| *visit != wanted.visit);
            let (_, block) = current.get_or_insert_with(|| {
                let read_ahead = next.take().filter(|(visit, _)| *visit == wanted.visit);
                read_ahead.unwrap_or_else(|| new_block(stripe, wanted.visit))
            });
            if !picks.blocks.get(*picked_as).is_some_and(|picked| Arc::ptr_eq(picked, block)) {
                *picked_as = picks.blocks.len();
                picks.blocks.push(block.clone());
                if next.is_none() {
                    let ahead = stripe.visit_ahead(round).filter(|&visit| visit != wanted.visit);
                    *next = ahead.map(|visit| new_block(stripe, visit));
                }
            }
            picks.rows.push((*picked_as as u32, wanted.offset as u32));
        });
    }
}

impl BlockPicks {
    /// Appends the rows to `out`. This reads the blocks that no other thread has begun to read.
    pub fn fetch(
        &self,
        shards: &ShardList,
        selection: &Selection,
        check_cancelled: &dyn Fn() -> Result<()>,
        out: &mut DrawnRows,
    ) -> Result<()> {
        let mut loaded: Vec<&BlockRows> = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            check_cancelled()?;
            loaded.push(block.rows(shards, selection)?);
        }
        // Several rows are found before any is copied, so that their cache misses overlap.
        let find = |&(block, offset): &(u32, u32)| loaded[block as usize].find(offset as usize);
        let mut indices = Vec::with_capacity(ROWS_AT_ONCE);
        for some in self.rows.chunks(ROWS_AT_ONCE) {
            indices.clear();
            indices.extend(some.iter().map(find));
            for (&(block, _), &index) in some.iter().zip(&indices) {
                let rows = loaded[block as usize];
                let block = &self.blocks[block as usize];
                let seed =
                    DrawnRows::symmetry_seed(block.pass_key, block.slots.start + index as u64);
                out.push(rows.row(index), rows.numbers.at(index as u64), seed);
            }
        }
        Ok(())
    }
}
