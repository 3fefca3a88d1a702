//! The options of the loader, which the Python package sends as JSON.

use std::collections::BTreeSet;

use kifuset_core::{Augment, Coordinates, Encoding, Error, GameName, Result, Storage, View};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::config::{Config, Extra, choice};
use crate::dataset::ArrayOptions;

/// The type in which planes are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum PlaneType {
    Uint8,
    Float16,
    Bfloat16,
    Float32,
    Bits,
}

impl PlaneType {
    pub fn numpy_name(self) -> &'static str {
        match self {
            Self::Uint8 | Self::Bits => "uint8",
            Self::Float16 => "float16",
            // NumPy has no such type. PyTorch gives these bits their meaning.
            Self::Bfloat16 => "int16",
            Self::Float32 => "float32",
        }
    }
}

/// An array that a batch has only if it is asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LoadExtra {
    Flags,
    Legal,
    /// A soft policy cannot be made from a position. A batch has it whenever a dataset has.
    Soft,
    Index,
    Source,
    Symmetry,
    Turn,
    Position,
    Move,
    // These come from the records. A batch has them whenever a dataset has.
    Time,
    Rating,
    Rank,
    #[serde(rename = "last-move", alias = "last_move")]
    LastMove,
    /// Any other name is that of a layer.
    #[serde(untagged)]
    Layer(String),
}

/// For a dataset, an option that is not given is as in the manifest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LoadOptions {
    #[serde(deserialize_with = "choice")]
    pub game: Option<GameName>,
    pub size: Option<u8>,
    /// Those of the moves that `legal_moves` names.
    #[serde(deserialize_with = "choice")]
    pub coordinates: Option<Coordinates>,
    pub split: Option<String>,
    /// The split of a dataset whose path names none, if `split` is not given.
    pub default_split: Option<String>,
    #[serde(deserialize_with = "choice")]
    pub encoding: Option<Encoding>,
    #[serde(deserialize_with = "choice")]
    pub view: Option<View>,
    pub extra: Option<BTreeSet<LoadExtra>>,
    /// The layer whose labels replace the stored ones.
    pub labels: Option<String>,
    #[serde(deserialize_with = "choice")]
    pub augment: Option<Augment>,
    #[serde(deserialize_with = "choice")]
    pub dtype: Option<PlaneType>,
    /// For each dataset: how many shards it had when another process opened it.
    pub shard_counts: Vec<usize>,
    pub channels_last: bool,
    pub verify: bool,
    /// Whether a row of a teacher file whose move is illegal is given without a move.
    pub ignore_moves: bool,
    /// Gives the labels in the form that a loss takes, and only those that training needs.
    pub for_training: bool,
}

pub(crate) fn parse_options<T: DeserializeOwned>(json: &str) -> Result<T> {
    // Going through a `Value` keeps a line and a column, which the user never saw, out of errors.
    serde_json::from_str(json).and_then(serde_json::from_value).map_err(Error::usage)
}

impl LoadOptions {
    /// The arrays of a batch. Planes are encoded as bits, and then expanded to their type.
    pub fn arrays(&self) -> Result<ArrayOptions> {
        let stored_extra = |extra: &LoadExtra| match extra {
            LoadExtra::Flags => Some(Extra::Flags),
            LoadExtra::Legal => Some(Extra::Legal),
            _ => None,
        };
        ArrayOptions::new(&Config {
            encoding: self.encoding,
            view: self.view,
            extra: self.extra.iter().flatten().filter_map(stored_extra).collect(),
            augment: self.augment.or(Some(Augment::None)),
            storage: Some(Storage::Bits),
            ..Config::default()
        })
    }
}
