//! `manifest.json`, which describes a dataset. It is written last, so a dataset that has it is complete.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use kifuset_core::{
    ArrayName, ArraySpec, Encoding, Error, GameId, GameName, IoContext, Result, Storage, View,
};
use serde::{Deserialize, Serialize};

use super::files::{MANIFEST, SPLITS, is_shard_path, is_side_file, is_side_file_of_first_release};
use super::layer::{Layer, is_layer_name};
use super::row_encoder::RowEncoder;

const FORMAT_VERSION: u32 = 1;
/// A checksum is the 64-bit XXH3 of a whole file, in hexadecimal.
const CHECKSUM: &str = "xxh3-64";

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
    /// Only in an encoding of features: every index is below this number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feature_size: Option<usize>,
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
    /// Whether `value` has a model's estimates in place of the results of games.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_model_values: bool,
    /// The job's summary, without its size and time.
    #[serde(default)]
    pub counts: serde_json::Value,
    /// The name of the checksum algorithm.
    pub checksum: String,
    /// The checksums of the files beside the manifest.
    pub files: BTreeMap<String, String>,
    /// The same for the files that the first release does not know, and would refuse in `files`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub more_files: BTreeMap<String, String>,
    /// The shards of each job follow those of the job before.
    pub shards: Vec<ShardEntry>,
    /// The jobs after the first. `inputs` and `config` are the first one's, and `counts` are of all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub appends: Vec<AppendEntry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub layers: BTreeMap<String, Layer>,
}

/// A job that added rows. Its keys mean the same as the manifest's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AppendEntry {
    pub kifuset_version: String,
    pub inputs: Vec<String>,
    pub inputs_checksum: String,
    pub config: serde_json::Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<serde_json::Value>,
    pub counts: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShardEntry {
    pub path: String,
    pub split: String,
    pub rows: u64,
    pub checksums: BTreeMap<ArrayName, String>,
}

impl ShardEntry {
    /// The index of the shard's split in [`SPLITS`].
    pub fn split_index(&self) -> usize {
        SPLITS.iter().position(|&split| split == self.split).unwrap_or(0)
    }
}

/// The keys that the manifest of every format version has.
#[derive(Deserialize)]
struct Version {
    format: u32,
    kifuset_version: String,
}

/// Whether kifuset wrote the manifest in this folder.
pub(super) fn has_manifest(folder: &Path) -> bool {
    fs::read(folder.join(MANIFEST)).is_ok_and(|json| is_manifest(&json))
}

pub(super) fn is_manifest(json: &[u8]) -> bool {
    serde_json::from_slice::<Version>(json).is_ok()
}

