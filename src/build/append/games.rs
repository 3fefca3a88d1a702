//! The games that a dataset had before an append.

use std::borrow::Cow;
use std::io::BufRead;

use kifuset_core::{Error, IoContext, Result};
use serde::Deserialize;
use twox_hash::XxHash3_64;

use crate::dataset::{Dataset, GAMES};
use crate::input::last_part;
use crate::select::{GameCopy, RepeatFinder};

/// The part of a line of `games.jsonl` that tells a game from others.
#[derive(Deserialize)]
struct GameLine<'a> {
    #[serde(borrow)]
    file: Option<Cow<'a, str>>,
    #[serde(default)]
    game: u64,
    #[serde(default)]
    hash: &'a str,
}

#[derive(Default)]
pub(in crate::build) struct EarlierGames {
    pub count: i64,
    /// The sorted [`game_key`] of each game that is from a file.
    keys: Vec<u64>,
}

/// A hash of a game's moves, its index in its file, and the file's name without its folder.
/// The key stays the same when the folder moves or the file grows.
pub(in crate::build) fn game_key(file: &str, index: u64, hash: u128) -> u64 {
    let name = last_part(file);
    let facts = [hash as u64, (hash >> 64) as u64, index].map(u64::to_le_bytes);
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(name.as_bytes()), facts.as_flattened())
}

impl EarlierGames {
    /// Also adds each game to `repeats`.
    pub fn read(dataset: &Dataset, repeats: &mut RepeatFinder) -> Result<Self> {
        let path = dataset.folder().join(GAMES);
        let mut file = dataset.open_games()?;
        let mut games = Self::default();
        let mut text = Vec::new();
        while file.read_until(b'\n', &mut text).cannot("read", &path)? > 0 {
            games.count += 1;
            let line: GameLine = serde_json::from_slice(&text)
                .map_err(|why| Error::data(format!("{}:{}: {why}", path.display(), games.count)))?;
            let hash = u128::from_str_radix(line.hash, 16).unwrap_or_default();
            games.keys.extend(line.file.as_ref().map(|file| game_key(file, line.game, hash)));
            let copy =
                || GameCopy { file: line.file.map(Cow::into_owned), game: line.game, richness: 0 };
            repeats.add_earlier(hash, copy)?;
            text.clear();
        }
        games.keys.sort_unstable();
        Ok(games)
    }

    pub fn contains(&self, key: u64) -> bool {
        self.keys.binary_search(&key).is_ok()
    }
}
