//! Datasets on disk: `.npy` shards, the manifest, and the folder that holds them.
//! Imports `error`, `game` and the names of `encode`.

mod array;
mod columns;
mod dataset;
mod folder;
mod manifest;
mod shard;
pub(crate) mod sort;
mod summed;
mod vacancy;
mod work;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use array::{Array, ArraySpec, Dtype};
pub(crate) use columns::Columns;
pub(crate) use dataset::Dataset;
pub(crate) use folder::Folder;
pub(crate) use manifest::{CHECKSUM, FORMAT_VERSION, MANIFEST, Manifest, ShardEntry};
pub(crate) use shard::{FinishedShard, ShardId, ShardWriter, Site};
pub(crate) use summed::{Mark, SummedFile, verify_checksum};
pub(crate) use vacancy::{Vacancy, is_dataset, is_report, is_shard, is_unfinished};
pub(crate) use work::{SCRATCH, Work, lost, unique};

pub(crate) const SPLITS: [&str; 3] = ["train", "val", "test"];
pub(crate) const GAMES: &str = "games.jsonl";
pub(crate) const REJECTED: &str = "rejected.jsonl";
pub(crate) const RECORDS: &str = "records.usi";
/// The files beside the manifest, which it lists.
const SIDE_FILES: [&str; 3] = [GAMES, REJECTED, RECORDS];
pub(crate) const REPORT: &str = "report.html";
/// By this a page is known to be ours, and so safe to replace.
pub(crate) const REPORT_START: &str = "<!DOCTYPE html><!-- kifuset report -->";

/// How planes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Storage {
    /// One byte a square
    Dense,
    /// One bit a square; numpy.unpackbits restores the planes
    Bits,
    /// No planes; the loader makes them from the packed position
    Compact,
}
