//! Cutting a stream of rows into shards, which workers write side by side.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Plan, Queue, Supported, Workers};
use crate::config::Config;
use crate::error::Result;
use crate::game::{Block, Rows, Sample, SoftMove};
use crate::store::{Folder, ShardEntry, ShardWriter};

/// About this many bytes are encoded at a time, so that they are zeroed and painted in the first cache.
const BLOCK_BYTES: usize = 16 << 10;
/// A shard of the default size fits, and waits whole. A larger one is written in instalments.
const MAX_WAITING_BYTES: u64 = 40 << 20;
const DEFAULT_MEMORY: u64 = 1 << 30;

enum Written {
    Whole(ShardEntry, u64),
    Partly(ShardWriter),
}

pub(super) struct Shards<G: Supported> {
    plan: Arc<Plan<G>>,
    queue: Queue<Result<(Written, Rows<G>)>>,
    /// A buffer that has been written out. Using it again spares page faults, and keeps memory flat.
    spare: Option<Rows<G>>,
    fsync: bool,
    waiting: Rows<G>,
    max_waiting: usize,
    /// The shard being filled, and how many of its rows have been sent off.
    index: usize,
    rows_sent: u64,
    open: Option<ShardWriter>,
    entries: Vec<ShardEntry>,
    bytes: u64,
}

impl<G: Supported> Shards<G> {
    pub fn new(plan: Arc<Plan<G>>, workers: &Workers, config: &Config) -> Self {
        // Each thread holds one instalment, one is queued and one is filling. Half is for the rest.
        let share = config.memory.unwrap_or(DEFAULT_MEMORY) / 2 / (workers.threads() as u64 + 2);
        let max_waiting = (share.min(MAX_WAITING_BYTES) as usize / size_of::<Sample<G>>()).max(256);
        Self {
            plan,
            queue: workers.queue(1),
            spare: None,
            fsync: config.fsync,
            waiting: Rows::default(),
            max_waiting,
            index: 0,
            rows_sent: 0,
            open: None,
            entries: Vec::new(),
            bytes: 0,
        }
    }

    pub fn extend(&mut self, mut rows: Block<G>, folder: &mut Folder) -> Result<()> {
        while !rows.samples.is_empty() {
            let missing = self.plan.shard_rows - self.rows_sent;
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

    /// The manifest's entries, and their size on disk.
    pub fn finish(mut self, folder: &mut Folder) -> Result<(Vec<ShardEntry>, u64)> {
        if self.rows_sent > 0 || !self.waiting.samples.is_empty() {
            self.send(true, folder)?;
        }
        self.wait_for_all()?;
        Ok((self.entries, self.bytes))
    }

    fn send(&mut self, closes: bool, folder: &mut Folder) -> Result<()> {
        if self.rows_sent > 0 {
            self.wait_for_all()?;
        }
        let rows = std::mem::take(&mut self.waiting);
        self.plan.layout.require_room(
            "the next",
            rows.samples.len() as u64,
            folder.free_bytes(),
        )?;
        self.rows_sent += rows.samples.len() as u64;
        let instalment = Instalment {
            folder: folder.cleared()?.to_owned(),
            index: self.index,
            open: self.open.take(),
            rows,
            shard_rows: self.rows_sent,
            closes,
            fsync: self.fsync,
        };
        if closes {
            (self.index, self.rows_sent) = (self.index + 1, 0);
        }
        let plan = self.plan.clone();
        self.queue
            .push(move || instalment.write(&plan))
            .map_or(Ok(()), |written| self.take(written))
    }

    fn wait_for_all(&mut self) -> Result<()> {
        while let Some(written) = self.queue.pop() {
            self.take(written)?;
        }
        Ok(())
    }

    fn take(&mut self, written: Result<(Written, Rows<G>)>) -> Result<()> {
        let (written, mut rows) = written?;
        rows.truncate(0);
        self.spare = Some(rows);
        match written {
            Written::Partly(shard) => self.open = Some(shard),
            Written::Whole(entry, bytes) => {
                self.entries.push(entry);
                self.bytes += bytes;
            }
        }
        Ok(())
    }
}

/// Rows for one shard, usually all of them.
struct Instalment<G: Supported> {
    folder: PathBuf,
    index: usize,
    open: Option<ShardWriter>,
    rows: Rows<G>,
    /// The shard's length with these rows, and whether they are its last.
    shard_rows: u64,
    closes: bool,
    fsync: bool,
}

impl<G: Supported> Instalment<G> {
    fn write(self, plan: &Plan<G>) -> Result<(Written, Rows<G>)> {
        let announced = if self.closes { self.shard_rows } else { plan.shard_rows };
        let mut shard = match self.open {
            Some(shard) => shard,
            None => ShardWriter::create(&self.folder, self.index, &plan.layout.arrays, announced)?,
        };
        shard.reserve(self.shard_rows);
        let mut rest = Block { soft_before: shard.soft_entries, ..self.rows.block() };
        while !rest.samples.is_empty() {
            let block = rest.take(BLOCK_BYTES.div_ceil(plan.layout.row_bytes()));
            shard.append(|array, out| plan.encode(array, Block { ..block }, out))?;
        }
        shard.soft_entries = rest.soft_before;
        if !self.closes {
            return Ok((Written::Partly(shard), self.rows));
        }
        shard
            .finish(self.shard_rows, self.fsync)
            .map(|(entry, bytes)| (Written::Whole(entry, bytes), self.rows))
    }
}
