//! Shogi records: one model, with a reader and a writer for each format. Imports `rules`.
//!
//! - The model is `ShogiRecord` in `record`, with its `header` and its `ending`.
//! - The formats are `csa`, `kif`, `jkf`, `usi`, `pgn` and `teacher`. `json` can only be written.
//! - `sites` has the habits of single sites and programs, and the formats that only one of them has.
//! - Every reader checks its start position with `start`, and its moves with `line_builder`.
//! - `read` picks the reader. `as_record` offers a record to the rest of kifuset, and `rows` turns it into training rows.

mod as_record;
mod book;
mod csa;
mod detect;
mod digits;
mod ending;
mod engine_comment;
mod flip;
mod handicap;
mod header;
mod japanese;
mod jkf;
mod json;
mod json_text;
mod kif;
mod line_builder;
mod pgn;
mod read;
mod record;
mod rows;
mod sites;
mod start;
mod stats;
mod teacher;
mod trace;
mod usi;
mod variations;
mod walk;

pub use book::{proven_line_format, why_book_of_other_game};
pub use detect::{sniff, split};
pub(crate) use read::read;
pub(crate) use teacher::ShogiCodec;
pub use teacher::is_psv;
pub use trace::parse_query;
