//! A line of `games.jsonl`, read back.

use kifuset_core::{Error, GameInfo, Outcome, Reason, Result, Sides};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StoredGame {
    pub file: Option<String>,
    pub game: u64,
    pub players: Sides<Option<String>>,
    pub ratings: Sides<Option<f64>>,
    pub ranks: Sides<Option<i8>>,
    pub result: Option<Outcome>,
    pub reason: Option<Reason>,
    pub moves: usize,
    pub date: Option<String>,
    pub handicap: bool,
    pub komi: Option<f64>,
    pub hash: Option<String>,
}

impl StoredGame {
    pub fn parse(line: &[u8]) -> Result<Self> {
        serde_json::from_slice(line)
            .map_err(|why| Error::data(format!("a line of games.jsonl is damaged: {why}")))
    }

    /// What the filters on games look at.
    pub fn info(&self) -> GameInfo<'_> {
        let Sides { black, white } = &self.players;
        GameInfo {
            players: Sides { black: black.as_deref(), white: white.as_deref() },
            ratings: self.ratings,
            ranks: self.ranks,
            result: self.result,
            reason: self.reason,
            moves: self.moves,
            date: self.date.as_deref(),
            handicap: self.handicap,
            komi: self.komi,
            ..GameInfo::default()
        }
    }
}
