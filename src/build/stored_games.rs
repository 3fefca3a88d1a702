//! What a task must know of the games of a dataset that is an input.

use std::io::BufRead;
use std::sync::Arc;

use kifuset_core::{IoContext, Result};

use super::filter::{Filters, NamedSides};
use crate::dataset::{Dataset, StoredGame};

/// Each list has an item for each game of the dataset.
pub(super) struct DatasetGames {
    /// Whether the game is in the part that the job takes. `None` if the job takes all.
    pub used: Option<Arc<[bool]>>,
    /// Only with `--moves-of`.
    pub named_sides: Option<Arc<[NamedSides]>>,
}

impl DatasetGames {
    pub fn is_used(&self, game: usize) -> bool {
        self.used.as_ref().is_none_or(|used| used.get(game) == Some(&true))
    }

    pub fn named_sides(&self, game: usize) -> NamedSides {
        self.named_sides.as_ref().and_then(|sides| sides.get(game).copied()).unwrap_or_default()
    }
}

pub(super) fn named_sides_of(dataset: &Dataset, filters: &Filters) -> Result<Arc<[NamedSides]>> {
    let sides_of = |line: std::io::Result<Vec<u8>>| {
        let game = StoredGame::parse(&line.cannot("read the games of", dataset.folder())?)?;
        Ok(filters.named_sides(game.info().players))
    };
    dataset.open_games()?.split(b'\n').map(sides_of).collect()
}
