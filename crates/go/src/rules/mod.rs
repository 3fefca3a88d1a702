//! The rules of Go. Imports no other module of this crate.
//!
//! Records are replayed on a [`Board`] of any size. Only what a dataset holds, [`Packed`], has its
//! size fixed at compile time.

mod board;
mod line;
mod packed;
mod point;
mod position;
mod symmetry;

pub(crate) use board::{Board, Toggle};
pub(crate) use line::{Line, Replay};
pub(crate) use packed::{BOARDS, Packed, packed_words, unpack};
pub(crate) use point::{Point, Size, move_name};
pub use position::is_position;
pub(crate) use position::{Position, parse_line};
pub(crate) use symmetry::Dihedral;
