//! What a job with `--to` does differently when it is opened and when it is completed.

use std::collections::BTreeMap;

use kifuset_core::{Error, Result};

use super::fingerprint::JobFingerprint;
use crate::config::Config;
use crate::dataset::{FileCheckpoint, GAMES, OutputDir, TeacherFiles, WorkDir};
use crate::input::Inputs;
use crate::summary::Summary;

pub(super) struct TeacherOutput {
    files: TeacherFiles,
    /// See [`JobFingerprint::stamp`].
    stamp: String,
    row_bytes: u64,
    fsync: bool,
}

impl TeacherOutput {
    /// `None` for a job that writes a dataset.
    pub fn new(config: &Config, job: &JobFingerprint) -> Option<Self> {
        Some(Self {
            files: TeacherFiles::of(config)?,
            stamp: job.stamp(),
            row_bytes: config.to?.row_bytes() as u64,
            fsync: config.fsync,
        })
    }

    /// For `--resume`: the summary, if the output is complete. `work` is that of an earlier attempt.
    pub fn finish_earlier(
        &self,
        work: Option<&WorkDir>,
        inputs: &Inputs,
    ) -> Result<Option<Summary>> {
        let lengths = match work {
            Some(work) if !self.files.finish_commit(work, self.fsync)? => return Ok(None),
            Some(_) => self.files.lengths(None),
            None => self.files.lengths(Some(&self.stamp)),
        };
        let Some(lengths) = lengths else {
            let explain = |error: Error| {
                let why = "cannot resume, because no job was stopped here, and this job is not known to have written the output";
                Error::new(error.kind(), format!("{why}: {error}"))
            };
            self.files.require_free(false, &|path| inputs.contains(path)).map_err(explain)?;
            return Ok(None);
        };
        let mut summary = Summary { was_complete: true, ..Summary::default() };
        for (&split, bytes) in self.files.splits.iter().zip(lengths) {
            summary.splits.insert(split.into(), bytes / self.row_bytes);
            summary.rows += bytes / self.row_bytes;
            summary.bytes += bytes;
        }
        Ok(Some(summary))
    }

    /// Gives the files their names. `side_files` are those that a dataset would have.
    pub fn commit(
        self,
        mut dir: OutputDir,
        work: &WorkDir,
        side_files: BTreeMap<String, FileCheckpoint>,
        summary: &mut Summary,
    ) -> Result<()> {
        let is_kept = |name: &str, file: &FileCheckpoint| name != GAMES && file.length > 0;
        let kept = side_files.into_iter().filter(|(name, file)| is_kept(name, file));
        let mut names: Vec<String> = kept.map(|(name, _)| name).collect();
        // The file of `train` is the last to appear.
        for split in self.files.splits.iter().rev() {
            let bytes = summary.splits.get(*split).unwrap_or(&0) * self.row_bytes;
            names.push(self.files.close_split(work, split, bytes, &self.stamp, self.fsync)?);
            summary.bytes += bytes;
        }
        summary.shards = self.files.splits.len() as u64;
        if summary.rows_with_eval < summary.rows {
            summary.warnings.push(format!(
                "the unknown eval of {} rows was written as 0, which means an even position; \
                 --has-eval removes such positions",
                summary.rows - summary.rows_with_eval
            ));
        }
        for path in self.files.leftovers(&names) {
            summary.warnings.push(format!("{} is from an earlier job", path.display()));
        }
        dir.has_progress = true;
        self.files.commit(work, &names, self.fsync)?;
        dir.remove()
    }
}
