//! A job in its folder: beginning or resuming it, and closing it with the manifest.

use std::collections::BTreeMap;

use super::journal::{Checkpoint, Journal, Reach, STAMP, Stamp};
use super::register::Register;
use super::split::Shares;
use super::{Recipe, Summary, Tally};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::store::sort::Run;
use crate::store::{FinishedShard, Folder, Manifest, SCRATCH, ShardId, Site, Vacancy};

/// The part of a job that is the same for every game.
pub(super) struct Job {
    pub site: Site,
    pub register: Register,
    pub reach: Reach,
    pub is_staged: bool,
    pub is_resumed: bool,
    /// By earlier attempts.
    pub shards: BTreeMap<ShardId, FinishedShard>,
    /// The rows that a staged job has spilled.
    pub runs: Vec<Run>,
    journal: Journal,
    /// Last, so that it tidies up only after the files above are closed.
    pub folder: Folder,
}

impl Job {
    /// `None` if `--resume` finds the dataset complete. `tally` is put back to where the job stood.
    pub fn open(
        vacancy: Vacancy,
        stamp: &Stamp,
        recipe: &Recipe,
        config: &Config,
        tally: &mut Tally,
    ) -> Result<Option<Self>> {
        let mut folder = Folder::claim(vacancy)?;
        let earlier = folder.earlier_work().filter(|_| config.resume);
        let earlier = earlier.and_then(|work| Some((work.load::<Stamp>(STAMP)?, work)));
        let is_complete = match &earlier {
            Some((begun, work)) => {
                stamp.require_same_job(begun, folder.path())?;
                folder.publish(work)?
            }
            None => config.resume && folder.has_manifest(),
        };
        if is_complete {
            tally.summary = stamp.summary_of_complete(folder.path())?;
            return folder.release().map(|()| None);
        }

        let is_resumed = earlier.is_some();
        let (was_staged, work) = match earlier {
            Some((begun, work)) => (begun.is_staged, work),
            None => (stamp.is_staged, folder.new_work()?),
        };
        let site = Site { dataset: folder.path().into(), work, fsync: config.fsync };
        let shards = site.finished_shards();
        folder.keep(shards.values().map(|shard| &*shard.entry.path));
        let mut checkpoints = Journal::read(&site.work);
        if was_staged != stamp.is_staged {
            // It moved to or from a cluster. Its shards are the same, but not its checkpoints.
            checkpoints.clear();
        } else if !stamp.is_staged {
            let in_a_row = (0..).map_while(|number| shards.get(&ShardId(0, number)));
            let rows: u64 = in_a_row.map(|shard| shard.entry.rows).sum();
            checkpoints.retain(|checkpoint| checkpoint.summary.rows <= rows);
        }
        let runs: Vec<Run> =
            checkpoints.iter().filter_map(|checkpoint| checkpoint.run.clone()).collect();
        let last = checkpoints.last();
        let reach = last.map(|last| last.reach).unwrap_or_default();
        let journal = Journal::start_with(&site.work, &checkpoints)?;
        if is_resumed && !reach.has_ended {
            super::staged::forget_stages(&site.work);
            runs.iter().try_for_each(|run| run.verify(&site.work))?;
        }
        let is_wanted = |name: &str| {
            name.starts_with("run") && (reach.has_ended || runs.iter().any(|run| run.name == name))
        };
        site.work.sweep(|name| name.ends_with(SCRATCH) && !is_wanted(name));
        let register = Register::open(&site.work, recipe, last.map(|last| &last.marks))?;
        // After the register's files, whose absence says that they have been published.
        site.work.save(STAMP, stamp)?;
        if let Some(last) = last {
            tally.drain_log(|_| Ok(()))?;
            tally.summary = last.summary.clone();
        }
        Ok(Some(Self {
            site,
            register,
            reach,
            is_staged: stamp.is_staged,
            is_resumed,
            shards,
            runs,
            journal,
            folder,
        }))
    }

    pub fn checkpoint(&mut self, tally: &mut Tally) -> Result<Checkpoint> {
        self.register.log_rejects(tally)?;
        Ok(Checkpoint {
            reach: self.reach,
            summary: tally.summary.clone(),
            marks: self.register.marks()?,
            run: None,
        })
    }

    pub fn record(&mut self, checkpoint: Checkpoint) -> Result<()> {
        self.journal.add(&checkpoint)?;
        self.folder.has_progress |= checkpoint.run.is_some();
        self.runs.extend(checkpoint.run);
        Ok(())
    }

    /// `manifest` lacks only its counts, files and shards.
    pub fn complete(
        mut self,
        manifest: Manifest,
        shards: Vec<FinishedShard>,
        tally: &mut Tally,
    ) -> Result<()> {
        if shards.is_empty() {
            self.folder.has_progress = false;
            return Err(tally.nothing_usable());
        }
        self.register.log_rejects(tally)?;
        // Windows cannot remove a folder that has an open file.
        drop(self.journal);
        let shares = self.register.shares.take();
        let (files, bytes) = self.register.finish(&self.site.work, self.site.fsync)?;
        let summary = &mut tally.summary;
        summary.shards = shards.len() as u64;
        for shard in &shards {
            *summary.splits.entry(shard.entry.split.clone()).or_default() += shard.entry.rows;
        }
        shares
            .iter()
            .flat_map(Shares::splits)
            .for_each(|split| _ = summary.splits.entry(split.into()).or_default());
        summary.warn(shares.is_some() && self.reach.has_loose_positions);
        let shard_bytes: u64 = shards.iter().map(|shard| shard.bytes).sum();
        let shards = shards.into_iter().map(|shard| shard.entry).collect();
        let manifest = Manifest { counts: counts(summary)?, files, shards, ..manifest };
        summary.bytes = bytes
            + shard_bytes
            + self.folder.complete(&self.site.work, &manifest, self.site.fsync)?;
        Ok(())
    }
}

fn counts(summary: &Summary) -> Result<serde_json::Value> {
    let mut counts = serde_json::to_value(summary).map_err(Error::data)?;
    if let Some(keys) = counts.as_object_mut() {
        keys.retain(|key, _| key != "bytes" && key != "seconds");
    }
    Ok(counts)
}
