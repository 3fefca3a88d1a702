//! What the Python binding calls. Options and results cross as JSON, so the binding has no logic.

mod caller;
mod commands;
mod jobs;

pub use caller::{Caller, POLL, interruption};
pub use commands::{add_column, command};
pub use jobs::{job, job_flags, label, perform};
pub use kifuset_core::{Coordinates, GameId, Target, name_of};

pub use crate::build::MoveChooser;
pub use crate::cli::PythonHost;
pub use crate::commands::OutputFile;
pub use crate::exec::Cluster;
pub use crate::input::{Feed, FeedItem, SavedRecord};
pub use crate::library::{Analysis, Board, ReadItem, RecordStream, SavedBoard, TreeSearch};
pub use crate::load::{
    ArrayMemory, Epoch, NamedArray, PositionEncoder, Sampling, SplitReader, encode, legal_moves,
};
pub use crate::model::{Model, ModelDescription, ModelSource, TakeAnswer};

/// The value of an option that has this name, such as a game or a format.
pub fn choice<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, crate::Error> {
    crate::config::parse_choice(name).map_err(crate::Error::usage)
}

/// A count as `-n` takes it.
pub fn count(text: &str) -> Result<u64, crate::Error> {
    crate::config::parse_count(text).map(Into::into).map_err(crate::Error::usage)
}

/// Whether a text is a line of USI or a position, and so is not meant as a path.
pub fn is_usi_line(text: &str) -> bool {
    crate::input::formats::sniff(text.as_bytes()) == Some(crate::Format::Usi)
}

/// A summary as JSON.
pub fn summary_json(summary: &crate::Summary) -> String {
    serde_json::json!(summary).to_string()
}
