//! The arrays of a batch, and their memory.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;
use kifuset_core::{Error, ErrorKind, Result};
use memmap2::MmapMut;

use crate::exec::{MIN_BYTES_IN_HUGE_PAGES, map_pages};

const MAX_IDLE: usize = 8;

type Idle = Mutex<Vec<Allocation>>;

enum Allocation {
    /// The words align the bytes for any type of array.
    Small(Vec<u64>),
    /// A large array lies in huge pages, which are faster to fill.
    Large(MmapMut),
}

impl Allocation {
    fn new(length: usize) -> Result<Self> {
        if length < MIN_BYTES_IN_HUGE_PAGES {
            return Ok(Self::Small(vec![0; length.div_ceil(8)]));
        }
        let map = map_pages(length).map_err(|why| {
            Error::new(ErrorKind::Io(why.kind()), format!("cannot get memory for a batch: {why}"))
        })?;
        Ok(Self::Large(map))
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Small(words) => bytemuck::cast_slice_mut(words),
            Self::Large(map) => map,
        }
    }
}

/// The memory of planes that nobody holds any more. Fresh memory would cost a page fault for every row.
#[derive(Clone, Default)]
pub(crate) struct MemoryPool(Arc<Idle>);

impl MemoryPool {
    /// Memory whose content is whatever was there before.
    pub fn take(&self, length: usize) -> Result<ArrayMemory> {
        let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let large_enough = idle.take_if(|allocation| allocation.bytes_mut().len() >= length);
        let allocation = large_enough.map_or_else(|| Allocation::new(length), Ok)?;
        Ok(ArrayMemory { allocation, length, pool: Arc::downgrade(&self.0) })
    }
}

/// Bytes that are aligned for any type of array. They go back to their pool when they are dropped.
pub struct ArrayMemory {
    allocation: Allocation,
    length: usize,
    pool: Weak<Idle>,
}

impl ArrayMemory {
    /// The bytes stay at their address for as long as this value lives.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.allocation.bytes_mut()[..self.length]
    }
}

impl Drop for ArrayMemory {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            let mut idle = pool.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MAX_IDLE {
                idle.push(std::mem::replace(&mut self.allocation, Allocation::Small(Vec::new())));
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
    pub memory: ArrayMemory,
}

impl NamedArray {
    pub(super) fn from_bytes(name: &str, dtype: &str, shape: Vec<usize>, bytes: &[u8]) -> Self {
        let allocation = Allocation::Small(vec![0; bytes.len().div_ceil(8)]);
        let mut memory = ArrayMemory { allocation, length: bytes.len(), pool: Weak::new() };
        memory.bytes_mut().copy_from_slice(bytes);
        Self { name: name.into(), dtype: dtype.into(), shape, memory }
    }

    /// An array with one axis.
    pub(crate) fn from_items<T: Pod>(
        name: &str,
        dtype: &str,
        items: impl Iterator<Item = T>,
    ) -> Self {
        let items: Vec<T> = items.collect();
        Self::from_bytes(name, dtype, vec![items.len()], bytemuck::cast_slice(&items))
    }
}
