//! A dataset as it looks through one of its layers. Code that reads rows needs to know no more.

use kifuset_core::{ArrayName, Error, LabelColumn, Result};

use super::layer::{Layer, is_label_array};
use super::manifest::Manifest;
use super::opened::Dataset;

/// The layer through which a [`Dataset`] is read.
pub(super) struct LayerView {
    pub name: String,
    /// The arrays that come from the layer's files.
    pub arrays: Vec<ArrayName>,
    /// The manifest as its file has it.
    pub stored: Manifest,
}

impl Dataset {
    pub fn layer(&self, name: &str) -> Result<&Layer> {
        let layers = &self.manifest.layers;
        layers.get(name).ok_or_else(|| {
            let names = Vec::from_iter(layers.keys().map(String::as_str)).join(", ");
            let known = if layers.is_empty() { String::new() } else { format!(", only {names}") };
            Error::usage(format!("{} has no layer {name:?}{known}", self.folder().display()))
        })
    }

    /// Reads the labels of the layer `name` in place of the stored ones. Without a name, nothing changes.
    pub fn with_labels(self, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(self) };
        self.require_labels(name)?;
        self.view_of_layer(name)
    }

    /// The same, but `value` stays the game's result. A model's value must not become a record's result.
    pub fn with_labels_for_records(&self, name: &str) -> Result<Self> {
        self.require_labels(name)?;
        self.view(name, &[LabelColumn::Value.array()])
    }

    fn require_labels(&self, name: &str) -> Result<()> {
        if self.layer(name)?.is_column() {
            return Err(Error::usage(format!("the layer {name} is a column, and has no labels")));
        }
        self.require_whole_layer(name)
    }

    /// Fails unless each shard that is read has the layer.
    pub fn require_whole_layer(&self, name: &str) -> Result<()> {
        let layer = self.layer(name)?;
        let missing = layer.missing_rows(self.shards());
        if missing == 0 {
            return Ok(());
        }
        let command = if layer.is_column() { "add_column" } else { "label" };
        Err(Error::data(format!(
            "the layer {name} lacks {missing} rows of {}; {command} adds them",
            self.name()
        )))
    }

    /// A layer is replaced as a whole, so a job on one split must not take it from the others.
    pub fn require_only_layer_of_split(&self, name: &str) -> Result<()> {
        let Some(layer) = self.manifest.layers.get(name) else { return Ok(()) };
        let own = self.shards().iter().filter(|shard| layer.shards.contains_key(&shard.path));
        if own.count() == layer.shards.len() {
            return Ok(());
        }
        Err(Error::usage(format!(
            "other splits have the layer {name} too; replace it in the whole dataset, or remove it first"
        )))
    }

    /// Labels replace the stored ones, and a column is one more array. Shards that lack the layer cannot be read.
    pub fn view_of_layer(&self, name: &str) -> Result<Self> {
        self.view(name, &[])
    }

    /// The arrays in `kept` stay the dataset's own.
    fn view(&self, name: &str, kept: &[ArrayName]) -> Result<Self> {
        let layer = self.layer(name)?;
        let stored = self.stored_manifest();
        let stays =
            |array: &ArrayName| layer.is_column() || !is_label_array(array) || kept.contains(array);
        let arrays: Vec<_> =
            layer.arrays.keys().filter(|array| !kept.contains(array)).cloned().collect();
        let mut manifest = stored.clone();
        manifest.arrays.retain(|array, _| stays(array));
        manifest
            .arrays
            .extend(arrays.iter().map(|array| (array.clone(), layer.arrays[array].clone())));
        for shard in &mut manifest.shards {
            shard.checksums.retain(|array, _| stays(array));
            if let Some(checksums) = layer.shards.get(&shard.path) {
                shard
                    .checksums
                    .extend(arrays.iter().map(|array| (array.clone(), checksums[array].clone())));
            }
        }
        // No encoder makes a column, so the dataset is opened without it.
        let opened = if layer.is_column() { stored.clone() } else { manifest.clone() };
        let mut view = Self::new(self.folder(), opened)?;
        view.manifest = manifest;
        view.manifest_changed = self.manifest_changed;
        view.layer_view = Some(LayerView { name: name.into(), arrays, stored: stored.clone() });
        view.with_split(self.split())
    }

    fn stored_manifest(&self) -> &Manifest {
        self.layer_view.as_ref().map_or(&self.manifest, |view| &view.stored)
    }

    /// The arrays of the layer through which the dataset is read, or else all arrays.
    pub fn arrays_of_view(&self) -> Vec<ArrayName> {
        match &self.layer_view {
            Some(view) => view.arrays.clone(),
            None => self.manifest.arrays.keys().cloned().collect(),
        }
    }

    /// Whether `now` lists all the files that are read. It may list more.
    pub(super) fn is_part_of(&self, now: &Manifest) -> bool {
        let has_layer = |view: &LayerView| {
            let Some(layer) = now.layers.get(&view.name) else { return false };
            let mut shards = self.manifest.layers[&view.name].shards.iter();
            shards.all(|(path, checksums)| layer.shards.get(path) == Some(checksums))
        };
        now.shards.starts_with(&self.stored_manifest().shards)
            && self.layer_view.as_ref().is_none_or(has_layer)
    }
}
