//! The rules of Go: boards, positions, games and symmetries. Imports no other module of this crate.
//!
//! Records are replayed on a [`Board`] of any size. Only [`Packed`], the form that a dataset holds,
//! has its size fixed at compile time.

mod board;
mod count;
mod line;
mod packed;
mod parse;
mod point;
mod position;
mod symmetry;
mod targets;
mod unpack;

pub(crate) use board::{Board, Toggle};
pub(crate) use count::{AREA_RULES, AreaCount, ends_game};
pub(crate) use line::{GoLine, GoLineBuilder, PositionChange};
pub(crate) use packed::{BOARDS, Packed, packed_words};
pub(crate) use parse::parse_line;
pub use parse::{is_opening, is_position};
pub(crate) use point::{Point, Size, move_name, move_name_in};
pub(crate) use position::Position;
pub(crate) use symmetry::Dihedral;
pub(crate) use targets::{GameTargets, turn_ownership};
pub(crate) use unpack::unpack;
