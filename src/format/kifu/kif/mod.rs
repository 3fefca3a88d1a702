//! KIF and KI2, which differ only in how they write moves, and so share a reader and a writer.

mod diagram;
mod endings;
mod lines;
mod read;
mod write;

pub(in crate::format) use lines::{sniff, split};
pub(super) use read::read;
pub(super) use write::write;
