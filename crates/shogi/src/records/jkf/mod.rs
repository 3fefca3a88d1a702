//! JKF, the JSON Kifu Format. Imports `rules`, the record model, `japanese`, and the piece names of
//! `csa`.
//!
//! JKF calls a variation a *fork*. The forks that replace a move are nested inside that move's
//! entry.

mod move_fields;
mod read;
mod scan;
mod schema;
mod start;
mod write;

pub(super) use read::read;
pub(super) use scan::{is_jkf, split};
pub(super) use write::write;
