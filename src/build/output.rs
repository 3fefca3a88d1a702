//! [`Output`]: the dataset that a job is writing, with all that `--resume` needs to continue it.

use std::collections::BTreeMap;
use std::sync::Arc;

use kifuset_core::{EngineFailure, NO_GAME, Result, push_json_line};

use super::append::grown_manifest;
use super::attempt::{
    check_before_append, earlier_attempt, finish_earlier_dataset, remove_stale_files,
    rows_without_gap,
};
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
    Dataset, FinishedShard, Manifest, OutputCheck, OutputDir, ShardId, ShardTarget, SplitRatios,
    TeacherFiles, records_file,
};
use crate::exec::Reporter;
use crate::exec::sort::Run;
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
    /// The dataset that the job appends to.
    pub earlier: Option<Arc<Dataset>>,
    /// The job's lines of `inputs.jsonl`.
    pub input_lines: Vec<u8>,
    games: GameIndex,
    files: SideFiles,
    /// The name of the file of `--save-records`, if the job has that flag.
    saved_records: Option<&'static str>,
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
        let config = &context.config.clone();
        let dataset = context.earlier.clone();
        let mut dir = OutputDir::lock(check)?;
        if let Some(dataset) = &dataset
            && let Some(summary) =
                check_before_append(&mut dir, dataset, fingerprint, config.resume)?
        {
            context.reporter.summary = summary;
            return dir.unlock().map(|()| None);
        }
        let earlier = if config.resume { earlier_attempt(&dir)? } else { None };
        if let Some((earlier, _)) = &earlier {
            fingerprint
                .require_same_job(earlier, config.output.as_deref().unwrap_or(dir.path()))?;
        }
        let options = &pipeline.options;
        let teacher = TeacherOutput::new(config, fingerprint);
        let earlier_work = earlier.as_ref().map(|(_, work)| work);
        if config.resume && dataset.is_none() {
            let complete = match &teacher {
                Some(teacher) => teacher.finish_earlier(earlier_work, &context.all_inputs()?)?,
                None => finish_earlier_dataset(&dir, earlier_work, fingerprint)?,
            };
            if let Some(summary) = complete {
                context.reporter.summary = summary;
                return if teacher.is_some() { dir.remove() } else { dir.unlock() }.map(|()| None);
            }
        }

        let BuildContext { executor, reporter, poorer_copies, .. } = context;
        let is_resumed = earlier.is_some();
        // A job that moves to or from a cluster writes the same shards, but other checkpoints.
        let can_use_checkpoints =
            earlier.as_ref().is_some_and(|(earlier, _)| earlier.plan == fingerprint.plan);
        let work = match earlier {
            Some((_, work)) => work,
            None if dataset.is_some() => dir.new_work_for_append()?,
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
        let records = records_file(options.game, options.size);
        let mut files = SideFiles::open(&work, records, last.as_ref().map(|last| &last.files))?;
        if let Some(dataset) = dataset.as_ref().filter(|_| last.is_none()) {
            files.copy_earlier(dataset, records)?;
        }
        let memory = executor.budget.task_memory;
        let games =
            GameIndex::open(&work, options, memory, dataset.as_deref(), poorer_copies.take())?;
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
            earlier: dataset,
            input_lines: Vec::new(),
            games,
            files,
            saved_records: options.generate.sampler.save_records.then_some(records),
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
        self.cursor.has_positions_without_game |=
            chunk.rows.labels().iter().any(|labels| labels.game == NO_GAME);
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
        let Summary { positions, added_before, .. } = reporter.summary;
        // An append may find that the dataset has all its inputs, or all their positions, already.
        if shards.is_empty() && (self.earlier.is_none() || positions + added_before == 0) {
            self.dir.has_progress = false;
            return Err(reporter.nothing_usable());
        }
        self.files.write_rejects(reporter)?;
        self.files.inputs.append_slice(&self.input_lines)?;
        let summary = &mut reporter.summary;
        count_shards(&shards, self.games.ratios(), self.cursor, summary);
        if self.earlier.is_some() {
            // It is usual that a small append has no rows for some split.
            summary.warnings.retain(|warning| !warning.ends_with(" has no rows"));
        }

        // Windows cannot remove a folder that has an open file.
        drop(self.journal);
        self.games.finish(&mut self.files)?;
        let ShardTarget { work, fsync, .. } = self.target;
        let side_files = self.files.finish(self.saved_records, fsync)?;
        if let Some(teacher) = self.teacher {
            return teacher.commit(self.dir, &work, side_files, summary);
        }
        let mut manifest = self.manifest;
        manifest.counts = summary.as_counts()?;
        for (name, file) in side_files {
            summary.bytes += file.length;
            manifest.list_side_file(name, file.checksum);
        }
        if self.earlier.is_some() {
            summary.bytes = shards.iter().map(|shard| shard.bytes).sum();
            let earlier = Manifest::read(self.dir.path())?;
            if shards.is_empty() && earlier.side_files().eq(manifest.side_files()) {
                return self.dir.unlock();
            }
            let grown = grown_manifest(&earlier, manifest, summary)?;
            return self.dir.commit_append(&work, &earlier, grown, shards, fsync);
        }
        for shard in shards {
            summary.bytes += shard.bytes;
            manifest.shards.push(shard.entry);
        }
        summary.bytes += self.dir.commit(&work, &manifest, fsync)?;
        Ok(())
    }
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
        summary.warnings.push(SplitRatios::LOOSE_POSITIONS.into());
    }
}
