//! [`GameSorter`]: bringing the copies of each game together, in bounded memory.

use std::path::{Path, PathBuf};

use kifuset_core::{IoContext, Result, xxh3_of_two_words};
use tempfile::TempDir;

use crate::dataset::{PARTIAL_PREFIX, WorkDir};
use crate::exec::sort::{
    Entry, GroupVisitor, RANGES, Run, RunBuffer, SortedReader, group_equal_positions, run_bytes,
};

const HASH_BYTES: usize = size_of::<u128>();
/// An entry is small, so more memory than this would gain little.
const MAX_MEMORY: usize = 16 << 20;

pub(super) struct GameSorter {
    buffer: RunBuffer,
    memory: usize,
    runs: Vec<Run>,
    /// The runs lie in a folder of their own below this one, which is made for the first run.
    parent: PathBuf,
    folder: Option<TempDir>,
}

impl GameSorter {
    pub fn new(memory: usize, parent: &Path) -> Result<Self> {
        let memory = memory.min(MAX_MEMORY);
        let buffer = RunBuffer::new(memory)?;
        Ok(Self { buffer, memory, runs: Vec::new(), parent: parent.into(), folder: None })
    }

    /// Adds a copy of the game with this hash. The copy with the lowest `order` will be the first.
    pub fn push(&mut self, hash: u128, order: u64, data: &[u8]) -> Result<()> {
        // A dataset's `games.jsonl` may hold any hashes, so they are mixed to fill all ranges.
        let key = xxh3_of_two_words([(hash >> 64) as u64, hash as u64]);
        self.buffer.push(key, order, &[&hash.to_le_bytes(), data].concat())?;
        if self.buffer.bytes() >= run_bytes(self.memory, self.runs.len()) {
            let folder = match &self.folder {
                Some(folder) => folder,
                None => self.folder.insert(
                    TempDir::with_prefix_in(PARTIAL_PREFIX, &self.parent)
                        .cannot("write to", &self.parent)?,
                ),
            };
            self.runs.push(self.buffer.write_run(&WorkDir::at(folder.path().into()))?);
        }
        Ok(())
    }

    /// Visits each copy but the first of its game. `visit` gets the hash, the data of the first copy,
    /// and the data of this one.
    pub fn for_each_later_copy(
        mut self,
        visit: impl FnMut(u128, &[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.runs.push(self.buffer.into_run()?);
        let work = WorkDir::at(self.folder.as_ref().map_or(&*self.parent, TempDir::path).into());
        let reader = SortedReader::new(&work, &self.runs, 0..RANGES, self.memory)?;
        group_equal_positions(reader, &mut LaterCopies(visit))
    }
}

struct LaterCopies<F>(F);

impl<F: FnMut(u128, &[u8], &[u8]) -> Result<()>> GroupVisitor for LaterCopies<F> {
    /// The data of the first copy.
    type Group = Vec<u8>;

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        (from.get(..HASH_BYTES) == to.get(..HASH_BYTES)).then_some(0)
    }

    fn start(&mut self, first: Entry) -> Result<Vec<u8>> {
        Ok(first.payload.get(HASH_BYTES..).unwrap_or_default().to_vec())
    }

    fn add(&mut self, first: &mut Vec<u8>, entry: Entry, _: u8) -> Result<()> {
        let Some((hash, data)) = entry.payload.split_first_chunk() else { return Ok(()) };
        (self.0)(u128::from_le_bytes(*hash), first, data)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn copies_meet_although_they_do_not_fit_in_memory() {
        let folder = tempfile::tempdir().unwrap();
        let mut sorter = GameSorter::new(16 << 10, folder.path()).unwrap();
        let mut first_of = HashMap::new();
        let mut expected = Vec::new();
        for number in 0..5_000_u64 {
            let hash = u128::from(number * number % 1_009);
            sorter.push(hash, number, &number.to_le_bytes()).unwrap();
            let first = *first_of.entry(hash).or_insert(number);
            if first != number {
                expected.push((hash, first.to_le_bytes().to_vec(), number.to_le_bytes().to_vec()));
            }
        }
        assert!(sorter.runs.len() > 3);
        let mut found = Vec::new();
        let keep = |hash, first: &[u8], later: &[u8]| {
            found.push((hash, first.to_vec(), later.to_vec()));
            Ok(())
        };
        sorter.for_each_later_copy(keep).unwrap();
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
