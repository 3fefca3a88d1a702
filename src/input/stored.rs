//! A dataset as an input: its games, then its identity rows.

use std::io::BufRead;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::batch::{Item, Part};
use super::reader::Reader;
use crate::error::{IoContext, Result};
use crate::format::{Cause, Format, RawRecord, RecordFile, Reject, Spelling, StoredRow};
use crate::game::Edition;
use crate::store::{Columns, Dataset};

const ROWS_PER_BATCH: usize = 8192;
const GAME_BYTES_PER_BATCH: usize = 256 << 10;

pub(crate) struct StoredRows {
    file: Arc<RecordFile>,
    pub edition: Edition,
    pub columns: Arc<Columns>,
    pub rows: Range<usize>,
    /// How many games the dataset has. They come just before its rows.
    pub games: u64,
    /// Whether the dataset was made from inputs, and not sampled.
    pub is_replayed: bool,
}

/// Each part is a batch of its own, so that nothing comes between the games and the rows.
pub(super) fn read(folder: &Path, split: Option<&str>, reader: &mut Reader) -> Result<()> {
    let dataset = Dataset::open(folder)?;
    let shards = dataset.shards_of(split)?;
    let (mut lines, mut games, mut file) = (Vec::new(), 0, dataset.open_games()?);
    loop {
        let ended = file.read_until(b'\n', &mut lines).cannot("read the games of", folder)? == 0;
        games += u64::from(!ended);
        if ended || lines.len() >= GAME_BYTES_PER_BATCH {
            reader.push_alone(Part::StoredGames(
                dataset.manifest.edition()?,
                std::mem::take(&mut lines),
            ));
        }
        if ended || reader.has_stopped() {
            break;
        }
    }
    for shard in shards {
        if reader.has_stopped() {
            break;
        }
        let columns = Arc::new(Columns::open(&dataset, shard, true)?);
        let name = columns.folder.to_string_lossy().into_owned();
        // Rows have no text. Like the lines of a USI file, each stands alone.
        let file = Arc::new(RecordFile {
            relative_start: name.len() - shard.path.len(),
            name,
            format: Format::Usi,
            spelling: Spelling::PLAIN,
        });
        for first in (0..shard.rows as usize).step_by(ROWS_PER_BATCH) {
            let rows = first..(first + ROWS_PER_BATCH).min(shard.rows as usize);
            reader.push_alone(Part::StoredRows(StoredRows {
                file: file.clone(),
                edition: dataset.manifest.edition()?,
                columns: columns.clone(),
                rows,
                games,
                is_replayed: !dataset.manifest.inputs.is_empty(),
            }));
        }
    }
    Ok(())
}

impl StoredRows {
    pub fn visit(&self, visit: &mut impl FnMut(Item)) {
        let mut soft = Vec::new();
        for row in self.rows.clone() {
            soft.clear();
            match self.columns.row(row, &mut soft) {
                Ok((position, labels)) if labels.symmetry == 0 => {
                    let stored = StoredRow { game: self.edition.name, labels, soft: &soft };
                    visit(Item::Record(
                        &RawRecord::new(&self.file, position, row as u64, 0).stored_as(stored),
                    ));
                }
                Ok(_) => {}
                Err(error) => visit(Item::Reject(Reject::of_file(
                    &self.file.name,
                    None,
                    Cause::DamagedArchive,
                    error,
                ))),
            }
        }
    }
}
