//! Records that are kept in memory, and that a program can give to a command in place of files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use kifuset_core::{
    Error, Format, FormatFamily, GameName, Labels, NO_GAME, RawRecord, RecordFile, Result,
    SoftMove, StoredRow, TextEncoding,
};

use super::batcher::Batcher;
use super::formats;
use super::walk::resolve;

/// The name of the file that lines of text from a program are said to be in.
const LINES_NAME: &str = "<strings>";

/// A [`RawRecord`] that owns its bytes.
pub struct SavedRecord {
    file: RecordFile,
    bytes: Vec<u8>,
    index: u64,
    line: u64,
    named_game: Option<GameName>,
    row: Option<(GameName, Labels, Vec<SoftMove>)>,
}

impl SavedRecord {
    /// `named_game` is the game that the user named when `raw` was read.
    pub(crate) fn of(raw: &RawRecord, named_game: Option<GameName>) -> Self {
        // A row's game is a line of its own dataset's `games.jsonl`, and means nothing elsewhere.
        let save =
            |row: &StoredRow| (row.game, Labels { game: NO_GAME, ..row.labels }, row.soft.to_vec());
        Self {
            file: raw.file.clone(),
            bytes: raw.bytes.to_vec(),
            index: raw.game,
            line: raw.line(),
            named_game,
            row: raw.stored.as_ref().map(save),
        }
    }

    fn of_line(text: &[u8], index: u64, format: Format) -> Self {
        let file = RecordFile {
            name: LINES_NAME.into(),
            relative_start: 0,
            format,
            encoding: TextEncoding::PLAIN,
        };
        Self { file, bytes: text.to_vec(), index, line: index + 1, named_game: None, row: None }
    }

    pub(crate) fn raw(&self) -> RawRecord<'_> {
        let mut raw = RawRecord::new(&self.file, &self.bytes, self.index, self.line);
        raw.named_game = self.named_game;
        raw.stored = self.row.as_ref().map(|(game, labels, soft)| StoredRow {
            game: *game,
            labels: *labels,
            soft,
        });
        raw
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.file.name
    }

    /// The record's index in its file.
    pub(crate) fn index(&self) -> u64 {
        self.index
    }
}

/// What a program gives to a [`Feed`].
pub enum FeedItem {
    /// A record that was read from a file.
    Record(Arc<SavedRecord>),
    /// A line of USI.
    Line(String),
}

/// Records from a program. A command that has a feed reads it in place of standard input.
#[derive(Clone)]
pub struct Feed(Arc<Mutex<FeedState>>);

struct FeedState {
    next_items: Box<dyn FnMut() -> Result<Vec<FeedItem>> + Send>,
    has_dataset_rows: bool,
    /// What the command replaces. No record may come from there.
    replaced: Option<PathBuf>,
    /// The last file that was found to lie elsewhere.
    safe_file: String,
}

impl Feed {
    /// `next_items` is called on the command's own thread, until it returns none.
    pub fn new(next_items: impl FnMut() -> Result<Vec<FeedItem>> + Send + 'static) -> Self {
        let state = FeedState {
            next_items: Box::new(next_items),
            has_dataset_rows: false,
            replaced: None,
            safe_file: String::new(),
        };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Makes the feed fail at a record that was read from `output`, which `--force` would replace.
    pub(crate) fn protecting(self, output: Option<&Path>) -> Self {
        let replaced = output.filter(|path| path.exists()).map(resolve);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).replaced = replaced;
        self
    }

    /// Whether any record so far was a row of a dataset.
    pub(crate) fn has_dataset_rows(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).has_dataset_rows
    }

    /// `format` is the value of `--from`.
    pub(super) fn read_into(&self, format: Option<Format>, batcher: &mut Batcher) -> Result<()> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut indices = 0..;
        while !batcher.has_stopped() {
            let items = (state.next_items)()?;
            if items.is_empty() {
                break;
            }
            for (item, index) in items.into_iter().zip(&mut indices) {
                let records = match item {
                    FeedItem::Record(record) => {
                        state.require_not_replaced(&record.file.name)?;
                        vec![record]
                    }
                    FeedItem::Line(text) => records_of_text(text.as_bytes(), index, format)?,
                };
                for record in records {
                    state.has_dataset_rows |= record.row.is_some();
                    batcher.add_saved(record.file.format, record.bytes.len(), record);
                }
            }
        }
        Ok(())
    }
}

impl FeedState {
    fn require_not_replaced(&mut self, file: &str) -> Result<()> {
        let Some(output) = self.replaced.as_ref().filter(|_| file != self.safe_file) else {
            return Ok(());
        };
        if resolve(Path::new(file)).starts_with(output) {
            let output = output.display();
            return Err(Error::data(format!("cannot replace {output}: {file} is an input")));
        }
        file.clone_into(&mut self.safe_file);
        Ok(())
    }
}

/// As in a file, a blank line and a comment are no records.
fn records_of_text(
    text: &[u8],
    index: u64,
    format: Option<Format>,
) -> Result<Vec<Arc<SavedRecord>>> {
    let format = format.unwrap_or(Format::Usi);
    if format.family() != FormatFamily::Usi {
        return Err(Error::usage(
            "a string must be a line of USI or a FEN; other formats need a file",
        ));
    }
    let lines = formats::split(format, text).into_iter();
    Ok(lines.map(|line| Arc::new(SavedRecord::of_line(&text[line], index, format))).collect())
}
