//! Comparing the arrays that can be made from a row's position and move with those that are stored.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use kifuset_core::{IoContext, Result, RowsView};

use super::manifest::ShardEntry;
use super::opened::Dataset;
use super::schema::SchemaArray;

/// Reads the derived arrays of a shard, row after row.
pub(crate) struct DerivedArrays<'a> {
    dataset: &'a Dataset,
    shard: &'a ShardEntry,
    files: Vec<(&'a SchemaArray, BufReader<File>)>,
    stored: Vec<u8>,
    expected: Vec<u8>,
}

impl<'a> DerivedArrays<'a> {
    pub fn open(dataset: &'a Dataset, shard: &'a ShardEntry, first_row: u64) -> Result<Self> {
        let mut files = Vec::new();
        let checked = dataset.arrays_of_view();
        let is_checked =
            |array: &&SchemaArray| array.source.is_derived() && checked.contains(&array.name);
        for array in dataset.encoder.schema.arrays.iter().filter(is_checked) {
            let (mut file, data) = dataset.open_array(shard, &array.name)?;
            let start = data.start + first_row * array.spec.row_bytes() as u64;
            file.seek(SeekFrom::Start(start))
                .cannot("read", &dataset.array_path(shard, &array.name))?;
            files.push((array, BufReader::with_capacity(256 << 10, file)));
        }
        Ok(Self { dataset, shard, files, stored: Vec::new(), expected: Vec::new() })
    }

    /// Reads the next row, and says what is wrong if it is not what `row` gives.
    /// An empty `row` only passes over the stored one.
    pub fn check_next(&mut self, row: RowsView) -> Result<Option<String>> {
        let mut difference = None;
        for (array, file) in &mut self.files {
            self.stored.resize(array.spec.row_bytes(), 0);
            if let Err(error) = file.read_exact(&mut self.stored) {
                return Err(error)
                    .cannot("read", &self.dataset.array_path(self.shard, &array.name));
            }
            if difference.is_none() && !row.is_empty() {
                self.expected.clear();
                self.dataset.encoder.encode(array, row, 0, &mut self.expected);
                if self.expected != self.stored {
                    difference =
                        Some(format!("its {} and its position or move disagree", array.name));
                }
            }
        }
        Ok(difference)
    }
}
