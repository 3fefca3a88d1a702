//! CSA, from V1 to V3, with floodgate's comments.

mod floodgate;
mod notation;
mod read;
mod split;
mod start;
mod write;

pub(super) use notation::{CsaMove, kind_named, name_of};
pub(super) use read::read;
pub(crate) use split::split;
pub(super) use write::write;

/// The `$` keys that have a common name.
const KEYS: [(&str, &str); 14] = [
    ("EVENT", "event"),
    ("SITE", "site"),
    ("START_TIME", "start_time"),
    ("END_TIME", "end_time"),
    ("OPENING", "opening"),
    ("TIME_LIMIT", "time_limit"),
    ("TIME", "time"),
    ("TIME+", "black_time"),
    ("TIME-", "white_time"),
    ("TIMET+", "black_time"),
    ("TIMET-", "white_time"),
    ("MAX_MOVES", "max_moves"),
    ("JISHOGI", "jishogi"),
    ("NOTE", "note"),
];
