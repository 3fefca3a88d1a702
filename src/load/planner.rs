//! [`Planner`]: turns the places of a batch into the rows to fetch, and starts to read their blocks.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use kifuset_core::Result;

use super::block::Block;
use super::block_order::BlockOrder;
use super::drawn::DrawnRows;
use super::order::{Shuffle, mix};
use super::sampling::{Access, Sampling, Source};
use super::shards::ReadAround;
use super::share::Places;
use super::shuffle_buffer::{BlockPicks, ShuffleBuffer};
use crate::exec::BackgroundThreads;

/// These threads mostly wait for the disk, so their number does not depend on the cores.
const READING_THREADS: NonZeroUsize = NonZeroUsize::new(4).unwrap();
/// From a cold disk, this many single rows take a fraction of a second.
const ROWS_BETWEEN_CHECKS: usize = 256;

pub(super) struct Planner {
    sampling: Arc<Sampling>,
    /// The sources go on from where the epoch before left them, so places count from epoch 0.
    first_place: u128,
    /// For each source that is read in blocks: the number of its current pass, and that pass's buffer.
    buffers: Vec<Option<(u64, ShuffleBuffer)>>,
    /// `None` if no blocks are read.
    readers: Option<BackgroundThreads>,
}

/// What a task needs to fetch the rows of one batch.
pub(super) struct BatchPlan {
    /// One for each source.
    parts: Vec<SourcePart>,
    rows: usize,
    /// Shuffles the rows of a mixture, so that its sources do not come one after another.
    mixing_key: u64,
}

/// A source's rows in a batch. Which of the two is used depends on its [`Access`].
#[derive(Default)]
struct SourcePart {
    /// Places in a pass, with the key of that pass.
    scattered: Vec<(u64, Range<u64>)>,
    in_blocks: BlockPicks,
}

impl Planner {
    pub fn new(sampling: Arc<Sampling>, epoch: u64) -> Result<Self> {
        let reads_blocks = !sampling.is_scattered();
        Ok(Self {
            first_place: u128::from(epoch) * u128::from(sampling.epoch_rows),
            buffers: sampling.sources.iter().map(|_| None).collect(),
            readers: reads_blocks.then(|| BackgroundThreads::new(READING_THREADS)).transpose()?,
            sampling,
        })
    }

    pub fn plan(&mut self, places: &Places) -> BatchPlan {
        let sampling = self.sampling.clone();
        let mut parts: Vec<_> = sampling.sources.iter().map(|_| SourcePart::default()).collect();
        let mut mixing_key = sampling.seed;
        for range in &places.0 {
            let start = self.first_place + u128::from(range.start);
            let starts = sampling.mixture.counts_before(start);
            let ends = sampling.mixture.counts_before(self.first_place + u128::from(range.end));
            for (source, part) in parts.iter_mut().enumerate() {
                self.plan_source(source, starts[source]..ends[source], part);
            }
            mixing_key = mix(mixing_key, start as u64);
        }
        BatchPlan { parts, rows: places.len() as usize, mixing_key }
    }

    /// `places` count through all passes over the source.
    fn plan_source(&mut self, source: usize, places: Range<u128>, part: &mut SourcePart) {
        let Source { selection, access } = &self.sampling.sources[source];
        let slots = selection.slots();
        let mut place = places.start;
        while place < places.end {
            let pass = (place / u128::from(slots)) as u64;
            let start = (place % u128::from(slots)) as u64;
            let length = (slots - start).min((places.end - place) as u64);
            place += u128::from(length);

            let key = mix(mix(source as u64, self.sampling.seed), pass);
            let order = || match *access {
                Access::Buffered { buffer_rows } => {
                    Some(BlockOrder::shuffled(slots, buffer_rows, !key))
                }
                Access::InOrder { block_rows } => Some(BlockOrder::in_order(slots, block_rows)),
                Access::Scattered { .. } => None,
            };
            let current = &mut self.buffers[source];
            if current.as_ref().is_none_or(|(number, _)| *number != pass) {
                let stride = self.sampling.reader.shards.stride();
                *current = order().map(|order| (pass, ShuffleBuffer::new(order, key, stride)));
            }
            if let (Some((_, buffer)), Some(readers)) = (current, &self.readers) {
                let read = |block: &Arc<Block>| read_ahead(readers, &self.sampling, source, block);
                buffer.pick(start..start + length, &mut part.in_blocks, &read);
            } else {
                part.scattered.push((key, start..start + length));
            }
        }
    }
}

fn read_ahead(
    readers: &BackgroundThreads,
    sampling: &Arc<Sampling>,
    source: usize,
    block: &Arc<Block>,
) {
    let sampling = sampling.clone();
    // A block that is no longer wanted when its turn comes is not read.
    let block = Arc::downgrade(block);
    readers.spawn(move || {
        if let Some(block) = block.upgrade() {
            // The block keeps an error for the batch that needs its rows.
            _ = block.rows(&sampling.reader.shards, &sampling.sources[source].selection);
        }
    });
}

impl BatchPlan {
    pub fn fetch(
        self,
        sampling: &Sampling,
        check_cancelled: &dyn Fn() -> Result<()>,
    ) -> Result<DrawnRows> {
        let shards = &sampling.reader.shards;
        // A set that fits in memory should get into the system's cache soon. A verifier does that
        // fastest, because it reads whole files. Without one, and for teacher files, these reads
        // have to do it.
        let has_verifier = sampling.reader.verifies() && shards.has_only_shards();
        let must_fill_cache = sampling.fits_in_memory && !has_verifier;
        let around = if must_fill_cache { ReadAround::Much } else { ReadAround::Nothing };
        if sampling.is_scattered() {
            shards.require_unchanged_files()?;
        }
        let mut drawn = DrawnRows::with_capacity(shards.stride(), self.rows);
        for (part, Source { selection, access }) in self.parts.into_iter().zip(&sampling.sources) {
            part.in_blocks.fetch(shards, selection, check_cancelled, &mut drawn)?;
            for (key, places) in part.scattered {
                let slots = if *access == (Access::Scattered { is_shuffled: true }) {
                    Shuffle::new(selection.slots(), !key).rows_at(places)
                } else {
                    places.collect()
                };
                let numbers = selection.rows_at(&slots, !key);
                for some in numbers.chunks(ROWS_BETWEEN_CHECKS) {
                    check_cancelled()?;
                    shards.read_scattered(some, around, &mut drawn.rows)?;
                }
                drawn.numbers.extend(numbers);
                drawn
                    .symmetry_seeds
                    .extend(slots.iter().map(|&slot| DrawnRows::symmetry_seed(key, slot)));
            }
        }
        Ok(if sampling.sources.len() > 1 { drawn.shuffled(self.mixing_key) } else { drawn })
    }
}
