//! KIF and KI2, which differ only in how they write moves, and so share a reader and a writer.

mod diagram;
mod endings;
mod lines;
mod read;
mod write;

pub(crate) use lines::{sniff, split};
pub(super) use read::read;
pub(super) use write::write;

/// The reader takes such text for no header's key, so the writer must never write one.
fn has_open_bracket(key: &str) -> bool {
    key.rfind(['(', '（']) > key.rfind([')', '）'])
}
