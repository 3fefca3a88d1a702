//! The rules of Go. Imports `error` and `game`.
//!
//! Records are replayed on a [`Board`] of any size. Only what a dataset holds, [`Packed`], has its
//! size fixed at compile time.

mod as_game;
mod board;
mod line;
mod packed;
mod playout;
mod point;
mod position;
mod symmetry;

pub(crate) use as_game::Go;
pub(crate) use board::{Board, Toggle};
pub(crate) use line::{Line, Replay};
pub(crate) use packed::{BOARDS, Packed, packed_words, unpack};
pub(crate) use point::{Point, Size, move_name};
pub(crate) use position::{Position, is_position, parse_line};
pub(crate) use symmetry::Dihedral;
