//! What the tasks of one `verify` share, and the errors that they find.

use std::sync::atomic::AtomicU8;

use serde::Serialize;

use crate::dataset::{Dataset, WorkDir};

/// Something that is wrong with a dataset.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct VerifyError {
    /// Only if two datasets are checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dataset: Option<String>,
    pub shard: Option<String>,
    /// Counted within the shard.
    pub row: Option<u64>,
    pub message: String,
}

impl VerifyError {
    pub(super) fn of_dataset(message: impl ToString) -> Self {
        Self { dataset: None, shard: None, row: None, message: message.to_string() }
    }

    pub(super) fn of_shard(shard: &str, row: Option<u64>, message: impl ToString) -> Self {
        Self { dataset: None, shard: Some(shard.into()), row, message: message.to_string() }
    }
}

pub(super) struct Inspection {
    pub dataset: Dataset,
    /// For each game, one bit for each split in which it has been seen. `None` if `games.jsonl`
    /// cannot be read.
    pub splits_of_games: Option<Vec<AtomicU8>>,
    /// The folder in which positions are sorted. `None` if they meet no others: there is
    /// only one split of one dataset, or a layer is checked.
    pub scratch: Option<WorkDir>,
    /// Whether this is the second of two datasets that are compared.
    pub is_second: bool,
    /// How many bytes of rows one task may hold.
    pub memory: usize,
}
