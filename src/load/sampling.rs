//! [`Sampling`]: which rows a loader gives, how often, and how it reads them.

use std::num::NonZeroU64;
use std::sync::Arc;

use bytesize::ByteSize;
use kifuset_core::{Error, Result};
use serde::Deserialize;

use super::memory_limit::allowed_memory;
use super::mixture::Mixture;
use super::options::parse_options;
use super::reader::SplitReader;
use super::selection::{RowNumbers, Selection, running_sums};
use super::shards::ShardList;

/// A pass in the stored order reads about this much at a time.
const IN_ORDER_BLOCK_BYTES: u64 = 1 << 20;
/// A larger buffer is surely a mistake. It would take more than 250 GB.
const MAX_BUFFER_ROWS: u64 = 1 << 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SamplingOptions {
    shuffle: bool,
    seed: u64,
    shuffle_buffer: Option<NonZeroU64>,
    epoch_rows: Option<NonZeroU64>,
    /// The rows before this one are left out.
    first_row: u64,
    /// For a mixture: the weight of each dataset.
    shares: Option<Vec<f64>>,
}

/// All that stays the same from one epoch of a loader to the next.
pub struct Sampling {
    pub(super) reader: Arc<SplitReader>,
    pub(super) seed: u64,
    pub(super) epoch_rows: u64,
    /// Several only in a mixture.
    pub(super) sources: Vec<Source>,
    pub(super) mixture: Mixture,
    /// The shards from which rows can be given.
    pub(super) used_shards: Vec<UsedShard>,
    /// Whether the system can keep all that is read of them in its cache.
    pub(super) fits_in_memory: bool,
}

#[derive(Clone, Copy)]
pub(super) struct UsedShard {
    /// An index into [`ShardList::shards`].
    pub index: usize,
    /// How many of the selected rows it holds.
    pub rows: u64,
}

/// A selection that is passed over again and again.
pub(super) struct Source {
    pub selection: Selection,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Each row is fetched on its own.
    Scattered {
        is_shuffled: bool,
    },
    /// Blocks are read, and mixed in a buffer.
    Buffered {
        buffer_rows: u64,
    },
    InOrder {
        block_rows: u64,
    },
}

impl Sampling {
    /// `options` is JSON. `weights` has one weight for each of `indices`, or for each row from
    /// `first_row` on. With a shuffle buffer, `indices` must be sorted in ascending order.
    pub fn new(
        reader: Arc<SplitReader>,
        options: &str,
        indices: Option<Vec<u64>>,
        weights: Option<Vec<f64>>,
    ) -> Result<Self, Error> {
        let options: SamplingOptions = parse_options(options)?;
        if options.shuffle_buffer.is_some_and(|rows| rows.get() > MAX_BUFFER_ROWS) {
            return Err(Error::usage(format!("shuffle_buffer may be {MAX_BUFFER_ROWS} at most")));
        }
        let list = &reader.shards;
        let mut selections = Vec::new();
        let mut shares = Vec::new();
        if let Some(given) = &options.shares {
            let total = running_sums(given.clone())?[given.len() - 1];
            for (listed, share) in
                list.datasets.iter().zip(given).filter(|(_, share)| **share > 0.0)
            {
                selections.push(Selection::new(RowNumbers::Range(listed.rows.clone()), None)?);
                shares.push(share / total);
            }
        } else {
            let numbers = indices
                .map_or(RowNumbers::Range(options.first_row..list.rows()), RowNumbers::Listed);
            selections.push(Selection::new(numbers, weights)?);
            shares.push(1.0);
        }
        if selections.iter().any(|selection| selection.slots() == 0) {
            return Err(Error::usage("there is no row to load"));
        }
        let all_slots = selections.iter().map(Selection::slots).sum();
        let used_shards = shards_used_by(&selections, list);
        let source_of = |(selection, &share): (Selection, &f64)| Source {
            access: access_of(&options, &selection, share, list),
            selection,
        };
        Ok(Self {
            seed: options.seed,
            epoch_rows: options.epoch_rows.map_or(all_slots, NonZeroU64::get),
            sources: selections.into_iter().zip(&shares).map(source_of).collect(),
            mixture: Mixture::new(&shares),
            // The network and the batches need memory too.
            fits_in_memory: bytes_of(list, &used_shards) <= allowed_memory() / 4 * 3,
            used_shards,
            reader,
        })
    }

    /// The number of rows in an epoch, over all ranks.
    pub fn epoch_rows(&self) -> u64 {
        self.epoch_rows
    }

    /// Says why the loader will be slow, if it will.
    pub fn warning(&self) -> Option<String> {
        (self.is_scattered() && !self.fits_in_memory).then(|| {
            format!(
                "the rows take {}, too much for {} of memory, so fetching each on its own will be \
                 very slow; pass shuffle_buffer=1_000_000",
                ByteSize(bytes_of(&self.reader.shards, &self.used_shards)),
                ByteSize(allowed_memory()),
            )
        })
    }

    pub(super) fn is_scattered(&self) -> bool {
        matches!(self.sources[0].access, Access::Scattered { .. })
    }
}

/// `share` is the source's part of the rows of a batch. It gets the same part of the buffer.
fn access_of(
    options: &SamplingOptions,
    selection: &Selection,
    share: f64,
    list: &ShardList,
) -> Access {
    if let Some(rows) = options.shuffle_buffer {
        Access::Buffered { buffer_rows: (rows.get() as f64 * share).ceil() as u64 }
    } else if options.shuffle || !selection.is_range() {
        // Draws by weight are in no order already.
        Access::Scattered { is_shuffled: options.shuffle && !selection.has_weights() }
    } else {
        let block_bytes = (IN_ORDER_BLOCK_BYTES as f64 * share).ceil() as u64;
        Access::InOrder { block_rows: block_bytes.div_ceil(list.stride() as u64) }
    }
}

fn shards_used_by(selections: &[Selection], list: &ShardList) -> Vec<UsedShard> {
    let mut counts = vec![0; list.shards.len()];
    for selection in selections {
        list.count_by_shard(selection.rows(), &mut counts);
    }
    let all = counts.into_iter().enumerate().map(|(index, rows)| UsedShard { index, rows });
    all.filter(|used| used.rows > 0).collect()
}

/// The bytes of the system's cache that the selected rows take.
fn bytes_of(list: &ShardList, used_shards: &[UsedShard]) -> u64 {
    const PAGE_BYTES: u64 = 4096;
    let mut bytes = 0_u64;
    for used in used_shards {
        let shard = &list.shards[used.index];
        let listed = &list.datasets[shard.dataset];
        let whole = shard.entry.rows.saturating_mul(listed.row_bytes());
        // A row that lies far from the others takes a page of each array.
        let apart =
            used.rows.saturating_mul(listed.row_bytes() + PAGE_BYTES * listed.arrays.len() as u64);
        bytes = bytes.saturating_add(whole.min(apart));
    }
    bytes
}
