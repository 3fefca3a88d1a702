//! The batches of one epoch, made ahead on background threads.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;

use serde::Deserialize;

use super::Reader;
use super::batch::{NamedArray, Pool};
use super::order::{Share, Shuffle, mix};
use super::table::Table;
use crate::error::{Error, Result};
use crate::pipeline::{Queue, Workers};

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

/// It has threads of its own, so it must be made in the process that reads it.
pub struct Epoch {
    table: Arc<dyn Table>,
    share: Share,
    shuffle: Option<Arc<Shuffle>>,
    key: u64,
    next: u64,
    pool: Pool,
    queue: Queue<Result<Vec<NamedArray>>>,
}

impl Epoch {
    /// `schedule` is JSON.
    pub fn new(reader: &Reader, schedule: &str) -> Result<Self, Error> {
        let Schedule { batch_size, shuffle, seed, epoch, rank, world_size, threads, first_batch } =
            serde_json::from_str(schedule).map_err(Error::usage)?;
        let (rows, key) = (reader.table.rows(), mix(mix(0, seed), epoch));
        let share = (rank < world_size.get())
            .then(|| Share::new(rows, batch_size.get(), rank, world_size.get()))
            .flatten();
        let too_few = || {
            Error::usage(format!(
                "{rows} rows cannot give rank {rank} of {world_size} as many batches of {batch_size} as the others"
            ))
        };
        Ok(Self {
            table: reader.table.clone(),
            share: share.ok_or_else(too_few)?,
            shuffle: shuffle.then(|| Arc::new(Shuffle::new(rows, !key))),
            key,
            next: first_batch,
            pool: Pool::default(),
            queue: Workers::in_background(threads)?.queue(1),
        })
    }
}

impl Iterator for Epoch {
    type Item = Result<Vec<NamedArray>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.next < self.share.batches {
            let (table, shuffle, pool) =
                (self.table.clone(), self.shuffle.clone(), self.pool.clone());
            let (places, key) = (self.share.batch(self.next), self.key);
            self.next += 1;
            let task = move || {
                table.gather(
                    &shuffle.map_or_else(
                        || places.clone().collect(),
                        |shuffle| shuffle.rows_at(places.clone()),
                    ),
                    key,
                    &pool,
                )
            };
            if let Some(batch) = self.queue.push(task) {
                return Some(batch);
            }
        }
        self.queue.pop()
    }
}
