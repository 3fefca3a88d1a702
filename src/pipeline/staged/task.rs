//! The tasks of a staged job, as they are described, performed and acknowledged.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::row::{self, Origin};
use super::write::Stretch;
use crate::config::Config;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::game::{Edition, Rows};
use crate::pipeline::chunk::Account;
use crate::pipeline::{Chunk, Plan, Recipe, Source, Summary, Supported, stored_sample};
use crate::store::sort::{Record, Run, RunBuffer, run_bytes};
use crate::store::{Array, Columns, Dataset, FinishedShard, Site, Work, unique};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    /// Only on a cluster. A local job hands its chunks over in memory.
    Draw(Range<u64>),
    /// Some shards of a dataset.
    Exclude(PathBuf, Range<usize>),
    /// A stretch of twin keys.
    Refine(Range<usize>),
    Write(Stretch),
}

/// What a task has done.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub runs: Vec<Run>,
    pub summary: Summary,
    pub shards: Vec<FinishedShard>,
    /// The file that holds the rows of a draw, and the rest of its chunk.
    pub chunk: Option<(String, Account)>,
}

/// All that another machine needs to know of a job.
#[derive(Serialize, Deserialize)]
pub(crate) struct Brief {
    pub version: String,
    pub edition: Edition,
    pub source: Source,
    /// Its paths are absolute.
    pub config: Config,
    pub carried: Vec<Array>,
}

impl Brief {
    pub const FILE: &str = "brief.json";
}

/// The tasks of one job, whatever its game.
pub(crate) trait Tasks: Send + Sync {
    fn perform(&self, task: Task) -> Result<Receipt>;

    /// Makes the tasks that are running or waiting fail soon.
    fn cancel(&self);
}

pub(crate) struct TasksOf<G: Supported> {
    pub(super) plan: Arc<Plan<G>>,
    pub(super) site: Site,
    /// For one task.
    pub(super) memory: usize,
    /// Fresh memory would cost a page fault every few rows.
    spare_buffers: Mutex<Vec<RunBuffer>>,
    is_cancelled: AtomicBool,
}

/// Performs a task for the job that `brief` describes, on a cluster's worker.
pub(crate) fn perform<G: Supported>(brief: &Brief, work: Work, task: Task) -> Result<Receipt> {
    let recipe = Recipe::new(&brief.config, brief.source)?.carrying(brief.carried.iter().copied());
    let plan = Plan::<G> { is_staged: true, ..Plan::new(&recipe)? };
    let dataset = brief.config.output.clone().unwrap_or_default();
    let memory = brief.config.memory.unwrap_or(0) as usize;
    TasksOf::new(Arc::new(plan), Site { dataset, work, fsync: brief.config.fsync }, memory)
        .perform(task)
}

impl<G: Supported> Tasks for TasksOf<G> {
    fn perform(&self, task: Task) -> Result<Receipt> {
        self.check_cancelled()?;
        match task {
            Task::Draw(draws) => self.draw(draws),
            Task::Exclude(dataset, shards) => self.exclude(&dataset, shards),
            Task::Refine(ranges) => super::refine::refine(self, ranges),
            Task::Write(stretch) => super::write::write(self, stretch),
        }
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl<G: Supported> TasksOf<G> {
    pub fn new(plan: Arc<Plan<G>>, site: Site, memory: usize) -> Self {
        Self { plan, site, memory, spare_buffers: Mutex::default(), is_cancelled: false.into() }
    }

    #[inline]
    pub(super) fn check_cancelled(&self) -> Result<()> {
        match self.is_cancelled.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Io(std::io::ErrorKind::Interrupted), "cancelled")),
            false => Ok(()),
        }
    }

    /// `runs` is how many the task reads.
    pub(super) fn output(&self, runs: usize) -> Output<'_> {
        let spare = self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Output {
            work: &self.site.work,
            memory: run_bytes(self.memory, runs),
            buffer: spare.unwrap_or_default(),
            runs: Vec::new(),
            spare_buffers: &self.spare_buffers,
        }
    }

    fn draw(&self, draws: Range<u64>) -> Result<Receipt> {
        let chunk = Chunk::sample(&self.plan, &*G::sampler(&self.plan.recipe.generation)?, draws)?;
        let mut bytes = Vec::new();
        for (index, (sample, soft)) in chunk.rows.iter().enumerate() {
            let key = chunk.twin_keys.get(index).copied().unwrap_or(0);
            Record::write(key, 0, &mut bytes, |out| row::encode(sample, soft, true, out));
        }
        let name = unique("chunk");
        self.site.work.save_bytes(&name, &bytes, false)?;
        Ok(Receipt { chunk: Some((name, chunk.account)), ..Receipt::default() })
    }

    fn exclude(&self, folder: &Path, shards: Range<usize>) -> Result<Receipt> {
        let (dataset, mut output, mut rows) =
            (Dataset::open(folder)?, self.output(0), Rows::<G>::default());
        for shard in dataset.manifest.shards.get(shards).unwrap_or_default() {
            let columns = Columns::open(&dataset, shard, true)?;
            // A copy is a twin of a row that is there too.
            for at in (0..shard.rows as usize).filter(|&at| columns.is_identity(at)) {
                self.check_cancelled()?;
                rows.clear();
                stored_sample(&columns, at, false, &mut rows)?;
                let sample = &rows.samples[0];
                output.push(G::twin_key(&sample.position), Origin::EXCLUDED.tie(), |out| {
                    row::encode(sample, &[], false, out)
                })?;
            }
        }
        Ok(Receipt { runs: output.finish()?, ..Receipt::default() })
    }
}

/// The chunk of a [`Task::Draw`].
pub(crate) fn fetch_chunk<G: Supported>(
    plan: &Plan<G>,
    work: &Work,
    receipt: Receipt,
) -> Result<Chunk<G>> {
    let (name, account) = receipt.chunk.unwrap_or_default();
    let (path, mut chunk) = (work.file(&name), Chunk::new(account));
    let bytes = fs::read(&path).cannot("read", &path)?;
    let mut rest = &bytes[..];
    while let Some(record) = Record::first_of(rest) {
        chunk.rows.samples.push(row::decode(record.payload, true, &mut chunk.rows.soft)?);
        chunk.twin_keys.extend(plan.recipe.compares_positions().then_some(record.key));
        rest = &rest[record.stored_bytes()..];
    }
    if chunk.rows.samples.len() != chunk.account.fates.iter().filter(|fate| fate.is_none()).count()
    {
        return Err(crate::store::lost(&path));
    }
    fs::remove_file(&path).cannot("remove", &path).map(|()| chunk)
}

/// The runs that a task writes.
pub(super) struct Output<'a> {
    work: &'a Work,
    memory: usize,
    buffer: RunBuffer,
    runs: Vec<Run>,
    spare_buffers: &'a Mutex<Vec<RunBuffer>>,
}

impl Output<'_> {
    #[inline]
    pub fn push(&mut self, key: u64, tie: u64, fill: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.buffer.push(key, tie, fill);
        if self.buffer.bytes() >= self.memory {
            self.runs.push(self.buffer.spill(self.work)?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        if !self.buffer.is_empty() {
            self.runs.push(self.buffer.spill(self.work)?);
        }
        self.spare_buffers.lock().unwrap_or_else(PoisonError::into_inner).push(self.buffer);
        Ok(self.runs)
    }
}
