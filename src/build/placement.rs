//! Deciding what becomes of each game: whether it is kept, and with which number and split.

use kifuset_core::Result;
use serde::{Deserialize, Serialize};

use super::chunk::GameOrigin;
use crate::dataset::{SPLITS, SplitRatios};
use crate::select::{DropReason, GameCopy, RepeatFinder};

/// All that decides a game's placement: its hash, the reason for which the filters dropped it, where
/// it is from, and which copy it is. A resumed job places its games again from these.
#[derive(Serialize, Deserialize)]
pub(super) struct SeenGame(pub u128, pub Option<DropReason>, pub GameOrigin, pub Option<GameCopy>);

/// What becomes of a game's rows.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// The game's line in `games.jsonl`.
    pub number: i64,
    pub split: u8,
    pub drop_reason: Option<DropReason>,
}

pub(super) struct Placer {
    pub ratios: Option<SplitRatios>,
    pub unique_games: bool,
    /// For each split, whether its games go to `train` instead.
    pub is_frozen: [bool; SPLITS.len()],
    pub repeats: RepeatFinder,
    /// The number of the next game that is kept.
    pub kept_games: i64,
    /// The games of the datasets among the inputs. Their rows come later.
    pub stored: StoredPlacements,
}

impl Placer {
    pub fn new(ratios: Option<SplitRatios>, unique_games: bool, repeats: RepeatFinder) -> Self {
        let stored = StoredPlacements::default();
        Self { ratios, unique_games, is_frozen: [false; _], repeats, kept_games: 0, stored }
    }

    /// The split of a game or a position whose hash chooses `split`.
    #[inline]
    pub fn unless_frozen(&self, split: u8) -> u8 {
        if self.is_frozen[usize::from(split)] { 0 } else { split }
    }

    /// Also returns whether the game repeats another.
    pub fn place(&mut self, game: &SeenGame) -> Result<(Placement, bool)> {
        let &SeenGame(hash, mut drop_reason, origin, ref copy) = game;
        let is_used = origin != GameOrigin::UnusedInDataset;
        let is_duplicate =
            is_used && drop_reason.is_none() && self.repeats.is_repeat(hash, copy.as_ref())?;
        if is_duplicate && self.unique_games {
            drop_reason = Some(DropReason::UniqueGames);
        }
        let split = self.ratios.as_ref().map_or(0, |ratios| ratios.split_of((hash >> 64) as u64));
        // The game that this one repeats may be in the frozen split, so it must not go to `train`.
        if is_duplicate && self.unless_frozen(split) != split {
            drop_reason.get_or_insert(DropReason::Freeze);
        }
        let placement =
            Placement { number: self.kept_games, split: self.unless_frozen(split), drop_reason };
        if is_used && drop_reason.is_none() {
            self.kept_games += 1;
        }
        if origin != GameOrigin::Chunk {
            self.stored.push(placement);
        }
        Ok((placement, is_duplicate))
    }
}

/// A list of placements that takes three bytes for each, because a dataset may have 100 million games.
#[derive(Default)]
pub(super) struct StoredPlacements {
    games: Vec<SmallPlacement>,
    /// The index and the number of the first game of each block.
    blocks: Vec<(usize, i64)>,
}

#[derive(Clone, Copy)]
struct SmallPlacement {
    number_in_block: u8,
    split: u8,
    drop_reason: Option<DropReason>,
}

impl StoredPlacements {
    pub fn len(&self) -> usize {
        self.games.len()
    }

    fn push(&mut self, Placement { number, split, drop_reason }: Placement) {
        let in_block = self.blocks.last().and_then(|(_, first)| u8::try_from(number - first).ok());
        if in_block.is_none() {
            self.blocks.push((self.games.len(), number));
        }
        let number_in_block = in_block.unwrap_or(0);
        self.games.push(SmallPlacement { number_in_block, split, drop_reason });
    }

    pub fn get(&self, index: usize) -> Option<Placement> {
        let SmallPlacement { number_in_block, split, drop_reason } = *self.games.get(index)?;
        let block = self.blocks.partition_point(|&(first, _)| first <= index) - 1;
        let number = self.blocks[block].1 + i64::from(number_in_block);
        Some(Placement { number, split, drop_reason })
    }
}
