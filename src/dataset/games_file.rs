//! Finding the games of a dataset: by their numbers, or by the rows that come from them.

use std::fs::File;
use std::io::{BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use kifuset_core::{Error, IoContext, Result};

use super::files::GAMES;
use super::opened::Dataset;
use super::shard_reader::ShardReader;

/// Where each line of `games.jsonl` starts, and then where the file ends.
pub(crate) struct GameOffsets(Vec<u64>);

impl GameOffsets {
    /// Reads the whole file, and checks its checksum.
    pub fn of(dataset: &Dataset) -> Result<Self> {
        let mut file = dataset.open_games()?;
        let mut offsets = vec![0];
        let mut end = 0;
        loop {
            match file.skip_until(b'\n').cannot("read the games of", dataset.folder())? {
                0 => return Ok(Self(offsets)),
                length => end += length as u64,
            }
            offsets.push(end);
        }
    }

    pub fn games(&self) -> usize {
        self.0.len() - 1
    }

    /// The lines of these games.
    pub fn read(&self, dataset: &Dataset, games: Range<usize>) -> Result<String> {
        let too_few = || Error::usage(format!("the dataset has only {} games", self.games()));
        let start = *self.0.get(games.start).ok_or_else(too_few)?;
        let end = *self.0.get(games.end).ok_or_else(too_few)?;
        let path = dataset.folder().join(GAMES);
        let mut file = File::open(&path).cannot("read", &path)?;
        file.seek(SeekFrom::Start(start)).cannot("read", &path)?;
        let mut lines = String::new();
        file.take(end.saturating_sub(start)).read_to_string(&mut lines).cannot("read", &path)?;
        Ok(lines)
    }
}

impl Dataset {
    /// For each game, whether a position of the chosen shards is from it. With a `limit`, only that
    /// many positions count. The list may end early. `None` if the whole dataset is used.
    pub fn used_games(&self, limit: Option<u64>) -> Result<Option<Vec<bool>>> {
        if limit.is_none() && self.split().is_none() {
            return Ok(None);
        }
        // No checksum has been checked yet, so a row may name a game that cannot exist.
        let path = self.folder().join(GAMES);
        let most_games = path.metadata().cannot("read", &path)?.len();
        let mut positions = limit.unwrap_or(u64::MAX);
        let mut used = Vec::new();
        for entry in self.shards() {
            let shard = ShardReader::open(self, entry, false)?;
            for row in (0..entry.rows as usize).filter(|&row| shard.is_original(row)) {
                let Some(rest) = positions.checked_sub(1) else { return Ok(Some(used)) };
                positions = rest;
                let game = shard.labels(row).game as u64;
                if game < most_games {
                    used.resize(used.len().max(game as usize + 1), false);
                    used[game as usize] = true;
                }
            }
        }
        Ok(self.split().map(|_| used))
    }
}
