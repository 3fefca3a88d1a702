//! The options of `label`, and the note that a layer keeps of them.

use std::sync::Arc;

use kifuset_core::{Augment, Error, Label, Labeller, Result};
use serde_json::Value;

use crate::build::options::{BuildOptions, JobKind};
use crate::build::pipeline::Pipeline;
use crate::config::{Config, Extra};
use crate::dataset::{Dataset, Layer, is_label_array};
use crate::model::{Model, ModelOptions};

/// The options of a job that `label` takes. Its `encoding` and `view` are the model's.
pub(crate) const LABEL_KEYS: [&str; 20] = [
    "label",
    "nodes",
    "depth",
    "plies",
    "engine",
    "engine-option",
    "engine-timeout",
    "model",
    "encoding",
    "view",
    "batch-size",
    "top-k",
    "scale",
    "threads",
    "strict",
    "force",
    "resume",
    "scheduler",
    "fsync",
    "quiet",
];
/// These name a program or a file, which may have moved. The layer's `engine` tells what it is.
const PATH_KEYS: [&str; 2] = ["engine", "model"];

/// The options that the user gave, over those of the layer that the job adds to.
pub(super) fn config_of(given: &Config, name: &str, earlier: Option<&Layer>) -> Result<Config> {
    let mut keys = given.given_keys()?;
    if let Some(key) = keys.keys().find(|key| !LABEL_KEYS.contains(&key.as_str())) {
        return Err(Error::usage(format!("label takes no --{key}")));
    }
    if earlier.is_some_and(Layer::is_column) {
        return Err(Error::usage(format!("the layer {name} is a column; --force replaces it")));
    }
    for key in ["encoding", "view"] {
        if let Some(value) = keys.remove(key) {
            keys.insert(format!("model-{key}"), value);
        }
    }
    let label = match (given.label, &given.model, &given.engine) {
        (Some(Label::Record | Label::None), ..) => {
            return Err(Error::usage("a layer needs --label search or mate, --engine or --model"));
        }
        (None, Some(_), _) => Some(Label::Model),
        (None, None, Some(_)) => Some(Label::Usi),
        (label, ..) => label,
    };
    // Another kind of labeller has other options. It is refused later, with a clear message.
    let is_same_kind = |layer: &&Layer| {
        label.is_none() || layer.config.get("label") == Some(&serde_json::json!(label))
    };
    let stored = earlier.filter(is_same_kind).map(|layer| layer.config.clone()).unwrap_or_default();
    let mut config = Config::default().with_keys(stored)?.with_keys(keys)?;
    config.label = label.or(config.label).or(Some(Label::Search));
    Ok(config)
}

/// The pipeline of a `replay` that would label the dataset anew.
pub(super) fn pipeline_of(
    config: &Config,
    dataset: &Dataset,
    model: Option<Arc<dyn Model>>,
) -> Result<Pipeline> {
    let replay = Config {
        inputs: vec![dataset.folder().into()],
        model_encoding: None,
        model_view: None,
        ..config.clone()
    };
    let mut options = BuildOptions::new(&replay, JobKind::Replay)?;
    options.arrays = dataset.encoder.options.clone();
    options.arrays.augment = Some(Augment::None);
    options.arrays.extra.remove(&Extra::Soft);
    options.arrays.optional_labels.retain(|column| !column.is_relabelled());
    options.model = ModelOptions::new(config, &options.arrays)?;
    let mut pipeline = Pipeline::new(options, dataset.manifest.game_id()?, &[], false)?;
    pipeline.model = model;
    Ok(pipeline)
}

/// The layer that a pipeline makes, without shards. This starts its engine.
pub(super) fn layer_of(pipeline: &Pipeline) -> Result<Layer> {
    let mut arrays = pipeline.encoder.schema.specs();
    arrays.retain(|array, _| is_label_array(array));
    let mut layer = Layer::new(arrays);
    let options = &pipeline.options;
    for part in [serde_json::json!(options.generate.labels), serde_json::json!(options.model)] {
        layer.config.extend(part.as_object().cloned().unwrap_or_default());
    }
    layer.config.retain(|_, value| !value.is_null());
    layer.engine = pipeline.labeller()?.and_then(Labeller::engine);
    Ok(layer)
}

/// Refuses to mix the labels of two labellers in one layer.
pub(super) fn require_same_labeller(name: &str, old: &Layer, new: &Layer) -> Result<()> {
    let refuse = |why: String| {
        Error::usage(format!(
            "the layer {name} was made {why}; --force replaces it, or choose another name"
        ))
    };
    let keys = old.config.keys().chain(new.config.keys()).map(String::as_str);
    for key in ["label"].into_iter().chain(keys).filter(|key| !PATH_KEYS.contains(key)) {
        match old.config.get(key) {
            stored if stored == new.config.get(key) => {}
            Some(value) => return Err(refuse(format!("with --{key} {value}"))),
            None => return Err(refuse(format!("without --{key}"))),
        }
    }
    // A model is known by its weights, and an engine by its name.
    let is_model = old.config.contains_key("model");
    let identity = |layer: &Layer| -> Option<Value> {
        layer.engine.as_ref()?.get(if is_model { "sha256" } else { "name" }).cloned()
    };
    if identity(old) != identity(new) {
        return Err(refuse(format!("by another {}", if is_model { "model" } else { "engine" })));
    }
    Ok(())
}
