//! Go records: SGF as real programs write it, on a board of any size. Imports `rules`.
//!
//! A file is read in these steps:
//!
//! 1. `split` cuts it into records. Each has one *tree*, which is a game with its variations.
//! 2. `token`, `grammar` and `scan` check a tree, and `tree` gives the values of its properties.
//! 3. `replay` plays the main line, and `header` reads the players and the result.
//! 4. `record` holds what was read, and `as_record` offers it to the rest of kifuset.

mod as_record;
mod charset;
mod grammar;
mod hash;
mod header;
mod json;
mod margin;
mod points;
mod property;
mod record;
mod replay;
mod result;
mod scan;
mod split;
mod stats;
mod territory;
mod token;
mod trace;
mod transform;
mod tree;
mod tree_start;
mod write;

pub(crate) use as_record::read;
pub use charset::charset_of;
pub(crate) use record::line_of_record;
pub use record::side_of_record;
pub use split::split;
pub use stats::stats;
pub use trace::parse_query;
pub use transform::copies;
pub use tree_start::{has_tree, starts_with_tree};
pub(crate) use write::line_text;
