//! [`Output`]: the dataset that a job is writing, with all that `--resume` needs to continue it.

use std::collections::BTreeMap;

use kifuset_core::{EngineFailure, Error, Result, push_json_line};

use super::chunk::Chunk;
use super::context::BuildContext;
use super::drop_counts::DropCounts;
use super::fingerprint::JobFingerprint;
use super::games::GameIndex;
use super::journal::{Checkpoint, Cursor, Journal};
use super::pipeline::{Pipeline, Plan};
use super::side_files::SideFiles;
use super::teacher_output::TeacherOutput;
use super::warnings;
use crate::dataset::{
    FinishedShard, Manifest, OutputCheck, OutputDir, SCRATCH, ShardId, ShardTarget, SplitRatios,
    TeacherFiles, WorkDir,
};
use crate::exec::Reporter;
use crate::exec::sort::{RUN_PREFIX, Run};
use crate::summary::Summary;

/// The name of each file that the stages of a sorted job save starts with this.
pub(super) const STAGE_PREFIX: &str = "stage-";

pub(super) struct Output {
    pub target: ShardTarget,
    pub cursor: Cursor,
    pub is_resumed: bool,
    /// The shards that earlier attempts finished.
    pub earlier_shards: BTreeMap<ShardId, FinishedShard>,
    /// The rows that a sorted job has spilled.
    pub runs: Vec<Run>,
    /// It still lacks its counts, files and shards.
    manifest: Manifest,
    games: GameIndex,
    files: SideFiles,
    saves_records: bool,
    /// Only for a job with `--to`.
    teacher: Option<TeacherOutput>,
    journal: Journal,
    /// This is the last field, so that it tidies up only after the files above are closed.
    pub dir: OutputDir,
}

impl Output {
    /// Locks the folder. With `--resume`, the reporter's summary is put back to where the job stood.
    /// `None` if `--resume` finds the dataset complete.
    pub fn open_or_resume(
        check: OutputCheck,
        manifest: Manifest,
        fingerprint: &JobFingerprint,
        pipeline: &Pipeline,
        context: &mut BuildContext,
    ) -> Result<Option<Self>> {
        let config = context.config;
        let mut dir = OutputDir::lock(check)?;
        let earlier = if config.resume { earlier_attempt(&dir)? } else { None };
        if let Some((earlier, _)) = &earlier {
            fingerprint
                .require_same_job(earlier, config.output.as_deref().unwrap_or(dir.path()))?;
        }
        let options = &pipeline.options;
        let teacher = TeacherOutput::new(config, fingerprint);
        let earlier_work = earlier.as_ref().map(|(_, work)| work);
        if config.resume {
            let complete = match &teacher {
                Some(teacher) => teacher.finish_earlier(earlier_work, &context.all_inputs()?)?,
                None => finish_earlier_dataset(&dir, earlier_work, fingerprint)?,
            };
            if let Some(summary) = complete {
                context.reporter.summary = summary;
                return if teacher.is_some() { dir.remove() } else { dir.unlock() }.map(|()| None);
            }
        }

        let BuildContext { executor, reporter, .. } = context;
        let is_resumed = earlier.is_some();
        // A job that moves to or from a cluster writes the same shards, but other checkpoints.
        let can_use_checkpoints =
            earlier.as_ref().is_some_and(|(earlier, _)| earlier.plan == fingerprint.plan);
        let work = match earlier {
            Some((_, work)) => work,
            None => dir.new_work()?,
        };
        let target = ShardTarget {
            dataset: dir.shard_folder(&work)?,
            work: work.clone(),
            fsync: config.fsync,
            parts: pipeline.parts(),
        };
        if teacher.is_some() && config.force {
            TeacherFiles::allow_replacing(&work)?;
        }
        let earlier_shards = target.recover_shards()?;

        let mut checkpoints = if can_use_checkpoints { Journal::read(&work)? } else { Vec::new() };
        if fingerprint.plan == Plan::Stream {
            let rows = rows_without_gap(&earlier_shards);
            checkpoints.retain(|checkpoint| checkpoint.summary.rows <= rows);
        }
        let journal = Journal::start_with(&work, &checkpoints)?;
        let runs: Vec<Run> = checkpoints.iter().filter_map(|point| point.run.clone()).collect();
        let last = checkpoints.pop();
        let cursor = last.as_ref().map(|last| last.cursor).unwrap_or_default();
        remove_stale_files(&work, cursor, &runs)?;
        let files = SideFiles::open(&work, last.as_ref().map(|last| &last.files))?;
        let games = GameIndex::open(&work, options, executor.budget.task_memory)?;
        work.save(JobFingerprint::FILE, fingerprint)?;
        if let Some(last) = last {
            // The rejects before the first good record are in the checkpoint already.
            reporter.take_log()?;
            reporter.summary = last.summary;
        }
        Ok(Some(Self {
            target,
            cursor,
            is_resumed,
            earlier_shards,
            runs,
            manifest,
            games,
            files,
            saves_records: options.generate.sampler.save_records,
            teacher,
            journal,
            dir,
        }))
    }

