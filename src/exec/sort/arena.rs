//! [`Arena`]: the memory in which entries wait.

use kifuset_core::{Error, ErrorKind, Result, prefetch};
use memmap2::MmapMut;

use crate::exec::map_pages;

/// Bytes that come straight from the system. Unlike those of a `Vec`, they go back to the system
/// when they are dropped, and they can lie in huge pages, which makes random reads much faster.
pub(super) struct Arena {
    map: MmapMut,
    length: usize,
}

impl Arena {
    /// Only the part of the capacity that is used takes memory.
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        let map = map_pages(capacity).map_err(|why| {
            let message = format!("cannot get memory for sorting: {why}; try a smaller --memory");
            Error::new(ErrorKind::Io(why.kind()), message)
        })?;
        Ok(Self { map, length: 0 })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.map[..self.length]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    /// The next `length` bytes. They count only after [`Arena::set_len`].
    #[inline]
    pub fn room(&mut self, length: usize) -> Result<&mut [u8]> {
        if self.map.len() - self.length < length {
            self.grow(length)?;
        }
        Ok(&mut self.map[self.length..][..length])
    }

    #[inline]
    pub fn set_len(&mut self, length: usize) {
        debug_assert!(length <= self.map.len());
        self.length = length;
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<()> {
        let mut larger = Self::with_capacity(2 * (self.length + more))?;
        larger.map[..self.length].copy_from_slice(self.bytes());
        self.map = larger.map;
        Ok(())
    }

    /// Starts to load the entry at `offset` into the cache.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize) {
        for line in [offset, offset + 64] {
            prefetch(self.map.as_ptr().wrapping_add(line));
        }
    }
}
