//! Game records: their bytes, the errors in them, and what a parsed record can do.

mod charset;
mod export;
mod parse_error;
mod parsed;
mod player_rank;
mod query;
mod raw;
mod stats;
mod teacher;
pub mod text;
mod text_encoding;

pub use charset::{Language, decode_text, detect_charset, is_damaged_utf8, utf16_encoding};
pub use export::{ExportCounts, ExportOptions};
pub use parse_error::{ParseError, RejectKind};
pub use parsed::{
    Annotations, CopyChoice, GameChoice, GameInfo, MAX_MOVES, MoveOutline, Record, RecordCopy,
    RecordOutline, RowOptions,
};
pub use player_rank::{parse_player_rank, rank_in_name};
pub use query::{Match, Query, QueryOptions, Trace};
pub use raw::{RawRecord, RecordFile, StoredRow};
pub use stats::{Omission, OmissionKind, RecordStats};
pub use teacher::{Contents, FactFinder, Lack, RowFacts, RowsOut, TeacherCodec, TeacherFormat};
pub use text_encoding::TextEncoding;