    /// Refuses rows that will not fit on the disk. See [`Pipeline::require_room`].
    pub fn require_room(&self, pipeline: &Pipeline, which: &str, rows: u64) -> Result<()> {
        pipeline.require_room(which, rows, self.dir.disk_space(pipeline.bytes_of(rows)))
    }

    /// For a job that can never succeed. Unless it has put shards in their places, it leaves nothing.
    pub fn give_up(&mut self) {
        let replaces =
            self.teacher.is_some() || self.target.work.replaces_dataset().unwrap_or(false);
        if replaces {
            self.dir.give_up();
        }
    }

    /// Counts a chunk, and gives its rows their games' numbers and splits.
    pub fn assign_games(&mut self, chunk: &mut Chunk, reporter: &mut Reporter) -> Result<()> {
        reporter.add_log(&chunk.log)?;
        self.files.write_rejects(reporter)?;
        self.games.assign(chunk, &mut self.files, &mut reporter.summary)?;

        let meta = &chunk.meta;
        let mut dropped = DropCounts::default();
        for &reason in meta.drop_reasons.iter().flatten() {
            dropped.add(reason);
        }
        dropped.add_to(&mut reporter.summary);
        reporter.summary.count_events(&meta.events);
        for failure in meta.events.iter().filter_map(|(_, event)| event.failure()) {
            self.list_engine_failure(failure)?;
        }
        reporter.summary.positions += meta.drop_reasons.len() as u64;
        self.cursor.next_in_source = meta.next_in_source;
        self.cursor.positions += meta.drop_reasons.len() as u64;
        self.cursor.has_loose_positions |= meta.has_loose_positions;
        Ok(())
    }

    pub fn list_engine_failure(&mut self, failure: &EngineFailure) -> Result<()> {
        self.files.engine_failures.append(|out| push_json_line(failure, out))
    }

    /// The job's present state. It counts only once it is given to [`Output::save_checkpoint`].
    pub fn checkpoint(&mut self, reporter: &mut Reporter) -> Result<Checkpoint> {
        self.files.write_rejects(reporter)?;
        let summary = reporter.summary.clone();
        Ok(Checkpoint { cursor: self.cursor, summary, files: self.files.checkpoint()?, run: None })
    }

    pub fn save_checkpoint(&mut self, checkpoint: Checkpoint) -> Result<()> {
        self.journal.add(&checkpoint)?;
        if let Some(run) = checkpoint.run {
            self.dir.has_progress = true;
            self.runs.push(run);
        }
        Ok(())
    }

