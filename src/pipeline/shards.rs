//! Cutting a stream of rows into shards, which workers write side by side.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::job::Job;
use super::{Plan, Queue, Supported, Workers};
use crate::error::Result;
use crate::game::{Block, Rows, Sample, SoftMove};
use crate::store::{FinishedShard, Folder, ShardId, ShardWriter, Site};

/// Shards that fit wait whole, and are written side by side.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// Larger ones are written one at a time anyway, so in instalments that stay in the cache.
const INSTALMENT_BYTES: usize = 1 << 20;

enum Written {
    Whole(FinishedShard),
    Partly(ShardWriter),
}

pub(super) struct Shards<G: Supported> {
    plan: Arc<Plan<G>>,
    site: Site,
    queue: Queue<Result<(Written, Rows<G>)>>,
    /// A buffer that has been written out. Using it again spares page faults, and keeps memory flat.
    spare: Option<Rows<G>>,
    waiting: Rows<G>,
    max_waiting: usize,
    /// The shard being filled, and how many of its rows have been sent off or passed over.
    id: ShardId,
    rows_sent: u64,
    open: Option<ShardWriter>,
    finished: BTreeMap<ShardId, FinishedShard>,
}

impl<G: Supported> Shards<G> {
    /// The stream starts at `first_row`. The rows of the job's finished shards are passed over.
    pub fn new(
        plan: Arc<Plan<G>>,
        workers: &Workers,
        memory: usize,
        job: &Job,
        first_row: u64,
    ) -> Self {
        let room = memory.min(MAX_WAITING_BYTES) / size_of::<Sample<G>>();
        let fits = plan.shard_rows <= room as u64;
        Self {
            site: job.site.clone(),
            queue: workers.queue(1),
            spare: None,
            waiting: Rows::default(),
            max_waiting: if fits {
                room
            } else {
                room.min(INSTALMENT_BYTES / size_of::<Sample<G>>())
            },
            id: ShardId(0, first_row / plan.shard_rows),
            rows_sent: first_row % plan.shard_rows,
            open: None,
            finished: job.shards.clone(),
            plan,
        }
    }

    pub fn extend(&mut self, mut rows: Block<G>, folder: &mut Folder) -> Result<()> {
        while !rows.samples.is_empty() {
            let missing = self.plan.shard_rows - self.rows_sent;
            if self.finished.contains_key(&self.id) {
                let passed =
                    rows.take(missing.try_into().unwrap_or(usize::MAX)).samples.len() as u64;
                self.advance(passed, passed == missing);
                continue;
            }
            let room = missing.min(self.max_waiting as u64) as usize - self.waiting.samples.len();
            if let Some(spare) = self.spare.take_if(|_| self.waiting.samples.capacity() == 0) {
                self.waiting = spare;
            }
            self.waiting.samples.reserve_exact(room);
            self.waiting.extend(rows.take(room));
            let waiting = self.waiting.samples.len();
            let soft_in_samples =
                self.waiting.soft.len() * size_of::<SoftMove>() / size_of::<Sample<G>>();
            if waiting as u64 == missing || waiting + soft_in_samples >= self.max_waiting {
                self.send(waiting as u64 == missing, folder)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, folder: &mut Folder) -> Result<Vec<FinishedShard>> {
        if !self.finished.contains_key(&self.id)
            && (self.rows_sent > 0 || !self.waiting.samples.is_empty())
        {
            self.send(true, folder)?;
        }
        self.wait_for_all()?;
        Ok(self.finished.into_values().collect())
    }

    fn advance(&mut self, rows: u64, closes: bool) {
        self.rows_sent += rows;
        if closes {
            (self.id.1, self.rows_sent) = (self.id.1 + 1, 0);
        }
    }

    fn send(&mut self, closes: bool, folder: &mut Folder) -> Result<()> {
        if self.rows_sent > 0 {
            self.wait_for_all()?;
        }
        let rows = std::mem::take(&mut self.waiting);
        let (plan, site, id, open) =
            (self.plan.clone(), self.site.clone(), self.id, self.open.take());
        let length = self.rows_sent + rows.samples.len() as u64;
        plan.layout.require_room("the next", rows.samples.len() as u64, folder.free_bytes())?;
        folder.clear()?;
        self.advance(rows.samples.len() as u64, closes);
        let write = move || {
            let announced = if closes { length } else { plan.shard_rows };
            let mut shard = open.map_or_else(
                || ShardWriter::create(&site, id, &plan.layout.arrays, announced),
                Ok,
            )?;
            shard.reserve(length);
            plan.append(&rows, &mut shard)?;
            Ok((
                if closes {
                    Written::Whole(shard.finish(&site, length)?)
                } else {
                    Written::Partly(shard)
                },
                rows,
            ))
        };
        self.queue.push(write).map_or(Ok(()), |written| self.take(written))
    }

    fn wait_for_all(&mut self) -> Result<()> {
        while let Some(written) = self.queue.pop() {
            self.take(written)?;
        }
        Ok(())
    }

    fn take(&mut self, written: Result<(Written, Rows<G>)>) -> Result<()> {
        let (written, mut rows) = written?;
        rows.clear();
        self.spare = Some(rows);
        match written {
            Written::Partly(shard) => self.open = Some(shard),
            Written::Whole(shard) => _ = self.finished.insert(shard.id, shard),
        }
        Ok(())
    }
}
