//! The files that commands write. Each appears whole, and replaces another only with `--force`.

mod archive;
mod charset_line;
mod compressed;
mod copy_name;
mod file;
mod packing;
mod tree;

pub(super) use charset_line::{CsaStart, KifMarker, kif_charset_line, with_charset_line};
pub(super) use compressed::CompressedFile;
pub(super) use copy_name::CopyName;
pub use file::OutputFile;
pub(super) use packing::Packing;
pub(super) use tree::{OutputTree, TreeFile};
