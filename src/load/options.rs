//! The options of the loader, which the Python package sends as JSON.

use kifuset_core::{Augment, Encoding, Error, GameName, Result, Storage, View};
use serde::Deserialize;

use crate::config::{Config, Extra, choice};
use crate::dataset::ArrayOptions;

/// The type in which planes are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum PlaneType {
    Uint8,
    Float16,
    Float32,
    Bits,
}

/// For a dataset, an option that is not given is as in the manifest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LoadOptions {
    #[serde(deserialize_with = "choice")]
    pub game: Option<GameName>,
    pub size: Option<u8>,
    pub split: Option<String>,
    #[serde(deserialize_with = "choice")]
    pub encoding: Option<Encoding>,
    #[serde(deserialize_with = "choice")]
    pub view: Option<View>,
    pub extra: Option<Vec<Extra>>,
    #[serde(deserialize_with = "choice")]
    pub augment: Option<Augment>,
    #[serde(deserialize_with = "choice")]
    pub dtype: Option<PlaneType>,
    pub channels_last: bool,
    pub verify: bool,
    /// Gives the labels in the form that a loss takes, and only those that training needs.
    pub for_training: bool,
}

impl LoadOptions {
    pub fn parse(json: &str) -> Result<Self> {
        // Going through a `Value` keeps a line and a column, which the user never saw, out of errors.
        serde_json::from_str(json).and_then(serde_json::from_value).map_err(Error::usage)
    }

    /// The arrays of a batch. Planes are encoded as bits, and then expanded to their type.
    pub fn arrays(&self) -> Result<ArrayOptions> {
        ArrayOptions::new(&Config {
            encoding: self.encoding,
            view: self.view,
            extra: self.extra.clone().unwrap_or_default(),
            augment: self.augment.or(Some(Augment::None)),
            storage: Some(Storage::Bits),
            ..Config::default()
        })
    }
}
