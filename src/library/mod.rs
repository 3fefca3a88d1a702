//! What programs use to look at games and datasets: boards, records, and rows as arrays.
//! Imports `games`, `summary`, `picture`, `input`, `exec` and `load`.

mod arrays;
mod board;
mod board_labels;
mod dataset;
mod record;
mod record_stream;

pub use arrays::{Batch, Row};
pub use board::{Board, SavedBoard};
pub use dataset::Dataset;
pub use record::{Record, RecordMove};
pub use record_stream::{ReadItem, RecordStream, Records, read};
