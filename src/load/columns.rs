//! The labels of a split without its planes: one array of all rows, or some rows as a table.

use std::fmt::Display;
use std::io::{Read, Write};
use std::ops::Range;

use kifuset_core::{Error, IoContext, LabelColumn, Result, UNKNOWN_PLY, name_of};

use super::array::{MemoryPool, NamedArray};
use super::reader::SplitReader;
use super::shards::{ListedDataset, Shard};
use crate::dataset::{ArraySource, SchemaArray};

/// A column that is made anew is made for this many rows at a time.
const BLOCK_ROWS: u64 = 16 << 10;

impl SplitReader {
    /// One array over all shards. `between_shards` can stop the work.
    pub fn column(
        &self,
        name: &str,
        between_shards: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<NamedArray, Error> {
        let (layer, array) = name.split_once('.').unwrap_or((name, ""));
        if self.shards.datasets[0].dataset.manifest.layers.contains_key(layer) {
            let layer = self.open_layer(layer)?;
            return match layer.whole_column(between_shards)? {
                Some(column) if array.is_empty() => Ok(column),
                None if !array.is_empty() => layer.reader.own_column(array, between_shards),
                _ => Err(Error::usage(format!(
                    "there is no column {name:?}; a column is NAME, and a layer's label is like NAME.value"
                ))),
            };
        }
        self.own_column(name, between_shards)
    }

    fn own_column(
        &self,
        name: &str,
        between_shards: &mut dyn FnMut() -> Result<()>,
    ) -> Result<NamedArray> {
        let array = self.find_column(name)?;
        let row_bytes = array.spec.row_bytes();
        let rows = self.rows() as usize;
        let mut memory = MemoryPool::default().take(rows.saturating_mul(row_bytes))?;
        let mut first = 0;
        for shard in &self.shards.shards {
            between_shards()?;
            let numbers = first..first + shard.entry.rows;
            let bytes = numbers.start as usize * row_bytes..numbers.end as usize * row_bytes;
            let out = &mut memory.bytes_mut()[bytes];
            first = numbers.end;
            if self.is_stored(array, &self.shards.datasets[shard.dataset]) {
                self.read_stored(array, shard, out)?;
            } else {
                self.encode_again(array, numbers, out)?;
            }
        }
        let shape = [&[rows], &array.spec.shape[..]].concat();
        Ok(NamedArray { name: name.into(), dtype: name_of(&array.spec.dtype), shape, memory })
    }

    fn find_column(&self, name: &str) -> Result<&SchemaArray> {
        let is_column = |array: &&SchemaArray| {
            use ArraySource::{SoftMoves, SoftOffsets, SoftWeights};
            !array.is_input() && !matches!(array.source, SoftOffsets | SoftMoves | SoftWeights)
        };
        let columns = || self.encoder().schema.arrays.iter().filter(is_column);
        columns().find(|array| array.name.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = columns().map(|array| array.name.to_string()).collect();
            Error::usage(format!("there is no column {name:?}, only {}", names.join(", ")))
        })
    }

    /// Whether the dataset's files hold the array as this reader gives it.
    fn is_stored(&self, array: &SchemaArray, listed: &ListedDataset) -> bool {
        let manifest = &listed.dataset.manifest;
        let options = &self.encoder().options;
        let is_same_encoding =
            manifest.encoding == options.encoding && manifest.view == options.view;
        let follows_encoding = matches!(
            array.source,
            ArraySource::Encoder | ArraySource::Legal | ArraySource::Ownership
        );
        listed.dataset.teacher_file.is_none()
            && manifest.arrays.contains_key(&array.name)
            && (is_same_encoding || !follows_encoding)
    }

    fn read_stored(&self, array: &SchemaArray, shard: &Shard, out: &mut [u8]) -> Result<()> {
        self.shards.with_dataset(shard, |ListedDataset { dataset, .. }| {
            if self.verifies() && !shard.is_verified() {
                dataset.verify_array(&shard.entry, &array.name)?;
            }
            let (mut file, _) = dataset.open_array(&shard.entry, &array.name)?;
            file.read_exact(out).cannot("read", &dataset.array_path(&shard.entry, &array.name))
        })
    }

    fn encode_again(&self, array: &SchemaArray, numbers: Range<u64>, out: &mut [u8]) -> Result<()> {
        let blocks = out.chunks_mut(BLOCK_ROWS as usize * array.spec.row_bytes());
        let mut bytes = Vec::new();
        for (first, out) in numbers.clone().step_by(BLOCK_ROWS as usize).zip(blocks) {
            let rows = self.read_rows(first..numbers.end.min(first + BLOCK_ROWS))?;
            bytes.clear();
            self.encoder().encode(array, rows.view(), 0, &mut bytes);
            out.copy_from_slice(&bytes);
        }
        Ok(())
    }

    /// These rows as the columns of a table. Positions and moves are text, laid out as in Arrow:
    /// the array `NAME` has the bytes, and `NAME_offsets` says where each text starts.
    pub fn table(&self, numbers: Range<u64>) -> Result<Vec<NamedArray>, Error> {
        let rows = self.read_rows(numbers.clone())?;
        let rows = rows.view();
        let encoder = self.encoder();
        let referee = encoder.game.referee();
        let ply_of = |ply: u16| if ply == UNKNOWN_PLY { 0 } else { ply.into() };
        let sfens =
            rows.iter().map(|row| referee.position_name(row.position, ply_of(row.labels.ply)));
        let moves = rows.labels().iter().map(|labels| referee.move_name(labels.move_code));
        let mut columns = Vec::new();
        columns.extend(text_column("sfen", sfens));
        columns.extend(text_column("move", moves));
        for array in &encoder.schema.arrays {
            match array.source {
                ArraySource::SoftMoves => {
                    let names = rows.soft().iter().map(|soft| referee.move_name(soft.code));
                    columns.extend(text_column("soft_moves", names));
                }
                ArraySource::Label(LabelColumn::Move) => {}
                ArraySource::Label(LabelColumn::LastMove) => {
                    let names =
                        rows.labels().iter().map(|labels| referee.move_name(labels.last_move));
                    columns.extend(text_column("last_move", names));
                }
                source
                    if array.spec.shape.is_empty()
                        || matches!(source, ArraySource::Label(_) | ArraySource::Ownership) =>
                {
                    columns.push(self.batches.as_stored(array, rows))
                }
                _ => {}
            }
        }
        let numbers = Vec::from_iter(numbers);
        for layer in &self.layers {
            for mut array in layer.arrays(&numbers, &[])? {
                if array.name.ends_with(".move") {
                    let codes: &[u16] = bytemuck::cast_slice(array.memory.bytes_mut());
                    columns.extend(text_column(
                        &array.name,
                        codes.iter().map(|&code| referee.move_name(code)),
                    ));
                } else if !array.name.contains(".soft_") {
                    columns.push(array);
                }
            }
        }
        Ok(columns)
    }
}

fn text_column(name: &str, texts: impl Iterator<Item = impl Display>) -> [NamedArray; 2] {
    let mut bytes = Vec::new();
    let mut offsets = vec![0];
    for text in texts {
        // Writing to memory cannot fail.
        _ = write!(bytes, "{text}");
        offsets.push(bytes.len() as i32);
    }
    [
        NamedArray::from_bytes(name, "uint8", vec![bytes.len()], &bytes),
        NamedArray::from_items(&format!("{name}_offsets"), "int32", offsets.into_iter()),
    ]
}
