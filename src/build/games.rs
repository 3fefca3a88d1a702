//! Numbering the games, giving each its split, and writing the files beside the shards.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use kifuset_core::{IoContext, Result, name_of, push_json_line};
use serde::{Deserialize, Serialize};

use super::chunk::{Chunk, ChunkMeta};
use super::drop_counts::DropCounts;
use super::filter::DropReason;
use super::options::BuildOptions;
use super::split::SplitRatios;
use crate::dataset::{
    ChecksummedWriter, FileCheckpoint, GAMES, RECORDS, REJECTED, WorkDir, damaged_work_file,
};
use crate::exec::Reporter;
use crate::summary::Summary;

/// The work file of [`SeenGame`]s.
const SEEN: &str = "seen";
/// Without `--unique-games`, only this many games are remembered for the warning about duplicates.
/// They take 9 MB.
const WATCHED_GAMES: usize = 450_000;

/// What a resumed job needs in order to place a game again: its hash, the reason for which the
/// filters dropped it, and whether it is from a dataset.
#[derive(Serialize, Deserialize)]
struct SeenGame(u128, Option<DropReason>, bool);

/// What becomes of a game's rows.
#[derive(Clone, Copy)]
struct Placement {
    /// The game's line in `games.jsonl`.
    number: i64,
    split: u8,
    drop_reason: Option<DropReason>,
    /// Whether an equal game came before.
    is_duplicate: bool,
}

/// One value for each file that the index writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct IndexFiles<T> {
    games: T,
    rejected: T,
    records: T,
    seen: T,
}

pub(super) struct GameIndex {
    files: IndexFiles<ChecksummedWriter>,
    pub ratios: Option<SplitRatios>,
    unique_games: bool,
    saves_records: bool,
    hashes: HashSet<u128>,
    /// How many games have been kept.
    kept_games: i64,
    /// The placements of all games of the datasets among the inputs.
    stored_games: Vec<Placement>,
}

impl GameIndex {
    /// Continues from a checkpoint, if there is one.
    pub fn open(
        work: &WorkDir,
        options: &BuildOptions,
        checkpoint: Option<&IndexFiles<FileCheckpoint>>,
    ) -> Result<Self> {
        let open = |name, checkpoint| ChecksummedWriter::reopen(work.file(name), checkpoint);
        let mut index = Self {
            files: IndexFiles {
                games: open(GAMES, checkpoint.map(|files| &files.games))?,
                rejected: open(REJECTED, checkpoint.map(|files| &files.rejected))?,
                records: open(RECORDS, checkpoint.map(|files| &files.records))?,
                seen: open(SEEN, checkpoint.map(|files| &files.seen))?,
            },
            ratios: options.split.clone(),
            unique_games: options.filters.reasons().contains(&DropReason::UniqueGames),
            saves_records: options.generate.sampler.save_records,
            hashes: HashSet::new(),
            kept_games: 0,
            stored_games: Vec::new(),
        };
        let path = work.file(SEEN);
        for line in BufReader::new(File::open(&path).cannot("read", &path)?).lines() {
            let seen = serde_json::from_str(&line.cannot("read", &path)?);
            index.place(&seen.map_err(|_| damaged_work_file(&path))?);
        }
        Ok(index)
    }

    /// Adds a chunk's games. Its rows get their games' numbers and splits, or are dropped with them.
    pub fn assign(&mut self, chunk: &mut Chunk, summary: &mut Summary) -> Result<()> {
        let own_games = self.add_games(&chunk.meta, summary)?;
        let placements = match chunk.meta.dataset_games {
            Some(games) => {
                &self.stored_games[self.stored_games.len().saturating_sub(games as usize)..]
            }
            None => &own_games,
        };
        // The `game` of a row from no game is negative, so it finds no placement.
        let placement_of = |game: i64| placements.get(game as usize);

        if self.unique_games || chunk.meta.dataset_games.is_some() {
            drop_rows_of_games(chunk, summary, |game| placement_of(game)?.drop_reason);
        }
        if let Some(ratios) = &self.ratios {
            let rows = chunk.rows.labels().iter().zip(&chunk.hashes);
            chunk.splits.extend(rows.map(|(labels, &hash)| match placement_of(labels.game) {
                Some(placement) => placement.split,
                None => ratios.split_of(hash),
            }));
        }
        if !placements.is_empty() {
            for labels in chunk.rows.labels_mut() {
                if let Some(placement) = placement_of(labels.game) {
                    labels.game = placement.number;
                }
            }
        }
        Ok(())
    }

