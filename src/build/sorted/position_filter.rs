//! [`PositionFilter`]: tells quickly that a position is not among those of the job.

use kifuset_core::{Augment, Game, Labels, Result, Rows, View, prefetch};
use twox_hash::XxHash3_64;

use crate::dataset::{WorkDir, damaged_work_file};
use crate::exec::sort::{RANGES, Run, SortedReader};

/// With this many bits for each position, about one hash in 200 passes by chance.
const BITS_PER_HASH: u64 = 16;

/// Positions are added in blocks of this many, so that their cache misses overlap.
const BLOCK_ROWS: usize = 128;

/// A Bloom filter in which each hash sets four bits of one word.
///
/// It has every symmetric copy of the job's positions. So each of the many other rows needs only a
/// hash of its bytes, which is much cheaper than its symmetric hash.
pub(super) struct PositionFilter(Vec<u64>);

impl PositionFilter {
    /// The name of the saved filter in the work folder.
    const FILE: &str = "stage-filter";

    /// Saves a filter of the `positions` in `runs`. It takes at most half of `memory`.
    pub fn save(
        game: &dyn Game,
        work: &WorkDir,
        runs: &[Run],
        positions: u64,
        memory: usize,
    ) -> Result<()> {
        let symmetries = game.symmetries(Augment::All, View::Absolute)?;
        let bits = positions.saturating_mul(symmetries.len() as u64 * BITS_PER_HASH);
        let mut filter = Self(vec![0; (bits / 64).clamp(1, memory as u64 / 16) as usize]);
        let length = game.spec().position_bytes;
        let mut block = Rows::new(length);
        let mut reader = SortedReader::new(work, runs, 0..RANGES, memory / 2)?;
        while let Some(entry) = reader.next()? {
            // A payload starts with its position.
            let position =
                entry.payload.get(..length).ok_or_else(|| damaged_work_file(work.path()))?;
            block.push(position, Labels::UNKNOWN, &[]);
            if block.len() == BLOCK_ROWS {
                filter.add_copies(game, &symmetries, &block);
                block.clear();
            }
        }
        filter.add_copies(game, &symmetries, &block);
        work.save_bytes(Self::FILE, bytemuck::cast_slice(&filter.0), false)
    }

    fn add_copies(&mut self, game: &dyn Game, symmetries: &[u8], rows: &Rows) {
        let mut copies = Rows::new(rows.stride());
        game.augment(rows.view(), symmetries, &mut copies);
        let hashes = Vec::from_iter(copies.view().positions().map(|position| self.hash(position)));
        for hash in hashes {
            let word = self.word_of(hash);
            self.0[word] |= bits_of(hash);
        }
    }

    /// A filter that was not saved, or has been lost, lets every hash pass.
    pub fn load(work: &WorkDir) -> Result<Self> {
        let bytes = work.load_bytes(Self::FILE)?;
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
        Ok(Self(if words.is_empty() { vec![u64::MAX] } else { words }))
    }

    #[inline]
    fn word_of(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.0.len() as u128) >> 64) as usize
    }

    /// The hash of a position. This also starts to load its word into the cache.
    #[inline]
    pub fn hash(&self, position: &[u8]) -> u64 {
        let hash = XxHash3_64::oneshot(position);
        prefetch(self.0.as_ptr().wrapping_add(self.word_of(hash)));
        hash
    }

    /// False only if no copy of a position of the job has this hash.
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
