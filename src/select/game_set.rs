//! [`GameSet`]: the hashes of the games so far, which tell whether a game is a duplicate.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use kifuset_core::{IoContext, Result};

/// The most memory that a `HashSet` takes for one hash, which is while it grows.
const BYTES_PER_HASH: usize = 64;
/// Without `--unique-games`, only this many games are remembered for the warning about duplicates.
/// They take 9 MB.
const WATCHED_GAMES: usize = 450_000;

pub(super) struct GameSet {
    in_memory: HashSet<u128>,
    capacity: usize,
    /// The folder for the hashes that do not fit in memory. Without one, they are forgotten.
    folder: Option<PathBuf>,
    on_disk: Option<DiskTable>,
}

impl GameSet {
    /// A set that remembers only the first games.
    pub fn of_first_games() -> Self {
        Self { in_memory: HashSet::new(), capacity: WATCHED_GAMES, folder: None, on_disk: None }
    }

    /// A set that remembers every game, in at most `memory` bytes and a file in `folder`.
    pub fn of_all_games(memory: usize, folder: &Path) -> Self {
        let folder = Some(folder.to_owned());
        Self { capacity: memory / BYTES_PER_HASH, folder, ..Self::of_first_games() }
    }

    /// Returns whether the hash is new. It must not be 0.
    pub fn insert(&mut self, hash: u128) -> Result<bool> {
        if self.in_memory.len() < self.capacity {
            return Ok(self.in_memory.insert(hash));
        }
        if self.in_memory.contains(&hash) {
            return Ok(false);
        }
        let Some(folder) = &self.folder else { return Ok(true) };
        let table = match &mut self.on_disk {
            Some(table) => table,
            none => none.insert(DiskTable::new(folder).cannot("write to", folder)?),
        };
        table.insert(hash, folder).cannot("write to", folder)
    }

    pub fn contains(&mut self, hash: u128) -> Result<bool> {
        if self.in_memory.contains(&hash) {
            return Ok(true);
        }
        let (Some(table), Some(folder)) = (&mut self.on_disk, &self.folder) else {
            return Ok(false);
        };
        let slot = hash.to_ne_bytes();
        let (_, bucket) = table.read_bucket(&slot).cannot("read from", folder)?;
        Ok(bucket.as_chunks().0.contains(&slot))
    }
}

const HASH_BYTES: usize = size_of::<u128>();
const BUCKET_BYTES: usize = 128 * HASH_BYTES;
const EMPTY_SLOT: [u8; HASH_BYTES] = [0; HASH_BYTES];

/// A hash table in a file that has no name. It doubles when a bucket is full.
struct DiskTable {
    file: File,
    /// The table has 2 to the power of this many buckets.
    bits: u32,
    /// A dataset's `games.jsonl` may hold any hashes, so they are mixed before they pick a bucket.
    mixer: RandomState,
}

impl DiskTable {
    fn new(folder: &Path) -> io::Result<Self> {
        let bits = 1;
        let file = tempfile::tempfile_in(folder)?;
        file.set_len((BUCKET_BYTES as u64) << bits)?;
        Ok(Self { file, bits, mixer: RandomState::new() })
    }

    /// The leading bits pick the bucket, so bucket `n` later splits into `2n` and `2n + 1`.
    fn bucket_of(&self, slot: &[u8; HASH_BYTES], bits: u32) -> u64 {
        self.mixer.hash_one(slot) >> (u64::BITS - bits)
    }

    /// The bucket in which a hash belongs, and where in the file it starts.
    fn read_bucket(&mut self, slot: &[u8; HASH_BYTES]) -> io::Result<(u64, [u8; BUCKET_BYTES])> {
        let start = self.bucket_of(slot, self.bits) * BUCKET_BYTES as u64;
        let mut bucket = [0; BUCKET_BYTES];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut bucket)?;
        Ok((start, bucket))
    }

    fn insert(&mut self, hash: u128, folder: &Path) -> io::Result<bool> {
        let slot = hash.to_ne_bytes();
        loop {
            let (start, bucket) = self.read_bucket(&slot)?;
            let slots = bucket.as_chunks().0;
            match slots.iter().position(|other| *other == slot || *other == EMPTY_SLOT) {
                Some(index) if slots[index] == slot => return Ok(false),
                Some(index) => {
                    self.file.seek(SeekFrom::Start(start + (index * HASH_BYTES) as u64))?;
                    self.file.write_all(&slot)?;
                    return Ok(true);
                }
                None => self.double(folder)?,
            }
        }
    }

    fn double(&mut self, folder: &Path) -> io::Result<()> {
        self.file.rewind()?;
        let mut old = BufReader::new(&self.file);
        let mut new = BufWriter::new(tempfile::tempfile_in(folder)?);
        let mut bucket = [0; BUCKET_BYTES];
        for _ in 0..1u64 << self.bits {
            old.read_exact(&mut bucket)?;
            let mut halves = [Vec::new(), Vec::new()];
            for slot in bucket.as_chunks().0.iter().take_while(|slot| **slot != EMPTY_SLOT) {
                halves[self.bucket_of(slot, self.bits + 1) as usize % 2].extend_from_slice(slot);
            }
            for mut half in halves {
                half.resize(BUCKET_BYTES, 0);
                new.write_all(&half)?;
            }
        }
        self.file = new.into_inner()?;
        self.bits += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_that_outgrows_its_memory_answers_like_a_hash_set() {
        let folder = tempfile::tempdir().unwrap();
        let mut set = GameSet::of_all_games(100 * BYTES_PER_HASH, folder.path());
        let mut expected = HashSet::new();
        // The squares repeat, and have no high bits, like the hashes of an edited `games.jsonl`.
        for hash in (0..30_000u128).map(|number| 1 + number * number % 20_011) {
            assert_eq!(set.contains(hash).unwrap(), expected.contains(&hash));
            assert_eq!(set.insert(hash).unwrap(), expected.insert(hash));
        }
        assert_eq!(set.in_memory.len(), 100);
        assert!(set.on_disk.unwrap().bits > 5);
    }
}
