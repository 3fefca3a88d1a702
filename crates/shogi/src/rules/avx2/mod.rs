//! Checking positions and moves of shogi with AVX2.
//!
//! This is a second, faster version of the rules for the readers of CSA, HCPE and PSV. It only says
//! yes or no. A reader gives all that is refused here to the plain rules, which also explain it.

mod board;
mod replay;
mod tables;

pub(crate) use board::{Board, ROW_MAJOR, by_kind};
pub(crate) use replay::QuickPosition;
pub(crate) use tables::RuleTables;
