//! Rows as the arrays of a batch.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;

use super::{Options, PlaneType};
use crate::encode::Expander;
use crate::game::{Labels, Rows, name_of};
use crate::pipeline::{Plan, Supported};
use crate::store::Array;

/// What PyTorch's losses skip.
const IGNORE_INDEX: i64 = -100;
const FLOAT16_ONE: u16 = 0x3c00;
/// A smaller batch is likely to be used while it is still in the cache.
const CACHED_BYTES: usize = 4 << 20;
const MAX_IDLE_BUFFERS: usize = 8;

type Idle = Mutex<Vec<Vec<u64>>>;

/// The plane buffers that nobody holds. Fresh memory would cost a page fault every row.
#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Idle>);

/// Aligned bytes with one owner. They go back to their pool only when the owner lets go.
pub struct Buffer {
    words: Vec<u64>,
    pool: Weak<Idle>,
}

impl Pool {
    /// The content is whatever was there.
    fn take(&self, bytes: usize) -> Buffer {
        let idle = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let words = idle
            .filter(|words| 8 * words.len() >= bytes)
            .unwrap_or_else(|| vec![0; bytes.div_ceil(8)]);
        Buffer { words, pool: Arc::downgrade(&self.0) }
    }
}

impl Buffer {
    /// The bytes stay at this address, and may be written, for as long as the buffer lives.
    pub fn address(&mut self) -> usize {
        self.words.as_mut_ptr().expose_provenance()
    }

    fn items<T: Pod>(&mut self, count: usize) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..count]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            let mut idle = pool.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MAX_IDLE_BUFFERS {
                idle.push(std::mem::take(&mut self.words));
            }
        }
    }
}

/// A C-order array.
pub struct NamedArray {
    /// Its key in a batch.
    pub name: String,
    /// NumPy's name for the type.
    pub dtype: String,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The items.
    pub buffer: Buffer,
}

impl NamedArray {
    fn new(name: &str, dtype: &str, shape: Vec<usize>, bytes: &[u8]) -> Self {
        let mut buffer = Buffer { words: vec![0; bytes.len().div_ceil(8)], pool: Weak::new() };
        buffer.items(bytes.len()).copy_from_slice(bytes);
        Self { name: name.into(), dtype: dtype.into(), shape, buffer }
    }

    fn of<T: Pod>(name: &str, dtype: &str, items: impl Iterator<Item = T>) -> Self {
        let items: Vec<T> = items.collect();
        Self::new(name, dtype, vec![items.len()], bytemuck::cast_slice(&items))
    }
}

pub(super) fn arrays<G: Supported>(
    plan: &Plan<G>,
    rows: &Rows<G>,
    options: &Options,
    pool: &Pool,
) -> Vec<NamedArray> {
    let mut arrays =
        vec![planes(plan, rows.samples.iter().map(|row| &row.position), options, pool)];
    if options.for_training {
        arrays.extend(training_labels(plan, rows));
    }
    let is_wanted = |array: Array| match array {
        Array::Planes => false,
        Array::Game
        | Array::Turn
        | Array::Flags
        | Array::Legal
        | Array::Mate
        | Array::Count
        | Array::SoftOffsets
        | Array::SoftWeights => true,
        _ => !options.for_training,
    };
    for (&array, spec) in plan.layout.arrays.iter().filter(|(array, _)| is_wanted(**array)) {
        // The offsets start with a zero.
        let mut bytes = vec![0; if array == Array::SoftOffsets { 8 } else { 0 }];
        plan.encode(array, rows.block(), &mut bytes);
        let shape = [&[bytes.len() / spec.row_bytes()], &spec.shape[..]].concat();
        arrays.push(NamedArray::new(&name_of(&array), &name_of(&spec.dtype), shape, &bytes));
    }
    if plan.layout.arrays.contains_key(&Array::SoftMoves) {
        let labels = rows.iter().flat_map(|(row, soft)| {
            soft.iter().map(|mv| i64::from(plan.encoder.label(&row.position, mv.code)))
        });
        arrays.push(NamedArray::of("soft_labels", "int64", labels));
    }
    arrays
}

fn training_labels<G: Supported>(plan: &Plan<G>, rows: &Rows<G>) -> [NamedArray; 6] {
    let labels = || rows.samples.iter().map(|row| &row.labels);
    let finite = |name, of: fn(&Labels) -> f32| {
        NamedArray::of(name, "float32", labels().map(of).map(|x| if x.is_nan() { 0.0 } else { x }))
    };
    let known = |name, of: fn(&Labels) -> f32| {
        NamedArray::of(name, "bool", labels().map(of).map(|x| u8::from(!x.is_nan())))
    };
    let policy =
        rows.samples.iter().map(|row| plan.encoder.label(&row.position, row.labels.move_code));
    [
        NamedArray::of(
            "policy",
            "int64",
            policy.map(|label| if label < 0 { IGNORE_INDEX } else { label.into() }),
        ),
        finite("value", |labels| labels.value),
        known("has_value", |labels| labels.value),
        finite("eval", |labels| labels.eval),
        known("has_eval", |labels| labels.eval),
        NamedArray::of("ply", "int64", labels().map(|labels| i64::from(labels.ply))),
    ]
}

pub(super) fn planes<'a, G: Supported>(
    plan: &Plan<G>,
    positions: impl ExactSizeIterator<Item = &'a G::Packed>,
    options: &Options,
    pool: &Pool,
) -> NamedArray {
    let ([planes, ranks, files], rows) = (plan.layout.planes, positions.len());
    let row_bytes = (planes * ranks * files).div_ceil(8);
    let shape = if options.channels_last {
        vec![rows, ranks, files, planes]
    } else {
        vec![rows, planes, ranks, files]
    };
    let (dtype, shape, buffer) = match options.dtype {
        PlaneType::Uint8 => ("uint8", shape, expand(plan, positions, 1_u8, options, pool)),
        PlaneType::Float16 => {
            ("float16", shape, expand(plan, positions, FLOAT16_ONE, options, pool))
        }
        PlaneType::Float32 => ("float32", shape, expand(plan, positions, 1_f32, options, pool)),
        PlaneType::Bits => {
            let mut buffer = pool.take(rows * row_bytes);
            for (position, row) in
                positions.zip(buffer.items::<u8>(rows * row_bytes).chunks_exact_mut(row_bytes))
            {
                row.fill(0);
                plan.encoder.paint_bits(position, row);
            }
            ("uint8", vec![rows, row_bytes], buffer)
        }
    };
    NamedArray { name: "planes".into(), dtype: dtype.into(), shape, buffer }
}

fn expand<'a, G: Supported, T: Pod>(
    plan: &Plan<G>,
    positions: impl ExactSizeIterator<Item = &'a G::Packed>,
    one: T,
    options: &Options,
    pool: &Pool,
) -> Buffer {
    let (length, expander) = (plan.layout.planes.iter().product::<usize>(), Expander::new(one));
    let (items, mut bits) = (positions.len() * length, vec![0; length.div_ceil(8)]);
    let mut buffer = pool.take(items * size_of::<T>());
    for (position, row) in positions.zip(buffer.items::<T>(items).chunks_exact_mut(length)) {
        bits.fill(0);
        plan.encoder.paint_bits(position, &mut bits);
        match options.channels_last {
            true => expander.expand_channels_last(&bits, G::BOARD[0] * G::BOARD[1], row),
            false if items * size_of::<T>() > CACHED_BYTES => {
                expander.expand_past_cache(&mut bits, row)
            }
            false => expander.expand(&bits, row),
        }
    }
    buffer
}
