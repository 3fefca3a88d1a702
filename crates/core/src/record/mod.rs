//! Game records: their bytes, the errors in them, and what a parsed record can do.

mod parse_error;
mod parsed;
mod query;
mod raw;
pub mod text;
mod text_encoding;

pub use parse_error::{ParseError, RejectKind};
pub use parsed::{GameChoice, GameInfo, MAX_MOVES, Record, RecordCopy};
pub use query::{Match, Query, Trace};
pub use raw::{RawRecord, RecordFile, StoredRow};
pub use text_encoding::{TextEncoding, decode_text, utf16_encoding};
