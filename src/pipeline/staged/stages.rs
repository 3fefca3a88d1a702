//! Planning the tasks that follow the scan, and skipping those that an earlier attempt finished.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Crew;
use super::task::{Receipt, Task};
use super::write::Stretch;
use crate::error::{Error, IoContext, Result};
use crate::game::Edition;
use crate::pipeline::job::Job;
use crate::pipeline::layout::Layout;
use crate::pipeline::{Recipe, Summary, Tally};
use crate::store::sort::{RANGES, Run, records_before, run_bytes, stretches};
use crate::store::{Dataset, FinishedShard, SPLITS, ShardId, Work};

/// Every file of a stage starts so.
const PREFIX: &str = "stage-";
pub(super) const SCANNED: &str = "stage-scanned.json";
pub(super) const REFINED: &str = "stage-refined.json";
const EXCLUDED_ROWS_PER_TASK: u64 = 4 << 20;
/// Tasks are about this short until there are [`MANY_TASKS`] of them, and never much longer than
/// [`LONG_MICROS`] until every range of keys has its own.
const SHORT_MICROS: u64 = 25_000;
const LONG_MICROS: u64 = 30_000_000;
const MANY_TASKS: u64 = 128;

/// The runs that a stage left for the next.
#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    pub runs: Vec<Run>,
    /// How many the scan kept.
    pub positions: u64,
    /// How many refine tasks there are. A resumed job may have another budget, but must cut alike.
    tasks: usize,
    /// What the refine tasks have counted.
    summary: Summary,
}

pub(in crate::pipeline) struct Stages<'a, 'c> {
    pub job: &'a mut Job,
    pub crew: Crew<'c>,
    pub recipe: &'a Recipe,
    pub layout: &'a Layout,
    /// The rows of one position.
    pub copies: u64,
    /// Microseconds to label a position.
    pub cost: u64,
    /// For one task.
    pub memory: usize,
    pub shard_rows: u64,
}

/// Refuses a dataset that `--exclude` cannot use, before any work is done.
pub(in crate::pipeline) fn check_exclusions(recipe: &Recipe, edition: Edition) -> Result<()> {
    for folder in &recipe.exclude {
        if Dataset::open(folder)?.manifest.edition()? != edition {
            return Err(Error::data(format!(
                "{} is of another game or size, so it has nothing to exclude",
                folder.display()
            )));
        }
    }
    Ok(())
}

/// For a job that has to scan again.
pub(in crate::pipeline) fn forget_stages(work: &Work) {
    work.sweep(|name| name.starts_with(PREFIX));
}

/// Removes all other runs.
fn keep_only<'a>(work: &Work, runs: impl Iterator<Item = &'a Run>) {
    let names: HashSet<&str> = runs.map(|run| &*run.name).collect();
    work.sweep(|name| name.starts_with("run") && !names.contains(name));
}

impl Stages<'_, '_> {
    pub fn run(mut self, tally: &mut Tally) -> Result<Vec<FinishedShard>> {
        let work = self.job.site.work.clone();
        let refined = match work.load::<Listing>(REFINED) {
            Some(refined) => self.verified(refined)?,
            None => self.refine(&work, tally)?,
        };
        keep_only(&work, refined.runs.iter());
        tally.summary.absorb(&refined.summary);
        self.write(&work, &refined.runs, tally)
    }

    /// What an earlier attempt spilled may not have reached the disk.
    fn verified(&self, listing: Listing) -> Result<Listing> {
        listing.runs.iter().try_for_each(|run| run.verify(&self.job.site.work)).map(|()| listing)
    }

    /// The receipts of all `tasks`, whoever performed them.
    fn perform(
        &mut self,
        stage: &'static str,
        tasks: Vec<Task>,
        inputs: &[Run],
        tally: &mut Tally,
    ) -> Result<Vec<Receipt>> {
        let (work, total) = (&self.job.site.work, tasks.len() as u64);
        let name = |index: usize| format!("{PREFIX}{stage}-{index}.json");
        let (mut receipts, mut open) = (Vec::new(), Vec::new());
        for (index, task) in tasks.into_iter().enumerate() {
            // An engine that has failed may work again by now.
            let is_good = |receipt: &Receipt| {
                !receipt.summary.has_engine_failures()
                    && receipt.runs.iter().all(|run| run.verify(work).is_ok())
            };
            match work.load(&name(index)).filter(is_good) {
                Some(receipt) => receipts.push(receipt),
                None => open.push((index, task)),
            }
        }
        if !inputs.is_empty() {
            keep_only(work, receipts.iter().flat_map(|receipt| &receipt.runs).chain(inputs));
        }
        let (indices, open): (Vec<usize>, _) = open.into_iter().unzip();
        self.crew.run(open, |at, receipt| {
            work.save(&name(indices[at]), &receipt)?;
            receipts.push(receipt);
            tally.stage_progress(stage, receipts.len() as u64, total)
        })?;
        Ok(receipts)
    }

