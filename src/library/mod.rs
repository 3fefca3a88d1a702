//! What programs use to look at games and datasets: boards, records, and rows as arrays.
//! Imports `games`, `summary`, `picture`, `input`, `exec`, `load` and `model`.

mod arrays;
mod board;
mod board_labels;
mod dataset;
mod record;
mod record_stream;
mod tree_search;

pub use arrays::{Batch, Row};
pub use board::{Board, SavedBoard};
pub use dataset::Dataset;
pub use record::{Record, RecordMove};
pub use record_stream::{ReadItem, RecordStream, Records, read};
pub use tree_search::{Analysis, TreeSearch};
