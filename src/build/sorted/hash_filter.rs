//! [`HashFilter`]: tells quickly that a position is not among those of the job.

use kifuset_core::{Result, prefetch};

use crate::dataset::WorkDir;
use crate::exec::sort::{RANGES, Run, SortedReader};

/// With this many bits for each position, about one hash in 200 passes by chance.
const BITS_PER_HASH: u64 = 16;

/// A Bloom filter in which each hash sets four bits of one word.
pub(super) struct HashFilter(Vec<u64>);

impl HashFilter {
    /// The name of the saved filter in the work folder.
    const FILE: &str = "stage-filter";

    /// Saves a filter of the keys in `runs`. It takes at most half of `memory`.
    pub fn save(work: &WorkDir, runs: &[Run], positions: u64, memory: usize) -> Result<()> {
        let words = (positions.saturating_mul(BITS_PER_HASH) / 64).clamp(1, memory as u64 / 16);
        let mut filter = Self(vec![0; words as usize]);
        let mut reader = SortedReader::new(work, runs, 0..RANGES, memory / 2)?;
        while let Some(entry) = reader.next()? {
            let word = filter.word_of(entry.key);
            filter.0[word] |= bits_of(entry.key);
        }
        work.save_bytes(Self::FILE, bytemuck::cast_slice(&filter.0), false)
    }

    /// A filter that has been lost lets every hash pass.
    pub fn load(work: &WorkDir) -> Result<Self> {
        let bytes = work.load_bytes(Self::FILE)?;
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
        Ok(Self(if words.is_empty() { vec![u64::MAX] } else { words }))
    }

    #[inline]
    fn word_of(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.0.len() as u128) >> 64) as usize
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.0.as_ptr().wrapping_add(self.word_of(hash)));
    }

    /// False only if no position of the job has this hash.
    #[inline]
    pub fn may_contain(&self, hash: u64) -> bool {
        self.0[self.word_of(hash)] & bits_of(hash) == bits_of(hash)
    }
}

/// The high bits of a hash pick its word, so the low ones pick the bits.
#[inline]
fn bits_of(hash: u64) -> u64 {
    [0, 6, 12, 18].into_iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63))
}
