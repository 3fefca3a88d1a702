//! What a job finds of earlier attempts in its folder, and which of their files it can use.

use std::collections::BTreeMap;

use kifuset_core::{Error, Result};

use super::fingerprint::JobFingerprint;
use super::journal::Cursor;
use super::output::STAGE_PREFIX;
use crate::dataset::{Dataset, FinishedShard, Manifest, OutputDir, SCRATCH, ShardId, WorkDir};
use crate::exec::sort::{RUN_PREFIX, Run};
use crate::summary::Summary;

pub(super) fn earlier_attempt(dir: &OutputDir) -> Result<Option<(JobFingerprint, WorkDir)>> {
    let Some(work) = WorkDir::find_in(dir.path())? else { return Ok(None) };
    Ok(work.load(JobFingerprint::FILE)?.map(|fingerprint| (fingerprint, work)))
}

/// For `--resume`: the summary, if the dataset is complete. `work` is that of an earlier attempt.
pub(super) fn finish_earlier_dataset(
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
pub(super) fn rows_without_gap(shards: &BTreeMap<ShardId, FinishedShard>) -> u64 {
    let in_a_row = (0..).map_while(|number| shards.get(&ShardId { split: 0, number }));
    in_a_row.map(|shard| shard.entry.rows).sum()
}

/// Removes what earlier attempts wrote after their last checkpoint, and checks the runs before it.
pub(super) fn remove_stale_files(work: &WorkDir, cursor: Cursor, runs: &[Run]) -> Result<()> {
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

/// Checks that an append may start. Returns its summary if `--resume` finds it complete.
pub(super) fn check_before_append(
    dir: &mut OutputDir,
    dataset: &Dataset,
    fingerprint: &JobFingerprint,
    resumes: bool,
) -> Result<Option<Summary>> {
    let folder = dataset.folder().display();
    if let Some((_, work)) = earlier_attempt(dir)?.filter(|(job, _)| job.appends_after.is_none()) {
        if !dir.finish_commit(&work)? {
            let why = "it holds an unfinished job that is no append; finish that with --resume";
            return Err(Error::data(format!("cannot append to {folder}: {why}")));
        }
        dir.discard_work()?;
    }
    let manifest = Manifest::read(dir.path())?;
    if manifest.shards != dataset.manifest.shards
        || manifest.layers != dataset.manifest.layers
        || manifest.appends.len() != dataset.manifest.appends.len()
    {
        return Err(Error::data(format!(
            "another job has just changed {folder}; run this one again"
        )));
    }
    // Only `sample` needs this check, because it would add more rows. `replay` passes over its old inputs.
    let last = manifest.last_job();
    let is_same_sample = last.inputs.is_empty() && fingerprint.is_that_of(&last);
    if !resumes || !is_same_sample || earlier_attempt(dir)?.is_some() {
        return Ok(None);
    }
    let summary = serde_json::from_value(last.counts).unwrap_or_default();
    Ok(Some(Summary { was_complete: true, ..summary }))
}
