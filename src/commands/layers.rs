//! Listing and removing layers, and adding a user's column. `label` is a job, and is in `build`.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::HumanCount;
use kifuset_core::{ArrayName, ArraySpec, Error, Result, name_of};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::dataset::{COLUMN, Checksums, Dataset, Layer, LayerWork, total_rows, unfinished_layers};
use crate::exec::Observer;
use crate::summary::counted;

#[derive(Default, Serialize)]
pub(crate) struct LayerInfo {
    pub rows: u64,
    /// Rows that were appended after the layer, or are in a split that was not labelled.
    pub missing_rows: u64,
    /// Whether a job is writing the layer, or was stopped.
    pub unfinished: bool,
    pub arrays: BTreeMap<ArrayName, ArraySpec>,
    /// The options of `label`. Empty for a column.
    pub config: Map<String, Value>,
    /// The engine or the model.
    pub engine: Option<Value>,
}

impl LayerInfo {
    /// What the layer is, on one line.
    pub fn describe(&self) -> String {
        let option = |(key, value): (&String, &Value)| {
            format!("--{key} {}", value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        let what = match self.arrays.get(&COLUMN) {
            Some(spec) => format!("a column of {} {:?}", name_of(&spec.dtype), spec.shape),
            None => self.config.iter().map(option).collect::<Vec<_>>().join(" "),
        };
        let parts = [
            Some(counted(self.rows, "row")),
            (self.missing_rows > 0).then(|| format!("{} missing", HumanCount(self.missing_rows))),
            self.unfinished.then(|| "unfinished".into()),
            (!what.is_empty()).then_some(what),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

pub(crate) fn list_layers(dataset: &Dataset) -> BTreeMap<String, LayerInfo> {
    let mut layers = BTreeMap::new();
    for (name, layer) in &dataset.manifest.layers {
        let missing_rows = layer.missing_rows(dataset.shards());
        let Layer { arrays, config, engine, .. } = layer.clone();
        let rows = dataset.rows() - missing_rows;
        layers.insert(
            name.clone(),
            LayerInfo { rows, missing_rows, unfinished: false, arrays, config, engine },
        );
    }
    for name in unfinished_layers(dataset.folder()) {
        let absent = || LayerInfo { missing_rows: dataset.rows(), ..LayerInfo::default() };
        layers.entry(name).or_insert_with(absent).unfinished = true;
    }
    layers
}

/// Removes a layer from all splits, and the work of a job on it that was stopped.
pub(crate) fn remove_layer(path: &Path, name: &str) -> Result<()> {
    let dataset = Dataset::open(path)?;
    if dataset.split().is_some() {
        return Err(Error::usage("a layer is removed from the whole dataset; name no split"));
    }
    if !unfinished_layers(dataset.folder()).iter().any(|unfinished| unfinished == name) {
        dataset.layer(name)?;
    }
    let mut work = LayerWork::lock(&dataset, name, false)?;
    work.clear()?;
    work.commit(&dataset, None, &[])
}

/// A user's array, in C order and in this machine's byte order.
pub(crate) struct NewColumn<'a> {
    pub name: &'a str,
    pub spec: ArraySpec,
    pub bytes: &'a [u8],
}

/// Gives the column to the shards that lack it. With `force`, it replaces a layer of that name.
pub(crate) fn add_column(
    dataset: &Dataset,
    column: NewColumn,
    force: bool,
    observer: &mut dyn Observer,
) -> Result<()> {
    let NewColumn { name, spec, mut bytes } = column;
    let row_bytes = spec.row_bytes();
    if row_bytes == 0 {
        return Err(Error::usage("the entries of the array are empty"));
    }
    let mut work = LayerWork::lock(dataset, name, false)?;
    if work.has_plan()? && !force {
        return Err(Error::data(format!("the layer {name} is unfinished; force=True replaces it")));
    }
    let mut layer = Layer::new([(COLUMN, spec.clone())].into());
    if force {
        dataset.require_only_layer_of_split(name)?;
    } else if let Some(old) = dataset.manifest.layers.get(name) {
        if old.arrays != layer.arrays {
            return Err(Error::usage(format!(
                "the layer {name} has another type or shape; force=True replaces it"
            )));
        }
        layer.shards = old.shards.clone();
    }
    let missing = layer.missing_shards(dataset.shards());
    require_length(
        dataset,
        name,
        (bytes.len() / row_bytes) as u64,
        total_rows(missing.iter().copied()),
    )?;

    work.clear()?;
    for (done, shard) in (1..).zip(&missing) {
        let mut file = work.create(shard, &COLUMN, &spec, shard.rows)?;
        file.append_slice(bytes.split_off(..shard.rows as usize * row_bytes).unwrap_or_default())?;
        let checksums = Checksums::from([(COLUMN, file.finish(false)?.checksum)]);
        layer.shards.insert(shard.path.clone(), checksums);
        observer.stage_progress("writing", done, missing.len() as u64)?;
    }
    work.commit(dataset, Some(layer), &missing)
}

fn require_length(dataset: &Dataset, name: &str, entries: u64, missing: u64) -> Result<()> {
    let rows = dataset.rows();
    let place = dataset.name();
    let why = if missing == 0 {
        format!("{place} has the column {name} already; force=True replaces it")
    } else if entries == missing {
        return Ok(());
    } else if missing < rows {
        format!(
            "the array has {entries} entries, but {missing} rows of {place} lack the column; \
             give entries for those alone, or for all {rows} with force=True"
        )
    } else if dataset.mixes_splits() {
        format!(
            "the array has {entries} entries, but all splits of {place} have {rows} rows; split= names one"
        )
    } else {
        format!("the array has {entries} entries, but {place} has {rows} rows")
    };
    Err(Error::usage(why))
}
