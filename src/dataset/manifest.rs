//! `manifest.json`, which describes a dataset. It is written last, so a dataset that has it is complete.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use kifuset_core::{
    ArrayName, ArraySpec, Encoding, Error, GameId, GameName, IoContext, Result, Storage, View,
};
use serde::{Deserialize, Serialize};

use super::files::MANIFEST;

pub(crate) const FORMAT_VERSION: u32 = 1;
/// A checksum is the 64-bit XXH3 of a whole file, in hexadecimal.
pub(crate) const CHECKSUM: &str = "xxh3-64";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub kifuset_version: String,
    pub game: GameName,
    /// Ranks and files.
    pub board: [usize; 2],
    pub encoding: Encoding,
    pub view: View,
    pub storage: Storage,
    pub planes: Vec<String>,
    pub policy_size: usize,
    pub symmetries: Vec<String>,
    pub arrays: BTreeMap<ArrayName, ArraySpec>,
    pub inputs: Vec<String>,
    /// A hash of the paths and sizes of all the files that the job read.
    #[serde(default)]
    pub inputs_checksum: String,
    pub config: serde_json::Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<serde_json::Value>,
    /// The job's summary, without its size and time.
    #[serde(default)]
    pub counts: serde_json::Value,
    /// The name of the checksum algorithm.
    pub checksum: String,
    /// The checksums of the files beside the manifest.
    pub files: BTreeMap<String, String>,
    pub shards: Vec<ShardEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardEntry {
    pub path: String,
    pub split: String,
    pub rows: u64,
    pub checksums: BTreeMap<ArrayName, String>,
}

/// The keys that the manifest of every format version has.
#[derive(Deserialize)]
struct Version {
    format: u32,
    kifuset_version: String,
}

/// Whether kifuset wrote the manifest in this folder.
pub(super) fn has_manifest(folder: &Path) -> bool {
    fs::read(folder.join(MANIFEST))
        .is_ok_and(|json| serde_json::from_slice::<Version>(&json).is_ok())
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if folder.is_dir() && !path.exists() {
            let folder = folder.display();
            return Err(Error::data(format!(
                "{folder} has no {MANIFEST}: it is incomplete, or not a dataset"
            )));
        }
        let bytes = fs::read(&path).cannot("read", &path)?;
        let invalid =
            |why: &dyn std::fmt::Display| Error::data(format!("{}: {why}", path.display()));
        let Version { format, kifuset_version } =
            serde_json::from_slice(&bytes).map_err(|why| invalid(&why))?;
        if format > FORMAT_VERSION {
            return Err(invalid(&format!(
                "format {format} is newer than this kifuset reads; upgrade to {kifuset_version} or later"
            )));
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(|why| invalid(&why))?;
        let is_inside = |path: &str| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        match manifest.shards.iter().find(|shard| !is_inside(&shard.path)) {
            Some(shard) => {
                Err(invalid(&format!("the shard {:?} lies outside the dataset", shard.path)))
            }
            None => Ok(manifest),
        }
    }

    pub fn game_id(&self) -> Result<GameId> {
        GameId::of_board(self.game, self.board)
    }

    /// Whether the shards are in more than one split.
    pub fn has_splits(&self) -> bool {
        self.shards.iter().any(|shard| shard.split != self.shards[0].split)
    }

    pub fn rows(&self) -> u64 {
        self.shards.iter().fold(0, |rows, shard| shard.rows.saturating_add(rows))
    }
}