    /// Writes the manifest, which makes the dataset complete.
    pub fn commit(mut self, shards: Vec<FinishedShard>, reporter: &mut Reporter) -> Result<()> {
        if shards.is_empty() {
            self.dir.has_progress = false;
            return Err(reporter.nothing_usable());
        }
        self.files.write_rejects(reporter)?;
        let summary = &mut reporter.summary;
        count_shards(&shards, self.games.ratios(), self.cursor, summary);

        // Windows cannot remove a folder that has an open file.
        drop(self.journal);
        drop(self.games);
        let ShardTarget { work, fsync, .. } = self.target;
        let side_files = self.files.finish(self.saves_records, fsync)?;
        if let Some(teacher) = self.teacher {
            return teacher.commit(self.dir, &work, side_files, summary);
        }
        let mut manifest = self.manifest;
        manifest.counts = counts_of(summary)?;
        for (name, file) in side_files {
            summary.bytes += file.length;
            manifest.files.insert(name, file.checksum);
        }
        for shard in shards {
            summary.bytes += shard.bytes;
            manifest.shards.push(shard.entry);
        }
        summary.bytes += self.dir.commit(&work, &manifest, fsync)?;
        Ok(())
    }
}

fn earlier_attempt(dir: &OutputDir) -> Result<Option<(JobFingerprint, WorkDir)>> {
    let Some(work) = WorkDir::find_in(dir.path())? else { return Ok(None) };
    Ok(work.load(JobFingerprint::FILE)?.map(|fingerprint| (fingerprint, work)))
}

/// For `--resume`: the summary, if the dataset is complete. `work` is that of an earlier attempt.
fn finish_earlier_dataset(
    dir: &OutputDir,
    work: Option<&WorkDir>,
    fingerprint: &JobFingerprint,
) -> Result<Option<Summary>> {
    let is_complete = match work {
        Some(work) => dir.finish_commit(work)?,
        None => dir.has_manifest(),
    };
    is_complete.then(|| fingerprint.summary_of_complete(dir.path())).transpose()
}

/// The rows of a streaming job's shards, from the first up to one that is missing.
fn rows_without_gap(shards: &BTreeMap<ShardId, FinishedShard>) -> u64 {
    let in_a_row = (0..).map_while(|number| shards.get(&ShardId { split: 0, number }));
    in_a_row.map(|shard| shard.entry.rows).sum()
}

/// Removes what earlier attempts wrote after their last checkpoint, and checks the runs before it.
fn remove_stale_files(work: &WorkDir, cursor: Cursor, runs: &[Run]) -> Result<()> {
    if !cursor.has_ended {
        work.remove_where(|name| name.starts_with(STAGE_PREFIX));
        for run in runs {
            run.verify(work)?;
        }
    }
    // Once the scan has ended, the later stages know which runs they need.
    let is_needed = |name: &str| {
        name.starts_with(RUN_PREFIX)
            && (cursor.has_ended || runs.iter().any(|run| run.name == name))
    };
    work.remove_where(|name| name.ends_with(SCRATCH) && !is_needed(name));
    Ok(())
}

/// Completes the summary with the shards, the splits and the warnings.
fn count_shards(
    shards: &[FinishedShard],
    ratios: Option<&SplitRatios>,
    cursor: Cursor,
    summary: &mut Summary,
) {
    summary.shards = shards.len() as u64;
    for split in ratios.into_iter().flat_map(SplitRatios::splits) {
        summary.splits.insert(split.into(), 0);
    }
    for shard in shards {
        *summary.splits.entry(shard.entry.split.clone()).or_default() += shard.entry.rows;
    }
    summary.warnings.extend(warnings::of_counts(summary));
    if ratios.is_some() && cursor.has_loose_positions {
        summary.warnings.push(
            "positions that name no game, as in HCPE and PSV, were split one by one, \
             so their neighbours can leak between the splits"
                .into(),
        );
    }
}

/// The manifest's `counts`. The size and the time are left out, so that equal jobs have equal bytes.
fn counts_of(summary: &Summary) -> Result<serde_json::Value> {
    let mut counts = serde_json::to_value(summary).map_err(Error::data)?;
    if let Some(keys) = counts.as_object_mut() {
        keys.retain(|key, _| key != "bytes" && key != "seconds");
    }
    Ok(counts)
}
