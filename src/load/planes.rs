//! The planes of a batch, in the type and the layout that the user asked for, or its features.

use bytemuck::Pod;
use kifuset_core::{
    ArrayName, ArraySpec, Encoder, Expander, Result, RowsView, Storage, StreamingExpander, name_of,
};

use super::array::{ArrayMemory, MemoryPool, NamedArray};
use super::options::{LoadOptions, PlaneType};

const FLOAT16_ONE: u16 = 0x3c00;
const BFLOAT16_ONE: u16 = 0x3f80;
/// A batch of up to this size is likely to be used while it is still in the cache.
const CACHED_BYTES: usize = 4 << 20;
/// Planes are encoded in blocks of this many rows, which stay in the processor's first cache.
const BLOCK_ROWS: usize = 8;

pub(crate) struct PlaneMaker<'a> {
    encoder: &'a dyn Encoder,
    dtype: PlaneType,
    channels_last: bool,
}

impl<'a> PlaneMaker<'a> {
    pub(super) fn new(encoder: &'a dyn Encoder, options: &LoadOptions) -> Self {
        let dtype = options.dtype.unwrap_or(PlaneType::Uint8);
        Self { encoder, dtype, channels_last: options.channels_last }
    }

    /// For planes of `float32`, as a network reads them.
    pub fn of_floats(encoder: &'a dyn Encoder) -> Self {
        Self { encoder, dtype: PlaneType::Float32, channels_last: false }
    }

    pub fn row_bytes(&self) -> usize {
        if let Some(features) = self.encoder.spec().features {
            return features.array().row_bytes();
        }
        let squares = self.encoder.spec().squares();
        match self.dtype {
            PlaneType::Uint8 => squares,
            PlaneType::Float16 | PlaneType::Bfloat16 => 2 * squares,
            PlaneType::Float32 => 4 * squares,
            PlaneType::Bits => self.bit_row_bytes(),
        }
    }

    /// In an encoding of features, these are the features. They have only one type and one layout.
    pub fn planes(&self, rows: RowsView, pool: &MemoryPool) -> Result<NamedArray> {
        if let Some(features) = self.encoder.spec().features {
            let mut memory = pool.take(rows.len() * self.row_bytes())?;
            self.encoder.encode(&ArrayName::FEATURES, Storage::Dense, rows, memory.bytes_mut());
            let ArraySpec { dtype, shape } = features.array();
            let shape = [&[rows.len()], &shape[..]].concat();
            let name = ArrayName::FEATURES.to_string();
            return Ok(NamedArray { name, dtype: name_of(&dtype), shape, memory });
        }
        let [planes, ranks, files] = self.encoder.spec().shape();
        let mut shape = if self.channels_last {
            vec![rows.len(), ranks, files, planes]
        } else {
            vec![rows.len(), planes, ranks, files]
        };
        let mut memory = pool.take(rows.len() * self.row_bytes())?;
        match self.dtype {
            PlaneType::Uint8 => self.write_numbers(rows, 1_u8, &mut memory),
            PlaneType::Float16 => self.write_numbers(rows, FLOAT16_ONE, &mut memory),
            PlaneType::Bfloat16 => self.write_numbers(rows, BFLOAT16_ONE, &mut memory),
            PlaneType::Float32 => self.write_numbers(rows, 1_f32, &mut memory),
            PlaneType::Bits => {
                shape = vec![rows.len(), self.bit_row_bytes()];
                let out_blocks = memory.bytes_mut().chunks_mut(BLOCK_ROWS * self.bit_row_bytes());
                for (block, out) in rows.blocks(BLOCK_ROWS).zip(out_blocks) {
                    self.encode_bits(block, out);
                }
            }
        }
        let dtype = self.dtype.numpy_name().into();
        Ok(NamedArray { name: ArrayName::PLANES.to_string(), dtype, shape, memory })
    }

    fn bit_row_bytes(&self) -> usize {
        self.encoder.spec().squares().div_ceil(8)
    }

    fn encode_bits(&self, rows: RowsView, out: &mut [u8]) {
        if self.encoder.needs_zeros() {
            out.fill(0);
        }
        self.encoder.encode(&ArrayName::PLANES, Storage::Bits, rows, out);
    }

    /// Calls `visit` with the bits of each row.
    fn for_each_row(&self, rows: RowsView, mut visit: impl FnMut(&[u8])) {
        let row_bytes = self.bit_row_bytes();
        let mut bits = vec![0; BLOCK_ROWS * row_bytes];
        for block in rows.blocks(BLOCK_ROWS) {
            let bits = &mut bits[..block.len() * row_bytes];
            self.encode_bits(block, bits);
            bits.chunks_exact(row_bytes).for_each(&mut visit);
        }
    }

    /// Writes one number for each square. `one` is the number 1 in that type.
    fn write_numbers<T: Pod>(&self, rows: RowsView, one: T, memory: &mut ArrayMemory) {
        let spec = self.encoder.spec();
        let [_, ranks, files] = spec.shape();
        let out: &mut [T] = bytemuck::cast_slice_mut(memory.bytes_mut());
        if !self.channels_last
            && size_of_val(out) > CACHED_BYTES
            && let Some(mut stream) = StreamingExpander::new(one, out)
        {
            self.for_each_row(rows, |bits| stream.push(bits, spec.squares()));
            stream.finish();
            return;
        }
        let expander = Expander::new(one);
        let mut out_rows = out.chunks_exact_mut(spec.squares());
        self.for_each_row(rows, |bits| {
            let Some(out) = out_rows.next() else { return };
            if self.channels_last {
                expander.expand_channels_last(bits, ranks * files, out);
            } else {
                expander.expand(bits, out);
            }
        });
    }
}