    fn scanned(&mut self, work: &Work, tally: &mut Tally) -> Result<Listing> {
        if let Some(scanned) = work.load(SCANNED) {
            return self.verified(scanned);
        }
        let mut tasks = Vec::new();
        for folder in &self.recipe.exclude {
            let (shards, folder) = (
                Dataset::open(folder)?.manifest.shards,
                std::path::absolute(folder).cannot("find", folder)?,
            );
            let longest = shards.iter().map(|shard| shard.rows).max().unwrap_or(0).max(1);
            let each = EXCLUDED_ROWS_PER_TASK.div_ceil(longest) as usize;
            tasks.extend(
                (0..shards.len()).step_by(each).map(|first| {
                    Task::Exclude(folder.clone(), first..shards.len().min(first + each))
                }),
            );
        }
        let (mut runs, positions) = (self.job.runs.clone(), self.job.reach.kept);
        let bytes: u64 = runs.iter().map(|run| run.bytes).sum();
        runs.extend(
            self.perform("excluding", tasks, &[], tally)?
                .into_iter()
                .flat_map(|receipt| receipt.runs),
        );
        let micros = (positions * self.copies).saturating_add(positions.saturating_mul(self.cost));
        let by_time = (micros / SHORT_MICROS).min(MANY_TASKS).max(micros / LONG_MICROS);
        // A task whose rows fit in its memory leaves a single run.
        let tasks = by_time
            .max(bytes * self.copies * 5 / 4 / run_bytes(self.memory, runs.len()) as u64)
            .clamp(1, RANGES as u64) as usize;
        let scanned = Listing { runs, positions, tasks, summary: Summary::default() };
        let scanned = if self.job.is_resumed { self.verified(scanned)? } else { scanned };
        work.save(SCANNED, &scanned).map(|()| scanned)
    }

    fn refine(&mut self, work: &Work, tally: &mut Tally) -> Result<Listing> {
        let scanned = self.scanned(work, tally)?;
        let tasks = stretches(scanned.tasks).map(Task::Refine).collect();
        let receipts = self.perform("refining", tasks, &scanned.runs, tally)?;
        let mut refined = Listing { runs: Vec::new(), ..scanned };
        for receipt in receipts {
            refined.summary.absorb(&receipt.summary);
            refined.runs.extend(receipt.runs);
        }
        work.save(REFINED, &refined).map(|()| refined)
    }

    fn write(mut self, work: &Work, runs: &[Run], tally: &mut Tally) -> Result<Vec<FinishedShard>> {
        let (before, mut shards) =
            (records_before(work, runs)?, std::mem::take(&mut self.job.shards));
        let mut stretches: Vec<Stretch> = Vec::new();
        for split in 0..SPLITS.len() {
            // The top two bits of a key are its split.
            let [start, end] = [split, split + 1].map(|split| before[split * RANGES / 4]);
            // A task passes over up to one range of rows before its own, so it takes several.
            let rows_per_task = 4 * (end - start) / (RANGES as u64 / 4);
            for number in (0..(end - start).div_ceil(self.shard_rows))
                .filter(|&number| !shards.contains_key(&ShardId(split, number)))
            {
                let first_row = start + number * self.shard_rows;
                let rows = self.shard_rows.min(end - first_row);
                let range_of = |row: u64| before.partition_point(|&before| before <= row) - 1;
                let ranges = range_of(first_row)..range_of(first_row + rows - 1) + 1;
                let follows = |last: &&mut Stretch| {
                    last.rows < rows_per_task
                        && ShardId(last.first.0, last.first.1 + last.rows / self.shard_rows)
                            == ShardId(split, number)
                };
                match stretches.last_mut().filter(follows) {
                    Some(last) => (last.ranges.end, last.rows) = (ranges.end, last.rows + rows),
                    None => stretches.push(Stretch {
                        skipped: first_row - before[ranges.start],
                        ranges,
                        first: ShardId(split, number),
                        rows,
                    }),
                }
            }
        }
        if before[RANGES] > 0 {
            let rows = stretches.iter().map(|stretch| stretch.rows).sum();
            self.layout.require_room("all", rows, self.job.folder.free_bytes())?;
            self.job.folder.clear()?;
        }
        let total = stretches.len() as u64;
        self.crew.run(stretches.into_iter().map(Task::Write).collect(), |index, receipt| {
            shards.extend(receipt.shards.into_iter().map(|shard| (shard.id, shard)));
            tally.stage_progress("writing", index as u64 + 1, total)
        })?;
        Ok(shards.into_values().collect())
    }
}
