//! [`SplitReader`]: one split of a list of datasets, and the batches that its rows give.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use kifuset_core::{Augment, Error, Result, Rows};
use once_cell::race::OnceBox;

use super::array::{MemoryPool, NamedArray};
use super::batch::BatchEncoder;
use super::defaults::with_defaults_of;
use super::drawn::DrawnRows;
use super::layers::LayerReader;
use super::options::{LoadExtra, LoadOptions, parse_options};
use super::selection::RowNumbers;
use super::shards::{ReadAround, ShardList};
use crate::dataset::{Dataset, GameOffsets, RowEncoder};

/// One split of a list of datasets, in one encoding.
pub struct SplitReader {
    pub(super) shards: Arc<ShardList>,
    pub(super) batches: BatchEncoder,
    /// The games of the first dataset, once they have been asked for.
    games: OnceBox<GameOffsets>,
    /// Each row is given under one of these symmetries.
    symmetries: Vec<u8>,
    /// The layers that `extra=` names.
    pub(super) layers: Vec<LayerReader>,
}

impl SplitReader {
    /// `options` is JSON. This checks the arrays' headers and lengths, but no checksum.
    pub fn open(paths: &[PathBuf], options: &str) -> Result<Self, Error> {
        let options: LoadOptions = parse_options(options)?;
        let open = |(index, path): (usize, &PathBuf)| {
            let mut dataset = Dataset::open_for_loading(path)?;
            if let Some(&count) = options.shard_counts.get(index) {
                dataset = dataset.with_first_shards(count)?;
            }
            let default = options.default_split.as_deref().filter(|_| dataset.split().is_none());
            dataset
                .with_split(options.split.as_deref().or(default))?
                .with_labels(options.labels.as_deref())
        };
        let datasets: Vec<_> = paths.iter().enumerate().map(open).collect::<Result<_>>()?;
        let options = with_defaults_of(&datasets, options)?;
        let mut reader = Self::of_datasets(datasets, options)?;
        for extra in reader.batches.options.extra.iter().flatten() {
            if let LoadExtra::Layer(name) = extra {
                reader.layers.push(reader.open_layer(name)?);
            }
        }
        Ok(reader)
    }

    pub(super) fn open_layer(&self, name: &str) -> Result<LayerReader> {
        let datasets = Vec::from_iter(self.shards.datasets.iter().map(|listed| &listed.dataset));
        LayerReader::open(name, &datasets, &self.batches.options)
    }

    /// `options` have their defaults.
    pub(super) fn of_datasets(datasets: Vec<Dataset>, options: LoadOptions) -> Result<Self> {
        let game = datasets[0].game();
        let mut arrays = options.arrays()?;
        for dataset in &datasets {
            arrays.carry_over(dataset.manifest.arrays.keys(), true);
            dataset.require_history_for(arrays.encoding)?;
        }
        let symmetries = arrays.resolve_symmetries(game)?;
        let encoder = RowEncoder::new(game, arrays)?;
        let shards = Arc::new(ShardList::new(datasets, &options, &encoder)?);
        let batches = BatchEncoder { encoder, options };
        Ok(Self { shards, batches, games: OnceBox::new(), symmetries, layers: Vec::new() })
    }

    /// JSON with the manifests, the rows of each dataset, the encoding with its shapes, and warnings.
    pub fn description(&self) -> String {
        let encoder = &self.batches.encoder;
        let datasets = || self.shards.datasets.iter().map(|listed| &listed.dataset);
        let rows = self.shards.datasets.iter().map(|listed| listed.rows.end - listed.rows.start);
        let warnings = datasets().filter_map(|dataset| self.why_copies_are_redundant(dataset));
        let description = serde_json::json!({
            "manifests": Vec::from_iter(datasets().map(|dataset| &dataset.manifest)),
            "rows": Vec::from_iter(rows),
            "shape": encoder.encoder.spec().input_shape(),
            "feature_size": encoder.encoder.spec().features.map(|features| features.size),
            "policy_size": encoder.encoder.spec().policy_size,
            "encoding": encoder.options.encoding,
            "view": encoder.options.view,
            "splits": Vec::from_iter(datasets().map(Dataset::split)),
            "warnings": Vec::from_iter(warnings),
        });
        description.to_string()
    }