    /// Writes and counts the games, and returns their placements.
    fn add_games(&mut self, meta: &ChunkMeta, summary: &mut Summary) -> Result<Vec<Placement>> {
        let mut placements = Vec::with_capacity(meta.games.len());
        for game in &meta.games {
            let seen = SeenGame(game.hash, game.drop_reason, meta.has_stored_games);
            self.files.seen.append(|out| push_json_line(&seen, out))?;
            let placement = self.place(&seen);
            placements.push(placement);
            if let Some(reason) = placement.drop_reason {
                *summary.removed_games.entry(name_of(&reason)).or_default() += 1;
                continue;
            }
            summary.games += 1;
            summary.duplicate_games += u64::from(placement.is_duplicate);
            self.files.games.append(|out| out.extend_from_slice(&game.line))?;
            if let Some(record) = &game.record {
                self.files.records.append(|out| out.extend(record.bytes().chain([b'\n'])))?;
            }
        }
        Ok(placements)
    }

    fn place(&mut self, &SeenGame(hash, mut drop_reason, is_stored): &SeenGame) -> Placement {
        let has_moves = hash != 0;
        let is_duplicate = drop_reason.is_none() && has_moves && self.remember(hash);
        if is_duplicate && self.unique_games {
            drop_reason = Some(DropReason::UniqueGames);
        }
        let split = self.ratios.as_ref().map_or(0, |ratios| ratios.split_of((hash >> 64) as u64));
        let placement = Placement { number: self.kept_games, split, drop_reason, is_duplicate };
        if drop_reason.is_none() {
            self.kept_games += 1;
        }
        if is_stored {
            self.stored_games.push(placement);
        }
        placement
    }

    /// Returns whether the hash was known already.
    fn remember(&mut self, hash: u128) -> bool {
        if self.unique_games || self.hashes.len() < WATCHED_GAMES {
            !self.hashes.insert(hash)
        } else {
            self.hashes.contains(&hash)
        }
    }

    /// Moves the rejects that `reporter` has logged to `rejected.jsonl`.
    pub fn write_rejects(&mut self, reporter: &mut Reporter) -> Result<()> {
        match reporter.take_log()? {
            Some(mut log) => self.files.rejected.append_from(&mut log),
            None => Ok(()),
        }
    }

    pub fn checkpoint(&mut self) -> Result<IndexFiles<FileCheckpoint>> {
        Ok(IndexFiles {
            games: self.files.games.checkpoint()?,
            rejected: self.files.rejected.checkpoint()?,
            records: self.files.records.checkpoint()?,
            seen: self.files.seen.checkpoint()?,
        })
    }

    /// Closes the files. Returns those that become a part of the dataset, by their names.
    pub fn finish(self, work: &WorkDir, fsync: bool) -> Result<BTreeMap<String, FileCheckpoint>> {
        let mut files = BTreeMap::from([
            (GAMES.to_owned(), self.files.games.finish(fsync)?),
            (REJECTED.to_owned(), self.files.rejected.finish(fsync)?),
        ]);
        let records = self.files.records.finish(fsync)?;
        if self.saves_records {
            files.insert(RECORDS.to_owned(), records);
        } else {
            fs::remove_file(work.file(RECORDS)).cannot("remove", &work.file(RECORDS))?;
        }
        Ok(files)
    }
}

/// Drops and counts the rows whose `game` has a drop reason.
fn drop_rows_of_games(
    chunk: &mut Chunk,
    summary: &mut Summary,
    reason_of: impl Fn(i64) -> Option<DropReason>,
) {
    let mut labels = chunk.rows.labels().iter();
    chunk.hashes.retain(|_| labels.next().is_some_and(|labels| reason_of(labels.game).is_none()));
    let mut dropped = DropCounts::default();
    chunk.rows.retain(|_, labels| {
        let Some(reason) = reason_of(labels.game) else { return true };
        // The summary counts positions, and not their symmetric copies.
        if labels.symmetry == 0 {
            dropped.add(reason);
        }
        false
    });
    dropped.add_to(summary);
}
