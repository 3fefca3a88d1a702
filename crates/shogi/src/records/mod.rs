//! Shogi records: one model, with a reader and a writer for each format. Imports `rules`.
//!
//! - The model is `ShogiRecord` in `record`, with its `header` and its `ending`.
//! - The formats are `csa`, `kif`, `jkf`, `usi` and `teacher`. `json` can only be written.
//! - Every reader checks its start position with `start`, and its moves with `line_builder`.
//! - `as_record` offers a record to the rest of kifuset, and `rows` turns it into training rows.

mod as_record;
mod csa;
mod detect;
mod ending;
mod engine_comment;
mod flip;
mod handicap;
mod header;
mod japanese;
mod jkf;
mod json;
mod kif;
mod line_builder;
mod record;
mod rows;
mod start;
mod teacher;
mod trace;
mod usi;
mod variations;
mod walk;

pub(crate) use as_record::read;
pub use detect::{sniff, split};
pub(crate) use teacher::ShogiCodec;
pub use trace::parse_query;