impl Manifest {
    /// The manifest of the arrays that `encoder` makes. It says nothing of a job.
    pub fn without_rows(encoder: &RowEncoder, symmetries: &[u8]) -> Self {
        let RowEncoder { game, options, schema, .. } = encoder;
        let spec = encoder.encoder.spec();
        Self {
            format: FORMAT_VERSION,
            kifuset_version: env!("CARGO_PKG_VERSION").into(),
            game: game.spec().id.name,
            board: spec.board,
            encoding: options.encoding,
            view: options.view,
            storage: options.storage,
            planes: spec.plane_names.clone(),
            feature_size: spec.features.map(|features| features.size),
            policy_size: spec.policy_size,
            symmetries: symmetries.iter().map(|&index| game.symmetry_name(index).into()).collect(),
            arrays: schema.specs(),
            inputs: Vec::new(),
            inputs_checksum: String::new(),
            config: serde_json::json!({}),
            engine: None,
            has_model_values: false,
            counts: serde_json::Value::Null,
            checksum: CHECKSUM.into(),
            files: BTreeMap::new(),
            more_files: BTreeMap::new(),
            shards: Vec::new(),
            appends: Vec::new(),
            layers: BTreeMap::new(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Self::parse(folder)?.checked(folder)
    }

    /// The first half of [`Manifest::read`]. The paths in the result must not be used yet.
    pub fn parse(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if folder.is_file() {
            let file = folder.display();
            return Err(Error::data(format!(
                "{file} is a file, and not the folder of a dataset; `kifuset replay` makes a dataset of it"
            )));
        }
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
        serde_json::from_slice(&bytes).map_err(|why| invalid(&why))
    }

    pub fn checked(self, folder: &Path) -> Result<Self> {
        let invalid = |why| Error::data(format!("{}: {why}", folder.join(MANIFEST).display()));
        self.check_listing().map_err(invalid)?;
        Ok(self)
    }

    /// Checks that the manifest names each file once and only inside its folder, and that its shards
    /// add up. `Dataset::new` checks the keys that depend on the game.
    fn check_listing(&self) -> Result<(), String> {
        if self.shards.is_empty() {
            return Err("it lists no shard".into());
        }
        let mut paths = HashSet::new();
        for ShardEntry { path, split, checksums, .. } in &self.shards {
            let why = if !is_shard_path(path) {
                "lies outside the dataset's splits"
            } else if path.split('/').next() != Some(split) {
                "is listed under another split"
            } else if !paths.insert(path) {
                "is listed twice"
            } else if !checksums.keys().eq(self.arrays.keys()) {
                "does not have one checksum for each array"
            } else {
                continue;
            };
            return Err(format!("the shard {path:?} {why}"));
        }
        if let Some(name) = self.side_files().map(|(name, _)| name).find(|name| !is_side_file(name))
        {
            return Err(format!("{name:?} is not a file of a dataset"));
        }
        for (name, layer) in &self.layers {
            let why = if !is_layer_name(name) {
                Some("has a name that no layer can have")
            } else if !layer.shards.keys().all(|path| paths.contains(path)) {
                Some("lists a shard that the dataset lacks")
            } else {
                layer.flaw()
            };
            if let Some(why) = why {
                return Err(format!("the layer {name:?} {why}"));
            }
        }
        if self.counts["rows"].as_u64().is_some_and(|rows| rows != self.rows()) {
            return Err("its shards do not add up to its count of rows".into());
        }
        for (split, count) in self.counts["splits"].as_object().into_iter().flatten() {
            let shards = self.shards.iter().filter(|shard| shard.split == *split);
            if count.as_u64() != Some(total_rows(shards)) {
                return Err(format!("its shards do not add up to its count of rows in {split}"));
            }
        }
        Ok(())
    }

    /// The name and the checksum of each file beside the manifest.
    pub fn side_files(&self) -> impl Iterator<Item = (&String, &String)> {
        self.files.iter().chain(&self.more_files)
    }

    pub fn has_array(&self, name: &str) -> bool {
        self.arrays.keys().any(|array| array.to_string() == name)
    }

    pub fn list_side_file(&mut self, name: String, checksum: String) {
        let is_old = is_side_file_of_first_release(&name);
        let list = if is_old { &mut self.files } else { &mut self.more_files };
        list.insert(name, checksum);
    }

    /// The last append, or else the job that started the dataset.
    pub fn last_job(&self) -> AppendEntry {
        self.appends.last().cloned().unwrap_or_else(|| AppendEntry {
            kifuset_version: self.kifuset_version.clone(),
            inputs: self.inputs.clone(),
            inputs_checksum: self.inputs_checksum.clone(),
            config: self.config.clone(),
            engine: self.engine.clone(),
            counts: self.counts.clone(),
        })
    }

    /// The manifest as its file has it.
    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(Error::data)? + "\n")
    }

    pub fn game_id(&self) -> Result<GameId> {
        GameId::of_board(self.game, self.board)
    }

    /// Whether the shards are in more than one split.
    pub fn has_splits(&self) -> bool {
        self.shards.iter().any(|shard| shard.split != self.shards[0].split)
    }

    pub fn rows(&self) -> u64 {
        total_rows(self.shards.iter())
    }
}

pub(crate) fn total_rows<'a>(shards: impl Iterator<Item = &'a ShardEntry>) -> u64 {
    shards.fold(0, |rows, shard| shard.rows.saturating_add(rows))
}
