//! Labels and games from a user's network. Imports `config`, `dataset` and `load`.
//!
//! The network runs in Python. This module makes its planes, and turns its answers into labels,
//! either at once or through a tree search.

mod evaluator;
mod labeller;
mod options;
mod player;
mod search;
mod selfplay;

use std::path::Path;
use std::sync::Arc;

use kifuset_core::{Encoding, Error, Result};
use serde::{Deserialize, Serialize};

pub(crate) use self::labeller::ModelLabeller;
pub(crate) use self::options::{ModelOptions, model_plays};
pub(crate) use self::player::ModelPlayer;
pub(crate) use self::selfplay::ModelSelfplay;
use crate::config::Config;
use crate::load::NamedArray;

/// Takes a model's answer: `policy_size` logits for each row, and one value for each row.
pub type TakeAnswer<'a> = &'a mut (dyn FnMut(&[f32], &[f32]) -> Result<()> + Send);

/// A network. Several threads may call it, and it lets them take turns.
pub trait Model: Send + Sync {
    /// What is known of the network without running it.
    fn description(&self) -> &ModelDescription;

    /// Runs the network on a batch of `float32` planes. It has checked the shapes that `take` gets.
    fn run(&self, planes: NamedArray, policy_size: usize, take: TakeAnswer) -> Result<()>;
}

/// The manifest has this as its `engine`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelDescription {
    name: String,
    /// Of the file or the weights. A plain function has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
    /// The encoding that the network's inputs show it to need.
    #[serde(skip_serializing)]
    encoding: Option<Encoding>,
}

impl ModelDescription {
    /// Reads the JSON that the Python package writes.
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(Error::usage)
    }

    pub(crate) fn encoding(&self) -> Option<Encoding> {
        self.encoding
    }
}

/// Opens the network that `--model` names.
pub trait ModelSource: Send + Sync {
    /// `name` is the value of `--model`.
    fn open(&self, name: &Path) -> Result<Arc<dyn Model>>;
}

/// Opens the model of a job, and fills in the encoding that it needs.
pub(crate) fn open_model(
    config: &mut Config,
    source: Option<&dyn ModelSource>,
) -> Result<Option<Arc<dyn Model>>> {
    let Some(name) = &config.model else { return Ok(None) };
    let source =
        source.ok_or_else(|| Error::usage("a model runs only through the Python package"))?;
    let model = source.open(name)?;
    config.model_encoding = config.model_encoding.or(model.description().encoding);
    Ok(Some(model))
}
