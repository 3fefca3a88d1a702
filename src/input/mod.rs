//! Files, folders, archives, datasets and standard input, as one ordered stream of batches of records.
//! Imports `dataset`.
//!
//! One thread walks the inputs and cuts them into [`Batch`]es. All work that can wait is left to the
//! thread that takes the batch, and that includes opening small files.

mod archive;
mod batch;
mod batch_reader;
mod batcher;
mod decompress;
mod file;
pub(crate) mod formats;
mod inputs;
mod large_file;
mod ledger;
mod limit;
mod listing;
mod member;
mod read_log;
mod reject;
mod saved;
mod small_file;
mod stats;
mod stored;
mod walk;

pub(crate) use archive::ARCHIVE_EXTENSIONS;
pub(crate) use batch::{Batch, StoredPart};
pub(crate) use batch_reader::{BatchReader, TeacherRows};
pub(crate) use decompress::Compression;
pub(crate) use file::last_part;
pub(crate) use inputs::{Inputs, is_stdin};
pub(crate) use ledger::Ledger;
pub(crate) use member::is_file_or_member;
pub(crate) use read_log::{Note, ReadLog};
pub(crate) use reject::Reject;
pub use saved::{Feed, FeedItem, SavedRecord};
pub(crate) use stats::InputStats;
pub(crate) use stored::{StoredGames, StoredRows};
