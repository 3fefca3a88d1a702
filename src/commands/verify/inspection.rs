//! What the tasks of one `verify` share, and the errors that they find.

use std::sync::atomic::AtomicU8;

use serde::Serialize;

use crate::dataset::{Dataset, WorkDir};

/// Something that is wrong with a dataset.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct VerifyError {
    pub shard: Option<String>,
    /// Counted within the shard.
    pub row: Option<u64>,
    pub message: String,
}

impl VerifyError {
    pub(super) fn of_dataset(message: impl ToString) -> Self {
        Self { shard: None, row: None, message: message.to_string() }
    }

    pub(super) fn of_shard(shard: &str, row: Option<u64>, message: impl ToString) -> Self {
        Self { shard: Some(shard.into()), row, message: message.to_string() }
    }
}

pub(super) struct Inspection {
    pub dataset: Dataset,
    /// For each game, one bit for each split in which it has been seen. `None` if `games.jsonl`
    /// cannot be read.
    pub splits_of_games: Option<Vec<AtomicU8>>,
    /// The folder in which positions are sorted. `None` if there is only one split, and so no leak.
    pub scratch: Option<WorkDir>,
    /// How many bytes of rows one task may hold.
    pub memory: usize,
}
