//! Taking a job's chunks in order, and sending their rows on to shards or to the later stages.

use std::sync::Arc;

use super::job::Job;
use super::journal::Stamp;
use super::shards::Shards;
use super::staged::{Crew, Remote, Spill, Stages, TasksOf};
use super::{Chunk, Plan, Removal, Supported, Tally, Workers};
use crate::config::Config;
use crate::error::Result;
use crate::game::{Generator, NO_GAME, name_of};
use crate::input::Extent;
use crate::store::{Manifest, Vacancy};

enum Sink<G: Supported> {
    Shards(Box<Shards<G>>),
    Spill(Spill),
}

/// Where a job runs.
pub(crate) struct Setting<'a> {
    pub config: &'a Config,
    pub workers: Workers,
    /// `None` if an input is a pipe.
    pub extent: Option<Extent>,
}

pub(crate) struct DatasetWriter<G: Supported> {
    pub plan: Arc<Plan<G>>,
    sink: Sink<G>,
    manifest: Manifest,
    workers: Workers,
    memory: usize,
    /// Last, so that it tidies up only after the tasks above have ended.
    job: Job,
}

impl<G: Supported> DatasetWriter<G> {
    /// `None` if `--resume` finds the dataset complete.
    pub fn open(
        plan: Plan<G>,
        sampler: Option<&dyn Generator>,
        vacancy: Vacancy,
        setting: &Setting,
        tally: &mut Tally,
    ) -> Result<Option<Self>> {
        let (plan, Setting { config, workers, extent }) = (Arc::new(plan), setting);
        let stamp = Stamp::new(config, plan.recipe.to_json()?, extent.as_ref(), plan.is_staged)?;
        for removal in plan.recipe.removals() {
            tally.summary.removed.entry(name_of(&removal)).or_default();
        }
        super::staged::check_exclusions(&plan.recipe, G::EDITION)?;
        let Some(job) = Job::open(vacancy, &stamp, &plan.recipe, config, tally)? else {
            return Ok(None);
        };
        let memory = workers.memory_share(config);
        let sink = match job.is_staged {
            true => Sink::Spill(Spill::new(workers, memory, job.runs.len())),
            false => Sink::Shards(Box::new(Shards::new(
                plan.clone(),
                workers,
                memory,
                &job,
                tally.summary.rows,
            ))),
        };
        let manifest = plan.manifest(stamp);
        let engine = manifest.engine.clone().or(sampler.and_then(Generator::engine));
        let manifest = Manifest { engine, ..manifest };
        Ok(Some(Self { plan, sink, manifest, workers: workers.clone(), memory, job }))
    }

    /// The first batch or draw that is still needed.
    pub fn cursor(&self) -> u64 {
        self.job.reach.cursor
    }

    /// How many more positions the job takes.
    pub fn wanted(&self) -> u64 {
        let limit =
            if self.job.reach.has_ended { 0 } else { self.plan.recipe.n.unwrap_or(u64::MAX) };
        limit.saturating_sub(self.job.reach.positions)
    }

    pub fn work(&self) -> &crate::store::Work {
        &self.job.site.work
    }

    /// A chunk that is not wanted any more may have failed.
    pub fn take(&mut self, chunk: Result<Chunk<G>>, tally: &mut Tally) -> Result<()> {
        let wanted = usize::try_from(self.wanted()).unwrap_or(usize::MAX);
        if wanted == 0 {
            return Ok(());
        }
        let (mut chunk, job) = (chunk?, &mut self.job);
        let rows_each = if job.is_staged { 1 } else { self.plan.symmetries.len() };
        chunk.truncate(wanted, rows_each);
        let shard_of = |row: u64| row / self.plan.shard_rows;
        let rows = tally.summary.rows;
        if !job.is_staged && shard_of(rows + chunk.rows.samples.len() as u64) > shard_of(rows) {
            let checkpoint = job.checkpoint(tally)?;
            job.record(checkpoint)?;
        }

        tally.add(&chunk.findings)?;
        job.register.log_rejects(tally)?;
        job.register.enter(&chunk.account, &mut tally.summary)?;
        job.reach.cursor = chunk.account.cursor;
        job.reach.positions += chunk.account.fates.len() as u64;
        job.reach.has_loose_positions |= chunk.account.has_loose_positions;

        let (places, mut removals) = (job.register.places(&chunk.account), Vec::<Removal>::new());
        match &mut self.sink {
            Sink::Shards(shards) => {
                chunk.rows.retain(|row| {
                    let Some(place) = places.get(row.labels.game as usize) else { return true };
                    row.labels.game = place.number;
                    removals.extend(place.removal.filter(|_| row.labels.symmetry == 0));
                    place.removal.is_none()
                });
                tally.summary.count_removals(removals);
                tally.summary.count_rows(chunk.rows.samples.iter().map(|row| &row.labels));
                shards.extend(chunk.rows.block(), &mut job.folder)
            }
            Sink::Spill(spill) => {
                let shows_history = self.plan.recipe.encoding.shows_history();
                for (index, (sample, soft)) in chunk.rows.iter().enumerate() {
                    let (key, place) = (
                        chunk.twin_keys.get(index).copied(),
                        places.get(sample.labels.game as usize),
                    );
                    if let Some(removal) = place.and_then(|place| place.removal) {
                        removals.push(removal);
                        continue;
                    }
                    let mut sample = *sample;
                    sample.labels.game = place.map_or(NO_GAME, |place| place.number);
                    let split = place.map_or_else(
                        || job.register.split_of(key.unwrap_or(0)),
                        |place| place.split,
                    );
                    spill.push(key, split, job.reach.kept, &sample, soft, shows_history);
                    job.reach.kept += 1;
                }
                tally.summary.count_removals(removals);
                spill.send_if_due(job, tally)
            }
        }
    }

    pub fn finish(self, remote: Option<Remote>, tally: &mut Tally) -> Result<()> {
        let Self { mut job, plan, sink, manifest, workers, memory } = self;
        let shards = match sink {
            Sink::Shards(shards) => shards.finish(&mut job.folder)?,
            Sink::Spill(spill) => {
                spill.finish(&mut job, tally)?;
                let tasks = Arc::new(TasksOf::new(plan.clone(), job.site.clone(), memory));
                let crew = Crew::new(remote, tasks, &workers);
                let cost = plan.labeller.as_ref().map_or(0, |labeller| labeller.cost());
                let (recipe, layout, copies) =
                    (&plan.recipe, &plan.layout, plan.symmetries.len() as u64);
                Stages {
                    job: &mut job,
                    crew,
                    recipe,
                    layout,
                    copies,
                    cost,
                    memory,
                    shard_rows: plan.shard_rows,
                }
                .run(tally)?
            }
        };
        job.complete(manifest, shards, tally)
    }
}
