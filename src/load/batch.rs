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
    /// end the process. `column_bytes` is what the user's columns add to a row.
    pub fn require_memory(&self, rows: usize, column_bytes: usize) -> Result<()> {
        let bytes = rows.saturating_mul(self.peak_bytes_per_row() + column_bytes);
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
        let others = self.encoder.schema.arrays.iter().filter(|array| !array.is_input());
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
        let mut arrays = Vec::new();
        if self.encoder.schema.arrays.iter().any(SchemaArray::is_input) {
            arrays.push(self.plane_maker().planes(rows, pool)?);
        }
        arrays.extend(self.all_but_planes(rows, numbers, list));
        Ok(arrays)
    }

    pub fn all_but_planes(
        &self,
        rows: RowsView,
        numbers: &[u64],
        list: &ShardList,
    ) -> Vec<NamedArray> {
        let schema = &self.encoder.schema;
        let mut arrays = Vec::new();
        if self.options.for_training {
            arrays.extend(self.training_labels(rows));
            arrays.extend(self.optional_labels(rows));
        }
        for array in &schema.arrays {
            let is_left_out = self.options.for_training && is_left_out_of_training(array);
            if !array.is_input() && !is_left_out {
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
        for extra in self.options.extra.iter().flatten() {
            let array = self.extra_array(extra, rows, numbers, list);
            arrays.extend(array.filter(|new| arrays.iter().all(|old| old.name != new.name)));
        }
        arrays
    }

    /// `None` for an array that the schema has, and for a layer.
    fn extra_array(
        &self,
        extra: &LoadExtra,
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
            LoadExtra::Flags | LoadExtra::Legal | LoadExtra::Soft | LoadExtra::Layer(_) => {
                return None;
            }
            LoadExtra::Time | LoadExtra::Rating | LoadExtra::Rank | LoadExtra::LastMove => {
                return None;
            }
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
        let [value, has_value] = with_mask("value", labels.iter().map(|row| row.value));
        let [eval, has_eval] = with_mask("eval", labels.iter().map(|row| row.eval));
        let mut policy = vec![0_i16; rows.len()];
        let policy_bytes = bytemuck::cast_slice_mut(&mut policy);
        self.encoder.encoder.encode(&ArrayName::POLICY, Storage::Bits, rows, policy_bytes);
        let target = |label: i16| if label < 0 { IGNORE_INDEX } else { label.into() };
        [
            NamedArray::from_items("policy", "int64", policy.into_iter().map(target)),
            value,
            has_value,
            eval,
            has_eval,
            NamedArray::from_items("ply", "int64", labels.iter().map(|row| i64::from(row.ply))),
        ]
    }

    /// The same for the optional labels that have NaN, or a type that PyTorch cannot use.
    fn optional_labels(&self, rows: RowsView) -> Vec<NamedArray> {
        let has = |column: LabelColumn| self.encoder.schema.has(&column.array());
        let labels = || rows.labels().iter();
        let mut arrays = Vec::new();
        if has(LabelColumn::Time) {
            arrays.extend(with_mask("time", labels().map(|row| row.time)));
        }
        if has(LabelColumn::Rating) {
            let pairs = with_mask("rating", labels().flat_map(|row| row.rating));
            arrays.extend(pairs.map(|array| NamedArray { shape: vec![rows.len(), 2], ..array }));
        }
        if has(LabelColumn::Komi) {
            arrays.extend(with_mask("komi", labels().map(|row| row.komi)));
        }
        if has(LabelColumn::Score) {
            arrays.extend(with_mask("score", labels().map(|row| row.score)));
        }
        if has(LabelColumn::LastMove) {
            arrays.push(NamedArray::from_items(
                "last_move",
                "int64",
                labels().map(|row| i64::from(row.last_move)),
            ));
        }
        arrays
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

/// The numbers with 0 in place of NaN, and the array `has_NAME`, which tells the known ones.
fn with_mask(name: &str, numbers: impl Iterator<Item = f32> + Clone) -> [NamedArray; 2] {
    let is_known = numbers.clone().map(|number| u8::from(!number.is_nan()));
    let numbers = numbers.map(|number| if number.is_nan() { 0.0 } else { number });
    [
        NamedArray::from_items(name, "float32", numbers),
        NamedArray::from_items(&format!("has_{name}"), "bool", is_known),
    ]
}

/// Training gets these arrays in another form, or has no use for them.
fn is_left_out_of_training(array: &SchemaArray) -> bool {
    use LabelColumn::{
        Eval, Komi, LastMove, Move, Ply, Rating, Score, Swappable, Symmetry, Time, Value,
    };
    array.name == ArrayName::POLICY
        || matches!(
            array.source,
            ArraySource::Label(
                Value
                    | Eval
                    | Ply
                    | Symmetry
                    | Move
                    | Swappable
                    | Time
                    | Rating
                    | LastMove
                    | Komi
                    | Score
            ) | ArraySource::Position
                | ArraySource::SoftMoves
        )
}
