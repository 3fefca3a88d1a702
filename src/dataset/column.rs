//! The data of one array of a shard, for reading at random without holding a file open.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use kifuset_core::{IoContext, Result};
use memmap2::Mmap;

/// A file of up to this size is read into memory instead of being mapped.
const SMALL_BYTES: u64 = 64 << 10;
/// Linux allows a process 65,530 mappings. Past this many, large files are read into memory too.
const MAX_MAPPINGS: usize = 40_000;
static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

/// An array's data, without its header.
pub(crate) enum Column {
    Mapped { file: Mmap, data_start: usize },
    InMemory(Vec<u8>),
}

impl Column {
    /// `file` stands at the start of `data`.
    #[allow(unsafe_code)]
    pub fn new(mut file: File, data: Range<u64>, path: &Path) -> Result<Self> {
        if data.end > SMALL_BYTES && MAPPINGS.load(Ordering::Relaxed) < MAX_MAPPINGS {
            // SAFETY: a finished shard is never written again. `--force` removes its files, which
            // leaves a mapping as it is.
            let file = unsafe { Mmap::map(&file) }.cannot("map", path)?;
            MAPPINGS.fetch_add(1, Ordering::Relaxed);
            return Ok(Self::Mapped { file, data_start: data.start as usize });
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).cannot("read", path)?;
        Ok(Self::InMemory(bytes))
    }

    /// Takes the pages that have been read out of the process's memory. They stay in the system's cache.
    #[allow(unsafe_code)]
    pub fn release_memory(&self) {
        #[cfg(unix)]
        if let Self::Mapped { file, .. } = self {
            // SAFETY: the mapping is read-only and shared, so a page comes back with the same bytes.
            _ = unsafe { file.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// After this call, a page that is missing from the system's cache is read without its neighbours.
    pub fn expect_random_reads(&self) {
        #[cfg(unix)]
        if let Self::Mapped { file, .. } = self {
            _ = file.advise(memmap2::Advice::Random);
        }
    }

    /// The array as items of `N` bytes.
    #[inline]
    pub fn items<const N: usize>(&self) -> &[[u8; N]] {
        self.as_chunks().0
    }
}

impl Deref for Column {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped { file, data_start } => &file[*data_start..],
            Self::InMemory(bytes) => bytes,
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        if matches!(self, Self::Mapped { .. }) {
            MAPPINGS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
