//! Datasets on disk: `.npy` shards, the manifest, and the folder that holds them.
//! Imports `error`, `game` and the names of `encode`.

mod array;
mod columns;
mod dataset;
mod folder;
mod manifest;
mod shard;
mod summed;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use array::{Array, ArraySpec, Dtype};
pub(crate) use columns::Columns;
pub(crate) use dataset::Dataset;
pub(crate) use folder::{Folder, GAMES, RECORDS, REJECTED, Vacancy, is_dataset};
pub(crate) use manifest::{CHECKSUM, FORMAT_VERSION, Manifest, ShardEntry};
pub(crate) use shard::ShardWriter;
pub(crate) use summed::SummedFile;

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
