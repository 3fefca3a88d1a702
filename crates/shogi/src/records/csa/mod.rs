//! CSA, the format of the Computer Shogi Association, in its versions 1 to 3.
//! Imports `rules`, the record model and `sites`.
//!
//! A record is a list of *statements*, which line breaks or commas separate. The first character of
//! a statement tells its kind: `V` a version, `N` a name, `$` a header field, `P` the start
//! position, `+` or `-` a move of Black or White, `T` a time, `%` an ending, and `'` a comment.

mod cursor;
mod header;
mod notation;
#[cfg(target_arch = "x86_64")]
mod quick;
mod read;
mod split;
mod start;
mod write;

pub(super) use notation::{CsaMove, csa_name, kind_of_csa_name};
pub(super) use read::read;
pub(super) use split::split;
pub(super) use write::write;
