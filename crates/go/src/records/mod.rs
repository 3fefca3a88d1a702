//! Go records: SGF as it is really found, on a board of any size. Imports `rules`.

mod as_record;
mod charset;
mod header;
mod json;
mod record;
mod token;
mod trace;
mod transform;
mod tree;
mod write;

pub(crate) use as_record::read;
pub use charset::charset_of;
pub use trace::parse_query;
pub use transform::copies;
pub use tree::{has_tree, split, starts_with_tree};
