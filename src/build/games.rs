//! Giving the rows of a chunk their games' numbers and splits, and listing the games that are kept.

use std::fs::File;
use std::io::{BufRead, BufReader};

use kifuset_core::{IoContext, Result, push_json_line};

use super::append::EarlierGames;
use super::chunk::{Chunk, ChunkMeta, GameOrigin};
use super::drop_counts::DropCounts;
use super::options::BuildOptions;
use super::placement::{Placement, Placer, SeenGame};
use super::side_files::{SEEN, SideFiles};
use crate::dataset::{Dataset, SPLITS, SplitRatios, WorkDir, damaged_work_file};
use crate::select::{DropReason, PoorerCopies, Removal, RepeatFinder};
use crate::summary::Summary;

pub(super) struct GameIndex {
    placer: Placer,
    /// Empty unless the job appends.
    earlier: EarlierGames,
}

impl GameIndex {
    /// Places again the games that earlier attempts have seen. The side files must be open, because
    /// that cuts them back to their checkpoint. `memory` is for the hashes of `--unique-games`.
    /// `dataset` is the one that the job appends to.
    pub fn open(
        work: &WorkDir,
        options: &BuildOptions,
        memory: usize,
        dataset: Option<&Dataset>,
        poorer: Option<PoorerCopies>,
    ) -> Result<Self> {
        let unique_games = options.filters.games.keep.is_some();
        let freezes = dataset.is_some() && !options.freeze.is_empty();
        let mut repeats = if unique_games || freezes {
            RepeatFinder::of_all_games(memory, work.path(), unique_games)?
        } else {
            RepeatFinder::of_first_games()
        };
        repeats.poorer = poorer;
        let earlier = dataset.map(|dataset| EarlierGames::read(dataset, &mut repeats));
        let earlier = earlier.transpose()?.unwrap_or_default();
        let mut placer = Placer::new(options.split.clone(), unique_games, repeats);
        placer.kept_games = earlier.count;
        placer.is_frozen = SPLITS.map(|split| freezes && options.freeze.contains(&split));
        let path = work.file(SEEN);
        for line in BufReader::new(File::open(&path).cannot("read", &path)?).lines() {
            let seen = serde_json::from_str(&line.cannot("read", &path)?);
            placer.place(&seen.map_err(|_| damaged_work_file(&path))?)?;
        }
        Ok(Self { placer, earlier })
    }

    pub fn ratios(&self) -> Option<&SplitRatios> {
        self.placer.ratios.as_ref()
    }

    /// Writes the lines of `duplicates.jsonl`.
    pub fn finish(self, files: &mut SideFiles) -> Result<()> {
        self.placer.repeats.write_list(|line| files.duplicates.append_slice(line))
    }

    /// Adds a chunk's games. Its rows get their games' numbers and splits, or are dropped with them.
    pub fn assign(
        &mut self,
        chunk: &mut Chunk,
        files: &mut SideFiles,
        summary: &mut Summary,
    ) -> Result<()> {
        let own_games = self.add_games(&chunk.meta, files, summary)?;
        // The `game` of a row from no game is negative, so it finds no placement.
        match chunk.meta.dataset_games {
            Some(games) => {
                let stored = &self.placer.stored;
                let first = stored.len().saturating_sub(games as usize);
                let placement_of = |game: i64| stored.get(first + usize::try_from(game).ok()?);
                drop_rows_of_games(chunk, summary, |game| placement_of(game)?.drop_reason);
                self.place_rows(chunk, placement_of);
            }
            None => {
                let placement_of = |game: i64| own_games.get(game as usize).copied();
                if self.placer.unique_games || self.earlier.count > 0 {
                    drop_rows_of_games(chunk, summary, |game| placement_of(game)?.drop_reason);
                }
                if !own_games.is_empty() || self.ratios().is_some() {
                    self.place_rows(chunk, placement_of);
                }
            }
        }
        Ok(())
    }

    fn place_rows(&self, chunk: &mut Chunk, placement_of: impl Fn(i64) -> Option<Placement>) {
        if let Some(ratios) = self.ratios() {
            let rows = chunk.rows.labels().iter().zip(&chunk.hashes);
            chunk.splits.extend(rows.map(|(labels, &hash)| match placement_of(labels.game) {
                Some(placement) => placement.split,
                None => self.placer.unless_frozen(ratios.split_of(hash)),
            }));
        }
        for labels in chunk.rows.labels_mut() {
            if let Some(placement) = placement_of(labels.game) {
                labels.game = placement.number;
            }
        }
    }

    /// Writes and counts the games, and returns their placements.
    fn add_games(
        &mut self,
        meta: &ChunkMeta,
        files: &mut SideFiles,
        summary: &mut Summary,
    ) -> Result<Vec<Placement>> {
        let mut placements = Vec::with_capacity(meta.games.len());
        for game in &meta.games {
            let was_added = game.key.is_some_and(|key| self.earlier.contains(key));
            let drop_reason = game.removal.map(|removal| removal.reason);
            let drop_reason = drop_reason.or(was_added.then_some(DropReason::AddedBefore));
            let seen = SeenGame(game.hash, drop_reason, game.origin, game.copy.clone());
            files.seen.append(|out| push_json_line(&seen, out))?;
            let (placement, is_duplicate) = self.placer.place(&seen)?;
            placements.push(placement);
            if game.origin == GameOrigin::UnusedInDataset {
                continue;
            }
            if let Some(reason) = placement.drop_reason {
                game.removal.unwrap_or(Removal::from(reason)).count_in(summary);
                continue;
            }
            summary.games += 1;
            summary.games_without_result += u64::from(!game.has_result);
            summary.duplicate_games += u64::from(is_duplicate);
            files.games.append(|out| out.extend_from_slice(&game.line))?;
            if let Some(record) = &game.record {
                files.records.append(|out| out.extend(record.bytes().chain([b'\n'])))?;
            }
        }
        Ok(placements)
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
