//! Turning rows into the arrays of a batch.

use std::io;

use bytesize::ByteSize;
use kifuset_core::{
    ArrayName, Error, ErrorKind, LabelColumn, Labels, Result, RowsView, Storage, name_of,
};

use super::array::{MemoryPool, NamedArray};
use super::options::{LoadExtra, LoadOptions};
use super::planes::PlaneMaker;
use super::shards::ShardList;
use crate::dataset::{ArraySource, RowEncoder, SchemaArray};

/// The target that PyTorch's losses skip.
const IGNORE_INDEX: i64 = -100;
/// A batch of up to this size is taken to fit in memory.
const SMALL_BATCH_BYTES: usize = 256 << 20;

pub(super) struct BatchEncoder {
    pub encoder: RowEncoder,
    pub options: LoadOptions,
}

impl BatchEncoder {
    /// Asks for all the memory of a batch at once, because a later allocation that fails would
    /// end the process.
    pub fn require_memory(&self, rows: usize) -> Result<()> {
        let bytes = rows.saturating_mul(self.peak_bytes_per_row());
        if bytes <= SMALL_BATCH_BYTES {
            return Ok(());
        }
        let mut probe = Vec::<u8>::new();
        let reserved = probe.try_reserve_exact(bytes);
        std::hint::black_box(&probe);
        reserved.map_err(|_| {
            let size = ByteSize(bytes as u64);
            let why = format!("{rows} rows need {size} of memory; take fewer at once");
            Error::new(ErrorKind::Io(io::ErrorKind::OutOfMemory), why)
        })
    }

    fn peak_bytes_per_row(&self) -> usize {
        let planes = self.plane_maker().row_bytes();
        let others =
            self.encoder.schema.arrays.iter().filter(|array| array.name != ArrayName::PLANES);
        let other_arrays: usize = others.map(|array| array.spec.row_bytes()).sum();
        // All but the planes is copied once.
        planes + 2 * (other_arrays + self.encoder.stride() + size_of::<Labels>())
    }