    fn why_copies_are_redundant(&self, dataset: &Dataset) -> Option<String> {
        let game = dataset.game();
        let names = |symmetries: &[u8]| -> Vec<&str> {
            symmetries.iter().map(|&symmetry| game.symmetry_name(symmetry)).collect()
        };
        let view = self.batches.encoder.options.view;
        let distinct_in_view = names(&game.symmetries(Augment::All, view).ok()?);
        let applied = names(&self.symmetries);
        // The first symmetry is the identity.
        let mut copies = dataset.manifest.symmetries.iter().skip(1).map(String::as_str);
        let why = if copies.clone().any(|copy| !distinct_in_view.contains(&copy)) {
            "rotated copies, which are the same rows in the mover's view, so each row comes twice"
        } else if copies.any(|copy| applied.contains(&copy)) {
            "symmetric copies that augment= makes again, so they are redundant"
        } else {
            return None;
        };
        let folder = dataset.folder().display();
        Some(format!("{folder} stores {why}; write the dataset with --augment none"))
    }

    /// Fails if a batch of this many rows does not fit in memory.
    pub fn require_memory(&self, rows: usize) -> Result<(), Error> {
        let column_bytes = self.layers.iter().filter_map(LayerReader::column_bytes).sum();
        self.batches.require_memory(rows, column_bytes)
    }

    /// The batch of these rows. `key` is the seed that picks each row's symmetry.
    /// A shard's checksums are checked before the first of its rows is read.
    pub fn gather(&self, numbers: &[u64], key: u64) -> Result<Vec<NamedArray>, Error> {
        self.require_memory(numbers.len())?;
        self.shards.require_rows(numbers, self.verifies())?;
        let mut drawn = DrawnRows::with_capacity(self.shards.stride(), numbers.len());
        self.shards.read_scattered(numbers, ReadAround::Much, &mut drawn.rows)?;
        drawn.numbers.extend(numbers);
        drawn.symmetry_seeds.extend(numbers.iter().map(|&row| DrawnRows::symmetry_seed(key, row)));
        self.encode(drawn, &MemoryPool::default())
    }

    pub(crate) fn encoder(&self) -> &RowEncoder {
        &self.batches.encoder
    }

    /// The number of rows.
    pub(crate) fn rows(&self) -> u64 {
        self.shards.rows()
    }

    /// Reads rows that follow each other, and makes no arrays of them.
    pub(crate) fn read_rows(&self, numbers: Range<u64>) -> Result<Rows> {
        self.shards.require_rows(&Vec::from_iter(numbers.clone()), self.verifies())?;
        let mut rows = Rows::new(self.shards.stride());
        self.shards.read_neighbours(&RowNumbers::Range(numbers), &mut rows)?;
        Ok(rows)
    }

    /// The number of games in the first dataset, whatever their split.
    pub fn count_games(&self) -> Result<usize, Error> {
        self.with_games(|_, offsets| Ok(offsets.games()))
    }

    /// The lines of these games in the first dataset's `games.jsonl`.
    pub fn game_lines(&self, games: Range<usize>) -> Result<String, Error> {
        self.with_games(|dataset, offsets| offsets.read(dataset, games))
    }

    fn with_games<T>(&self, read: impl FnOnce(&Dataset, &GameOffsets) -> Result<T>) -> Result<T> {
        self.shards.with_dataset(&self.shards.shards[0], |listed| {
            let dataset = &listed.dataset;
            if dataset.teacher_file.is_some() {
                return Err(Error::usage("the rows of a teacher file name no games"));
            }
            read(dataset, self.games.get_or_try_init(|| GameOffsets::of(dataset).map(Box::new))?)
        })
    }

    pub(super) fn verifies(&self) -> bool {
        self.batches.options.verify
    }

    /// Gives each row its symmetry, and makes the arrays of the batch.
    pub(super) fn encode(&self, drawn: DrawnRows, pool: &MemoryPool) -> Result<Vec<NamedArray>> {
        let DrawnRows { rows, numbers, symmetry_seeds } = drawn;
        let mut choices = Vec::new();
        if self.symmetries.len() > 1 {
            choices.extend(
                symmetry_seeds.iter().map(|&seed| (seed % self.symmetries.len() as u32) as u8),
            );
        }
        let rows = self.turned(rows, &choices);
        let mut arrays = self.batches.arrays(rows.view(), &numbers, &self.shards, pool)?;
        for layer in &self.layers {
            arrays.extend(layer.arrays(&numbers, &choices)?);
        }
        Ok(arrays)
    }

    /// `choices` has an index into the reader's symmetries for each row, or is empty.
    pub(super) fn turned(&self, rows: Rows, choices: &[u8]) -> Rows {
        if choices.is_empty() {
            return rows;
        }
        let mut turned = Rows::new(rows.stride());
        self.encoder().game.transform(rows.view(), &self.symmetries, choices, &mut turned);
        turned
    }
}
