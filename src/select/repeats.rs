//! [`RepeatFinder`]: telling which games repeat another, and listing them for `duplicates.jsonl`.

use std::path::Path;

use kifuset_core::{Error, Result, push_json_line};
use serde::{Deserialize, Serialize};

use super::game_set::GameSet;
use super::richest::PoorerCopies;
use super::sorter::GameSorter;

/// This bit of a copy's order puts the removed copies after the one that is kept.
const REMOVED: u64 = 1 << 63;

/// One copy of a game, in a job with `--unique-games`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GameCopy {
    /// `None` for a generated game.
    pub file: Option<String>,
    /// The game's index in its file.
    pub game: u64,
    /// See [`richness`](super::richness). It is 0 unless the job has `--keep richest`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub richness: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// A line of `duplicates.jsonl`.
#[derive(Serialize)]
struct DuplicateLine {
    #[serde(flatten)]
    removed: GameCopy,
    kept: GameCopy,
    hash: String,
}

pub(crate) struct RepeatFinder {
    hashes: GameSet,
    /// Only with `--keep richest`.
    pub poorer: Option<PoorerCopies>,
    /// Every copy so far. `None` if no list is wanted.
    copies: Option<GameSorter>,
    listed: u64,
    has_repeats: bool,
}

impl RepeatFinder {
    /// A finder that remembers only the first games, and lists nothing.
    pub fn of_first_games() -> Self {
        Self {
            hashes: GameSet::of_first_games(),
            poorer: None,
            copies: None,
            listed: 0,
            has_repeats: false,
        }
    }

    /// A finder that remembers every game, in about `memory` bytes and in files below `folder`.
    pub fn of_all_games(memory: usize, folder: &Path, makes_list: bool) -> Result<Self> {
        let copies = makes_list.then(|| GameSorter::new(memory / 4, folder)).transpose()?;
        let hashes = GameSet::of_all_games(memory / 4 * 3, folder);
        Ok(Self { hashes, copies, ..Self::of_first_games() })
    }

    /// Adds a game that a dataset has already. No copy can take its place.
    pub fn add_earlier(&mut self, hash: u128, copy: impl FnOnce() -> GameCopy) -> Result<()> {
        if hash != 0 && self.hashes.insert(hash)? && self.copies.is_some() {
            self.list(hash, &copy(), false)?;
        }
        Ok(())
    }

    /// Whether another copy of the game is the one to keep. A game without moves, whose hash is 0,
    /// repeats no other.
    pub fn is_repeat(&mut self, hash: u128, copy: Option<&GameCopy>) -> Result<bool> {
        if hash == 0 {
            return Ok(false);
        }
        let Some(copy) = copy else { return Ok(!self.hashes.insert(hash)?) };
        let is_poorer = match &mut self.poorer {
            Some(poorer) => poorer.contains(hash, copy.richness)?,
            None => false,
        };
        let is_repeat = is_poorer || !self.hashes.insert(hash)?;
        self.list(hash, copy, is_repeat)?;
        Ok(is_repeat)
    }

    fn list(&mut self, hash: u128, copy: &GameCopy, is_removed: bool) -> Result<()> {
        let Some(copies) = &mut self.copies else { return Ok(()) };
        let place = serde_json::to_vec(&(&copy.file, copy.game)).map_err(Error::data)?;
        self.listed += 1;
        self.has_repeats |= is_removed;
        copies.push(hash, if is_removed { REMOVED | self.listed } else { self.listed }, &place)
    }

    /// Whether the finder keeps a list of repeated games. The list may be empty.
    pub fn makes_list(&self) -> bool {
        self.copies.is_some()
    }

    /// Whether [`RepeatFinder::write_list`] has any line to write.
    pub fn has_list(&self) -> bool {
        self.has_repeats
    }

    /// Gives each line of `duplicates.jsonl` to `write`. The copies of one game follow each other.
    pub fn write_list(self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Some(copies) = self.copies.filter(|_| self.has_repeats) else { return Ok(()) };
        let copy_at = |place: &[u8]| {
            let (file, game) = serde_json::from_slice(place).map_err(Error::data)?;
            Ok(GameCopy { file, game, richness: 0 })
        };
        let mut line = Vec::new();
        copies.for_each_later_copy(|hash, kept, removed| {
            let hash = format!("{hash:032x}");
            line.clear();
            push_json_line(
                &DuplicateLine { removed: copy_at(removed)?, kept: copy_at(kept)?, hash },
                &mut line,
            );
            write(&line)
        })
    }
}
