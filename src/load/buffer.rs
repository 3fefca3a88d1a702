//! The memory of the arrays in a batch.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;

const MAX_IDLE_BUFFERS: usize = 8;

type IdleBuffers = Mutex<Vec<Vec<u64>>>;

/// The plane buffers that nobody holds. Fresh memory would cost a page fault for every row.
#[derive(Clone, Default)]
pub(super) struct BufferPool(Arc<IdleBuffers>);

impl BufferPool {
    /// A buffer whose content is whatever was there before.
    pub fn take(&self, length: usize) -> Buffer {
        let idle = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let words = match idle {
            Some(words) if 8 * words.len() >= length => words,
            _ => vec![0; length.div_ceil(8)],
        };
        Buffer { words, length, pool: Arc::downgrade(&self.0) }
    }
}

/// Bytes that are aligned for any type of array. They go back to their pool when they are dropped.
pub struct Buffer {
    words: Vec<u64>,
    length: usize,
    pool: Weak<IdleBuffers>,
}

impl Buffer {
    /// The bytes stay at their address for as long as the buffer lives.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.length]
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

/// An array in C order.
pub struct NamedArray {
    /// Its key in a batch.
    pub name: String,
    /// NumPy's name for the type of its items.
    pub dtype: String,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The items.
    pub buffer: Buffer,
}

impl NamedArray {
    pub(super) fn from_bytes(name: &str, dtype: &str, shape: Vec<usize>, bytes: &[u8]) -> Self {
        let words = vec![0; bytes.len().div_ceil(8)];
        let mut buffer = Buffer { words, length: bytes.len(), pool: Weak::new() };
        buffer.bytes_mut().copy_from_slice(bytes);
        Self { name: name.into(), dtype: dtype.into(), shape, buffer }
    }

    /// An array with one axis.
    pub(super) fn from_items<T: Pod>(
        name: &str,
        dtype: &str,
        items: impl Iterator<Item = T>,
    ) -> Self {
        let items: Vec<T> = items.collect();
        Self::from_bytes(name, dtype, vec![items.len()], bytemuck::cast_slice(&items))
    }
}
