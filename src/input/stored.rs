//! Some games or some rows of a dataset that is an input.

use std::ops::Range;
use std::sync::Arc;

use kifuset_core::{
    Format, RawRecord, RecordFile, RejectKind, Result, Rows, StoredRow, TextEncoding,
};

use super::reject::Reject;
use crate::dataset::{Dataset, RowCheck, ShardEntry, ShardReader};

pub(crate) struct StoredGames {
    pub dataset: Arc<Dataset>,
    /// The index of the first of these games.
    pub first: u64,
    /// Lines of `games.jsonl`.
    pub lines: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct StoredRows {
    pub dataset: Arc<Dataset>,
    pub shard: Arc<ShardReader>,
    pub rows: Range<usize>,
    /// How many games the dataset has. They come in the batches just before its rows.
    pub games: u64,
    file: Arc<RecordFile>,
}

impl StoredRows {
    /// All rows of a shard.
    pub(super) fn new(
        dataset: Arc<Dataset>,
        shard: ShardReader,
        entry: &ShardEntry,
        games: u64,
    ) -> Self {
        let name = shard.folder.to_string_lossy().into_owned();
        let file = RecordFile {
            relative_start: name.len() - entry.path.len(),
            name,
            // Rows have no format of their own. Like the lines of a USI file, each stands alone.
            format: Format::Usi,
            encoding: TextEncoding::PLAIN,
        };
        Self {
            dataset,
            shard: shard.into(),
            rows: 0..entry.rows as usize,
            games,
            file: file.into(),
        }
    }

    /// The rows that are not symmetric copies.
    pub fn originals(&self) -> impl Iterator<Item = usize> {
        self.rows.clone().filter(|&row| self.shard.is_original(row))
    }

    /// Hands each original row to `visit` as a record, for the commands that work on records.
    pub(super) fn for_each_record(
        &self,
        mut visit: impl for<'r> FnMut(Result<&'r RawRecord<'r>, Reject>),
    ) {
        let game = self.dataset.game().spec();
        let mut one = Rows::new(game.position_bytes);
        for index in self.originals() {
            one.clear();
            // The game checks the row when it reads the record.
            if let Err(error) = self.shard.read_row(index, RowCheck::Nothing, &mut one) {
                visit(Err(Reject::fatal(&self.file.name, RejectKind::DamagedArchive, error)));
                continue;
            }
            let row = one.last();
            let stored = StoredRow { game: game.id.name, labels: *row.labels, soft: row.soft };
            visit(Ok(&RawRecord::of_row(&self.file, row.position, index as u64, stored)));
        }
        self.shard.release_memory();
    }
}
