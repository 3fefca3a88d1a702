//! The batches of one epoch, which background threads make ahead of time.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;

use kifuset_core::{Error, Result};
use serde::Deserialize;

use super::buffer::{BufferPool, NamedArray};
use super::order::{RankShare, Shuffle, mix};
use super::reader::SplitReader;
use crate::exec::{OrderedQueue, ThreadPool};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Schedule {
    batch_size: NonZeroU64,
    shuffle: bool,
    seed: u64,
    epoch: u64,
    rank: u64,
    world_size: NonZeroU64,
    threads: NonZeroUsize,
    first_batch: u64,
}

/// An iterator over batches. It has its own threads, so it must be made in the process that reads it.
pub struct Epoch {
    reader: Arc<SplitReader>,
    share: RankShare,
    shuffle: Option<Arc<Shuffle>>,
    /// A hash of the seed and the epoch's number. It picks the order and the symmetries.
    key: u64,
    next_batch: u64,
    pool: BufferPool,
    queue: OrderedQueue<Result<Vec<NamedArray>>>,
}

impl Epoch {
    /// `schedule` is JSON.
    pub fn new(reader: Arc<SplitReader>, schedule: &str) -> Result<Self, Error> {
        let Schedule { batch_size, shuffle, seed, epoch, rank, world_size, threads, first_batch } =
            serde_json::from_str(schedule).map_err(Error::usage)?;
        let rows = reader.rows();
        let key = mix(mix(0, seed), epoch);
        let Some(share) = RankShare::new(rows, batch_size.get(), rank, world_size.get()) else {
            return Err(Error::usage(format!(
                "{rows} rows cannot give rank {rank} of {world_size} as many batches of {batch_size} as the others"
            )));
        };
        Ok(Self {
            reader,
            share,
            shuffle: shuffle.then(|| Arc::new(Shuffle::new(rows, !key))),
            key,
            next_batch: first_batch,
            pool: BufferPool::default(),
            queue: ThreadPool::in_background(threads)?.queue(1),
        })
    }
}

impl Iterator for Epoch {
    type Item = Result<Vec<NamedArray>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.next_batch < self.share.batches {
            let reader = self.reader.clone();
            let shuffle = self.shuffle.clone();
            let pool = self.pool.clone();
            let key = self.key;
            let places = self.share.batch(self.next_batch);
            self.next_batch += 1;
            let task = move || {
                let rows = match shuffle {
                    Some(shuffle) => shuffle.rows_at(places),
                    None => places.collect(),
                };
                reader.gather_into(&rows, key, &pool)
            };
            if let Some(batch) = self.queue.push(task) {
                return Some(batch);
            }
        }
        self.queue.pop()
    }
}
