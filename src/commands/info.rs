//! `info`: what a dataset is, and the command that made it. It reads only the manifest.

use std::collections::BTreeMap;
use std::path::Path;

use kifuset_core::{Encoding, GameName, Result, Storage, View};
use serde::Serialize;
use serde_json::Value;

use super::layers::{LayerInfo, list_layers};
use crate::dataset::Dataset;
use crate::summary::Summary;

#[derive(Serialize)]
pub(crate) struct DatasetInfo {
    pub game: GameName,
    pub encoding: Encoding,
    pub view: View,
    pub storage: Storage,
    /// The planes, ranks and files of a row, or the shape of its features.
    pub shape: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature_size: Option<usize>,
    pub policy_size: usize,
    pub symmetries: Vec<String>,
    pub arrays: Vec<String>,
    pub layers: BTreeMap<String, LayerInfo>,
    pub rows: u64,
    pub splits: BTreeMap<String, u64>,
    pub shards: usize,
    /// The games of the whole dataset, also if only one split is described.
    pub games: u64,
    pub warnings: Vec<String>,
    pub format: u32,
    pub kifuset_version: String,
    /// For a POSIX shell.
    pub command: String,
    /// The commands that have added rows since.
    pub appends: Vec<String>,
}

pub(crate) fn info(path: &Path) -> Result<DatasetInfo> {
    let dataset = Dataset::open(path)?;
    let manifest = &dataset.manifest;
    let summary: Summary = serde_json::from_value(manifest.counts.clone()).unwrap_or_default();
    Ok(DatasetInfo {
        game: manifest.game,
        encoding: manifest.encoding,
        view: manifest.view,
        storage: manifest.storage,
        shape: dataset.encoder.encoder.spec().input_shape(),
        feature_size: dataset.manifest.feature_size,
        policy_size: manifest.policy_size,
        symmetries: manifest.symmetries.clone(),
        arrays: manifest.arrays.keys().map(ToString::to_string).collect(),
        layers: list_layers(&dataset),
        rows: dataset.rows(),
        splits: dataset.rows_by_split(),
        shards: dataset.shards().len(),
        games: summary.games,
        warnings: summary.warnings,
        format: manifest.format,
        kifuset_version: manifest.kifuset_version.clone(),
        command: command_of(&dataset, &manifest.inputs, &manifest.config),
        appends: manifest
            .appends
            .iter()
            .map(|job| command_of(&dataset, &job.inputs, &job.config) + " --append")
            .collect(),
    })
}

/// The command has the defaults of its day as flags, so a later release reads it in the same way.
fn command_of(dataset: &Dataset, inputs: &[String], config: &Value) -> String {
    let name = if inputs.is_empty() { "sample" } else { "replay" };
    let mut words = vec!["kifuset".to_owned(), name.to_owned()];
    words.extend(inputs.iter().map(|input| path_word(input)));
    for (key, value) in config.as_object().into_iter().flatten() {
        // A job that draws nothing at random warns of a seed.
        if key != "seed" || value != 0 {
            push_flag(key, value, &mut words);
        }
    }
    words.extend(["-o".into(), path_word(&dataset.folder().to_string_lossy())]);
    let quoted =
        |word: &String| shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned();
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// A path that starts with `-` would be taken for a flag.
fn path_word(path: &str) -> String {
    if path.starts_with('-') && path != "-" { format!("./{path}") } else { path.into() }
}

fn push_flag(key: &str, value: &Value, words: &mut Vec<String>) {
    let flag = if key == "n" { "-n".into() } else { format!("--{key}") };
    match value {
        Value::Null | Value::Bool(false) => {}
        Value::Bool(true) => words.push(flag),
        Value::Array(values) => values.iter().for_each(|value| push_flag(key, value, words)),
        _ => {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            if text.starts_with('-') {
                words.push(format!("{flag}={text}"));
            } else {
                words.extend([flag, text]);
            }
        }
    }
}