    pub fn plane_maker(&self) -> PlaneMaker<'_> {
        PlaneMaker::new(&*self.encoder.encoder, &self.options)
    }

    /// `numbers` are the rows' numbers in the list of datasets.
    pub fn arrays(
        &self,
        rows: RowsView,
        numbers: &[u64],
        list: &ShardList,
        pool: &MemoryPool,
    ) -> Result<Vec<NamedArray>> {
        let schema = &self.encoder.schema;
        let mut arrays = Vec::new();
        if schema.has(&ArrayName::PLANES) {
            arrays.push(self.plane_maker().planes(rows, pool)?);
        }
        if self.options.for_training {
            arrays.extend(self.training_labels(rows));
        }
        for array in &schema.arrays {
            let is_left_out = self.options.for_training && is_left_out_of_training(array);
            if array.name != ArrayName::PLANES && !is_left_out {
                arrays.push(self.as_stored(array, rows));
            }
        }
        if schema.has(&ArrayName::SOFT_MOVES) {
            arrays.push(self.soft_labels(rows));
        }
        let mate = LabelColumn::Mate.array();
        if list.datasets.len() > 1 && schema.has(&mate) {
            // The label has no value for "unknown": 0 means that no mate was found.
            let has_mate = |&number| list.datasets[list.dataset_of(number)].arrays.contains(&mate);
            arrays.push(NamedArray::from_items(
                "has_mate",
                "bool",
                numbers.iter().map(has_mate).map(u8::from),
            ));
        }
        for &extra in self.options.extra.iter().flatten() {
            let array = self.extra_array(extra, rows, numbers, list);
            arrays.extend(array.filter(|new| arrays.iter().all(|old| old.name != new.name)));
        }
        Ok(arrays)
    }

    /// `None` for an array that the schema has.
    fn extra_array(
        &self,
        extra: LoadExtra,
        rows: RowsView,
        numbers: &[u64],
        list: &ShardList,
    ) -> Option<NamedArray> {
        let game = self.encoder.game;
        // PyTorch takes only this type as an index.
        let integers = |name, item: &dyn Fn(usize) -> i64| {
            NamedArray::from_items(name, "int64", (0..rows.len()).map(item))
        };
        Some(match extra {
            LoadExtra::Flags | LoadExtra::Legal | LoadExtra::Soft => return None,
            LoadExtra::Index => integers("index", &|row| numbers[row] as i64),
            LoadExtra::Source => integers("source", &|row| list.dataset_of(numbers[row]) as i64),
            LoadExtra::Symmetry => integers("symmetry", &|row| rows.labels()[row].symmetry.into()),
            LoadExtra::Move => integers("move", &|row| rows.labels()[row].move_code.into()),
            LoadExtra::Turn => {
                let turns = rows.positions().map(|position| game.turn(position) as u8);
                NamedArray::from_items("turn", "uint8", turns)
            }
            LoadExtra::Position => {
                let mut arrays = self.encoder.schema.arrays.iter();
                self.as_stored(arrays.find(|array| array.source == ArraySource::Position)?, rows)
            }
        })
    }

    /// An array as a shard would store it.
    pub fn as_stored(&self, array: &SchemaArray, rows: RowsView) -> NamedArray {
        let mut bytes = Vec::new();
        if array.source == ArraySource::SoftOffsets {
            bytes.extend(0_i64.to_ne_bytes());
        }
        self.encoder.encode(array, rows, 0, &mut bytes);
        let shape = [&[bytes.len() / array.spec.row_bytes()], &array.spec.shape[..]].concat();
        NamedArray::from_bytes(&array.name.to_string(), &name_of(&array.spec.dtype), shape, &bytes)
    }

    /// The labels in the form that a loss takes: no NaN, but a mask of the known ones.
    fn training_labels(&self, rows: RowsView) -> [NamedArray; 6] {
        let labels = rows.labels();
        let zero_if_unknown = |name, column: fn(&Labels) -> f32| {
            let numbers = labels.iter().map(column).map(|x| if x.is_nan() { 0.0 } else { x });
            NamedArray::from_items(name, "float32", numbers)
        };
        let is_known = |name, column: fn(&Labels) -> f32| {
            NamedArray::from_items(
                name,
                "bool",
                labels.iter().map(|row| u8::from(!column(row).is_nan())),
            )
        };
        let mut policy = vec![0_i16; rows.len()];
        let policy_bytes = bytemuck::cast_slice_mut(&mut policy);
        self.encoder.encoder.encode(&ArrayName::POLICY, Storage::Bits, rows, policy_bytes);
        let target = |label: i16| if label < 0 { IGNORE_INDEX } else { label.into() };
        [
            NamedArray::from_items("policy", "int64", policy.into_iter().map(target)),
            zero_if_unknown("value", |row| row.value),
            is_known("has_value", |row| row.value),
            zero_if_unknown("eval", |row| row.eval),
            is_known("has_eval", |row| row.eval),
            NamedArray::from_items("ply", "int64", labels.iter().map(|row| i64::from(row.ply))),
        ]
    }

    /// The policy label of each move of the soft policies.
    fn soft_labels(&self, rows: RowsView) -> NamedArray {
        let mut moves = Vec::new();
        let mut labels = Vec::new();
        for row in rows.iter() {
            moves.clear();
            moves.extend(row.soft.iter().map(|soft| soft.code));
            self.encoder.encoder.policy_labels(row.position, &moves, &mut labels);
        }
        NamedArray::from_items("soft_labels", "int64", labels.into_iter().map(i64::from))
    }
}

/// Training gets these arrays in another form, or has no use for them.
fn is_left_out_of_training(array: &SchemaArray) -> bool {
    use LabelColumn::{Eval, Move, Ply, Swappable, Symmetry, Value};
    array.name == ArrayName::POLICY
        || matches!(
            array.source,
            ArraySource::Label(Value | Eval | Ply | Symmetry | Move | Swappable)
                | ArraySource::Position
                | ArraySource::SoftMoves
        )
}
