//! Turning rows into the arrays of a batch.

use std::io;

use bytemuck::Pod;
use bytesize::ByteSize;
use kifuset_core::{
    ArrayName, Error, ErrorKind, Expander, LabelColumn, Labels, Result, RowsView, Storage, name_of,
};

use super::buffer::{Buffer, BufferPool, NamedArray};
use super::options::{LoadOptions, PlaneType};
use crate::dataset::{ArraySource, RowEncoder, SchemaArray};

/// The target that PyTorch's losses skip.
const IGNORE_INDEX: i64 = -100;
const FLOAT16_ONE: u16 = 0x3c00;
/// A batch of up to this size is likely to be used while it is still in the cache.
const CACHED_BYTES: usize = 4 << 20;
/// Planes are encoded in blocks of this many rows, which stay in the processor's first cache.
const BLOCK_ROWS: usize = 8;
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
        let squares = self.encoder.encoder.spec().squares();
        let planes = match self.options.dtype.unwrap_or(PlaneType::Uint8) {
            PlaneType::Uint8 => squares,
            PlaneType::Float16 => 2 * squares,
            PlaneType::Float32 => 4 * squares,
            PlaneType::Bits => self.bit_row_bytes(),
        };
        let others =
            self.encoder.schema.arrays.iter().filter(|array| array.name != ArrayName::PLANES);
        let other_arrays: usize = others.map(|array| array.spec.row_bytes()).sum();
        // All but the planes is copied once.
        planes + 2 * (other_arrays + self.encoder.stride() + size_of::<Labels>())
    }

    pub fn arrays(&self, rows: RowsView, pool: &BufferPool) -> Vec<NamedArray> {
        let schema = &self.encoder.schema;
        let mut arrays = Vec::new();
        if schema.has(&ArrayName::PLANES) {
            arrays.push(self.planes(rows, pool));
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
        arrays
    }

    /// An array as a shard would store it.
    fn as_stored(&self, array: &SchemaArray, rows: RowsView) -> NamedArray {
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

    pub fn planes(&self, rows: RowsView, pool: &BufferPool) -> NamedArray {
        let [planes, ranks, files] = self.encoder.encoder.spec().shape();
        let mut shape = if self.options.channels_last {
            vec![rows.len(), ranks, files, planes]
        } else {
            vec![rows.len(), planes, ranks, files]
        };
        let (dtype, buffer) = match self.options.dtype.unwrap_or(PlaneType::Uint8) {
            PlaneType::Uint8 => ("uint8", self.expanded_planes(rows, 1_u8, pool)),
            PlaneType::Float16 => ("float16", self.expanded_planes(rows, FLOAT16_ONE, pool)),
            PlaneType::Float32 => ("float32", self.expanded_planes(rows, 1_f32, pool)),
            PlaneType::Bits => {
                shape = vec![rows.len(), self.bit_row_bytes()];
                ("uint8", self.bit_planes(rows, pool))
            }
        };
        NamedArray { name: ArrayName::PLANES.to_string(), dtype: dtype.into(), shape, buffer }
    }

    fn bit_row_bytes(&self) -> usize {
        self.encoder.encoder.spec().squares().div_ceil(8)
    }

    fn encode_bits(&self, rows: RowsView, out: &mut [u8]) {
        for row in out.chunks_mut(self.bit_row_bytes()) {
            row.fill(0);
        }
        self.encoder.encoder.encode(&ArrayName::PLANES, Storage::Bits, rows, out);
    }

    fn bit_planes(&self, rows: RowsView, pool: &BufferPool) -> Buffer {
        let row_bytes = self.bit_row_bytes();
        let mut buffer = pool.take(rows.len() * row_bytes);
        let out_blocks = buffer.bytes_mut().chunks_mut(BLOCK_ROWS * row_bytes);
        for (block, out) in rows.blocks(BLOCK_ROWS).zip(out_blocks) {
            self.encode_bits(block, out);
        }
        buffer
    }

    /// The planes with one number for each square. `one` is the number 1 in that type.
    fn expanded_planes<T: Pod>(&self, rows: RowsView, one: T, pool: &BufferPool) -> Buffer {
        let spec = self.encoder.encoder.spec();
        let [_, ranks, files] = spec.shape();
        let row_bytes = self.bit_row_bytes();
        let length = rows.len() * spec.squares() * size_of::<T>();
        let expander = Expander::new(one);

        let mut buffer = pool.take(length);
        let mut out_rows =
            bytemuck::cast_slice_mut(buffer.bytes_mut()).chunks_exact_mut(spec.squares());
        let mut bits = vec![0; BLOCK_ROWS * row_bytes];
        for block in rows.blocks(BLOCK_ROWS) {
            let bits = &mut bits[..block.len() * row_bytes];
            self.encode_bits(block, bits);
            for (bits, out) in bits.chunks_exact_mut(row_bytes).zip(&mut out_rows) {
                if self.options.channels_last {
                    expander.expand_channels_last(bits, ranks * files, out);
                } else if length > CACHED_BYTES {
                    expander.expand_past_cache(bits, out);
                } else {
                    expander.expand(bits, out);
                }
            }
        }
        buffer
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
