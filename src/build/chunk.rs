//! [`Chunk`]: the rows that one task makes from a slice of the source.

use kifuset_core::{Event, Rows};
use serde::{Deserialize, Serialize};

use crate::input::ReadLog;
use crate::select::{DropReason, GameCopy, Removal};

pub(super) struct Chunk {
    /// The rows that passed the filters. In a streaming job, each is followed by its symmetric copies.
    /// Until the games are numbered, a row's `game` is an index into `meta.games`.
    pub rows: Rows,
    /// Each row's symmetric hash, if the job compares positions.
    pub hashes: Vec<u64>,
    /// Each row's split, if the job has `--split`. It is filled in when the games are numbered.
    pub splits: Vec<u8>,
    pub meta: ChunkMeta,
    /// Each of its items comes with the number of positions before it.
    pub log: ReadLog,
}

/// All that a chunk holds besides rows and its log. Its positions are counted before any filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ChunkMeta {
    /// The number of the batch or the draw that comes after this chunk.
    pub next_in_source: u64,
    /// One item for each position. `None` if the position is kept.
    pub drop_reasons: Vec<Option<DropReason>>,
    pub games: Vec<GameEntry>,
    /// Each event comes with the number of positions before it.
    pub events: Vec<(usize, Event)>,
    /// For the rows of a dataset: how many games it has. A row's `game` is an index into those.
    pub dataset_games: Option<u64>,
    /// Whether it has positions from real games that the format does not tell apart, as in HCPE.
    pub has_loose_positions: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GameEntry {
    pub positions_before: usize,
    /// 0 for a game that has no moves.
    pub hash: u128,
    /// See [`game_key`](super::append::game_key). Only for a game from a file, in an append.
    pub key: Option<u64>,
    pub removal: Option<Removal>,
    /// Only with `--unique-games`.
    pub copy: Option<GameCopy>,
    pub origin: GameOrigin,
    pub has_result: bool,
    /// The game's line of `games.jsonl`.
    pub line: Vec<u8>,
    /// The game's line of `records.usi` or `records.sgf`.
    pub record: Option<String>,
}

/// Where the rows of a game are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum GameOrigin {
    /// In the chunk that has the game.
    Chunk,
    /// In a dataset among the inputs. They come in later chunks.
    Dataset,
    /// In a dataset, but all of them lie past `-n`.
    UnusedInDataset,
}

impl Chunk {
    pub fn new(rows: Rows, meta: ChunkMeta) -> Self {
        Self { rows, hashes: Vec::new(), splits: Vec::new(), meta, log: ReadLog::default() }
    }

    /// Drops all that comes after the first `positions` positions, each of which has `rows_each` rows.
    pub fn truncate(&mut self, positions: usize, rows_each: usize) {
        let meta = &mut self.meta;
        if positions > meta.drop_reasons.len() {
            return;
        }
        meta.drop_reasons.truncate(positions);
        meta.games.retain(|game| game.positions_before < positions);
        meta.events.retain(|(before, _)| *before < positions);
        self.log.truncate(positions);
        self.rows.truncate(meta.kept_positions() * rows_each);
        self.hashes.truncate(self.rows.len());
    }
}

impl ChunkMeta {
    pub fn kept_positions(&self) -> usize {
        self.drop_reasons.iter().filter(|reason| reason.is_none()).count()
    }
}
