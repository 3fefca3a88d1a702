//! The tasks of a sorted job and their results. Both are JSON when they travel to a cluster.

use std::ops::Range;
use std::path::PathBuf;

use kifuset_core::EngineFailure;
use serde::{Deserialize, Serialize};

use crate::build::chunk::ChunkMeta;
use crate::dataset::{FinishedShard, ShardId};
use crate::exec::sort::Run;
use crate::summary::Summary;

/// The files in the work folder that hold the [`RunList`] for the dedup tasks, and for the write tasks.
pub(super) const SCANNED: &str = "stage-scanned.json";
pub(super) const FINISHED: &str = "stage-refined.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::build) enum Task {
    /// Makes the draws with these numbers. Only a cluster gets this task; threads hand their chunks
    /// over in memory.
    Draw(Range<u64>),
    Exclude(ExcludeTask),
    /// Deduplicates and finishes the rows in these ranges of symmetric hashes.
    Dedup(Range<usize>),
    Write(WriteTask),
}

/// Spills the positions of some shards of a dataset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::build) struct ExcludeTask {
    pub dataset: PathBuf,
    pub shards: Range<usize>,
    pub is_appended_to: bool,
}

/// Writes shards that follow each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::build) struct WriteTask {
    /// The ranges of keys that hold the task's rows.
    pub ranges: Range<usize>,
    /// How many rows at the start of those ranges belong to earlier shards.
    pub skipped_rows: u64,
    pub first_shard: ShardId,
    pub rows: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::build) struct TaskResult {
    pub runs: Vec<Run>,
    pub summary: Summary,
    pub engine_failures: Vec<EngineFailure>,
    pub shards: Vec<FinishedShard>,
    /// For a draw task: the name of the file with its rows, and the rest of its chunk.
    pub chunk: Option<(String, ChunkMeta)>,
}

/// The runs that one stage leaves for the next.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::build) struct RunList {
    pub runs: Vec<Run>,
    /// How many positions were spilled while the source was read.
    pub positions: u64,
    /// The number of dedup tasks. A resumed job may have another `--memory`, but must have the same tasks.
    pub dedup_tasks: usize,
    /// What the dedup tasks have counted.
    pub summary: Summary,
    pub engine_failures: Vec<EngineFailure>,
}
