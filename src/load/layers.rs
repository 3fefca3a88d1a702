//! [`LayerReader`]: a layer whose arrays a batch has beside its own.

use std::io::Read;

use kifuset_core::{ArrayName, ArraySpec, Error, IoContext, Result, Rows, name_of};
use once_cell::race::OnceBox;

use super::array::{MemoryPool, NamedArray};
use super::options::{LoadExtra, LoadOptions};
use super::reader::SplitReader;
use super::shards::{ListedDataset, ReadAround, Shard};
use crate::dataset::{COLUMN, Column, Dataset, is_label_array};

/// The values of `extra=` that name no layer, for messages.
const OTHER_EXTRAS: &str = "flags, legal, soft, index, source, symmetry, turn, position, move, time, rating, rank, last-move, komi, score, ownership";

pub(super) struct LayerReader {
    name: String,
    /// The same rows as the batch's own reader has, through the layer.
    pub reader: SplitReader,
    /// Only for a column: its type, and its data in each shard.
    column: Option<(ArraySpec, Vec<OnceBox<Column>>)>,
}

impl LayerReader {
    /// `options` have their defaults.
    pub fn open(name: &str, datasets: &[&Dataset], options: &LoadOptions) -> Result<Self> {
        let mut views = Vec::new();
        for dataset in datasets {
            dataset.layer(name).map_err(|why| {
                Error::usage(format!("{why}; the other values of extra are {OTHER_EXTRAS}"))
            })?;
            dataset.require_whole_layer(name)?;
            views.push(dataset.view_of_layer(name)?);
        }
        let column_of = |view: &Dataset| view.manifest.arrays.get(&COLUMN).cloned();
        let spec = column_of(&views[0]);
        if let Some(other) = views.iter().find(|view| column_of(view) != spec) {
            return Err(Error::usage(format!(
                "the layer {name} has another type or shape in {} than in {}",
                other.folder().display(),
                views[0].folder().display()
            )));
        }
        // The flags describe the move, so the layer's move has its own.
        let flags = options.extra.iter().flatten().filter(|&extra| *extra == LoadExtra::Flags);
        let options = LoadOptions { extra: Some(flags.cloned().collect()), ..options.clone() };
        let reader = SplitReader::of_datasets(views, options)?;
        let column =
            spec.map(|spec| (spec, reader.shards.shards.iter().map(|_| OnceBox::new()).collect()));
        Ok(Self { name: name.into(), reader, column })
    }

    /// The bytes of one row of a column.
    pub fn column_bytes(&self) -> Option<usize> {
        self.column.as_ref().map(|(spec, _)| spec.row_bytes())
    }

    /// The layer's arrays for these rows. `choices` picks each row's symmetry, as for the batch.
    pub fn arrays(&self, numbers: &[u64], choices: &[u8]) -> Result<Vec<NamedArray>> {
        if let Some((spec, columns)) = &self.column {
            return Ok(vec![self.gather_column(spec, columns, numbers)?]);
        }
        let list = &self.reader.shards;
        for &number in numbers {
            self.verify(&list.shards[list.locate(number).0])?;
        }
        let mut rows = Rows::new(list.stride());
        list.read_scattered(numbers, ReadAround::Much, &mut rows)?;
        let rows = self.reader.turned(rows, choices);
        let mut arrays = self.reader.batches.all_but_planes(rows.view(), numbers, list);
        arrays.retain(|array| is_of_layer(&array.name));
        for array in &mut arrays {
            array.name = format!("{}.{}", self.name, array.name);
        }
        Ok(arrays)
    }

    /// Checks the layer's own files. The batch's reader checks the positions.
    fn verify(&self, shard: &Shard) -> Result<()> {
        if self.reader.verifies() && !shard.is_verified() {
            self.reader.shards.with_dataset(shard, |ListedDataset { dataset, .. }| {
                dataset
                    .arrays_of_view()
                    .iter()
                    .try_for_each(|array| dataset.verify_array(&shard.entry, array))
            })?;
            shard.set_verified();
        }
        Ok(())
    }

    fn gather_column(
        &self,
        spec: &ArraySpec,
        columns: &[OnceBox<Column>],
        numbers: &[u64],
    ) -> Result<NamedArray> {
        let list = &self.reader.shards;
        let row_bytes = spec.row_bytes();
        let mut array = self.empty_column(spec, numbers.len())?;
        for (&number, out) in
            numbers.iter().zip(array.memory.bytes_mut().chunks_exact_mut(row_bytes))
        {
            let (index, row) = list.locate(number);
            let shard = &list.shards[index];
            let column = columns[index].get_or_try_init(|| {
                self.verify(shard)?;
                list.with_dataset(shard, |listed| {
                    listed.dataset.map_array(&shard.entry, &COLUMN).map(Box::new)
                })
            })?;
            out.copy_from_slice(&column[row as usize * row_bytes..][..row_bytes]);
        }
        Ok(array)
    }

    /// All rows of a column. `None` for a layer of labels. `between_shards` can stop the work.
    pub fn whole_column(
        &self,
        between_shards: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Option<NamedArray>> {
        let Some((spec, _)) = &self.column else { return Ok(None) };
        let list = &self.reader.shards;
        let mut array = self.empty_column(spec, list.rows() as usize)?;
        let mut rest = array.memory.bytes_mut();
        for shard in &list.shards {
            between_shards()?;
            self.verify(shard)?;
            let out = rest
                .split_off_mut(..shard.entry.rows as usize * spec.row_bytes())
                .unwrap_or_default();
            list.with_dataset(shard, |ListedDataset { dataset, .. }| {
                let (mut file, _) = dataset.open_array(&shard.entry, &COLUMN)?;
                file.read_exact(out).cannot("read", &dataset.array_path(&shard.entry, &COLUMN))
            })?;
        }
        Ok(Some(array))
    }

    fn empty_column(&self, spec: &ArraySpec, rows: usize) -> Result<NamedArray> {
        Ok(NamedArray {
            name: self.name.clone(),
            dtype: name_of(&spec.dtype),
            shape: [&[rows], &spec.shape[..]].concat(),
            memory: MemoryPool::default().take(rows.saturating_mul(spec.row_bytes()))?,
        })
    }
}

/// Whether a key of a batch comes from a layer's arrays, and not from the dataset's.
fn is_of_layer(key: &str) -> bool {
    let array = ArrayName::try_from(key.trim_start_matches("has_").to_owned());
    key == "soft_labels" || array.is_ok_and(|array| is_label_array(&array))
}
