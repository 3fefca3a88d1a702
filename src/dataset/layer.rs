//! [`Layer`]: a named set of arrays beside each shard, which was added after the shard was written.

use std::collections::BTreeMap;

use kifuset_core::{ArrayName, ArraySpec, Error, LabelColumn, Result};
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, ShardEntry, total_rows};

/// The one array of a layer that is a user's column.
pub(crate) const COLUMN: ArrayName = ArrayName::new("values");
const MAX_NAME_BYTES: usize = 64;
/// Besides the arrays of a dataset, a batch can have these keys.
const BATCH_KEYS: [&str; 19] = [
    "planes",
    "position",
    "turn",
    "legal",
    "soft",
    "soft_labels",
    "soft_policy",
    "index",
    "source",
    "has_value",
    "has_eval",
    "has_mate",
    "has_time",
    "has_rating",
    "last-move",
    "features",
    "features1",
    "features2",
    "sfen",
];
/// Users' layers had these names before Go's arrays did. So a name is taken only in a dataset that
/// has its array.
pub(crate) const GO_ARRAYS: [&str; 3] = ["komi", "score", "ownership"];

pub(crate) type Checksums = BTreeMap<ArrayName, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub kifuset_version: String,
    /// The options of `label`. Empty for a column.
    pub config: serde_json::Map<String, serde_json::Value>,
    /// The engine or the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<serde_json::Value>,
    pub arrays: BTreeMap<ArrayName, ArraySpec>,
    /// By the shard's path. A shard that was appended after the layer is not listed.
    pub shards: BTreeMap<String, Checksums>,
}

impl Layer {
    /// A layer that no shard has yet.
    pub fn new(arrays: BTreeMap<ArrayName, ArraySpec>) -> Self {
        Self {
            kifuset_version: env!("CARGO_PKG_VERSION").into(),
            config: serde_json::Map::new(),
            engine: None,
            arrays,
            shards: BTreeMap::new(),
        }
    }

    pub fn is_column(&self) -> bool {
        self.arrays.contains_key(&COLUMN)
    }

    /// Those of `shards` that the layer lacks.
    pub fn missing_shards<'a>(&self, shards: &'a [ShardEntry]) -> Vec<&'a ShardEntry> {
        shards.iter().filter(|shard| !self.shards.contains_key(&shard.path)).collect()
    }

    /// How many rows of `shards` the layer lacks.
    pub fn missing_rows(&self, shards: &[ShardEntry]) -> u64 {
        total_rows(self.missing_shards(shards).into_iter())
    }

    /// What is wrong with the layer's entry in a manifest.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let is_known =
            |array| is_label_array(array) || (self.is_column() && self.arrays.len() == 1);
        if !self.arrays.iter().all(|(array, spec)| is_known(array) && spec.row_bytes() > 0) {
            Some("has an array that no layer can have")
        } else if !self.shards.values().all(|checksums| checksums.keys().eq(self.arrays.keys())) {
            Some("does not have one checksum for each array")
        } else {
            None
        }
    }
}

/// The arrays that a layer of labels has in place of the dataset's own.
pub(super) fn label_arrays() -> impl Iterator<Item = ArrayName> {
    let columns = LabelColumn::ALL.iter().filter(|column| {
        column.is_relabelled() || matches!(column, LabelColumn::Value | LabelColumn::Swappable)
    });
    let soft = [ArrayName::SOFT_OFFSETS, ArrayName::SOFT_MOVES, ArrayName::SOFT_WEIGHTS];
    columns.map(|column| column.array()).chain([ArrayName::POLICY, ArrayName::FLAGS]).chain(soft)
}

pub(crate) fn is_label_array(array: &ArrayName) -> bool {
    label_arrays().any(|known| known == *array)
}

/// The name of a layer's file in the folder of a shard.
pub(super) fn layer_file(layer: &str, array: &ArrayName) -> String {
    format!("{layer}.{}", array.file_name())
}

/// A layer's name becomes a part of file names, also on systems that ignore case.
pub(super) fn is_layer_name(name: &str) -> bool {
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_plain)
}

/// Refuses a name that a new layer cannot have.
pub(super) fn check_layer_name(name: &str, manifest: &Manifest) -> Result<()> {
    if !is_layer_name(name) {
        return Err(Error::usage(format!(
            "{name:?} cannot name a layer; use up to {MAX_NAME_BYTES} lower-case letters, digits, _ and -"
        )));
    }
    let arrays = label_arrays().chain(LabelColumn::ALL.iter().map(|column| column.array()));
    let array = name.trim_start_matches("has_");
    let is_taken = if GO_ARRAYS.contains(&array) {
        manifest.has_array(array)
    } else {
        BATCH_KEYS.contains(&name)
            || arrays.map(|array| array.to_string()).any(|array| array == name)
    };
    if is_taken {
        return Err(Error::usage(format!(
            "{name} is the name of an array in batches; choose another"
        )));
    }
    Ok(())
}
