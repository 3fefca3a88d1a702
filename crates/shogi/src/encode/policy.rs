//! The 27 kinds of move that shogi policy labels are made of.

use crate::rules::{Move, Origin, Variant};
use kifuset_core::Color;

pub(super) const MOVE_KINDS: usize = 27;
const FIRST_PROMOTION: usize = 10;
pub(super) const FIRST_DROP: usize = 20;
/// By `Kind::slot`: the place among the drops P L N S G B R.
const DROP_ORDER: [usize; 8] = [0, 0, 1, 2, 3, 5, 6, 4];

/// The direction as `mover` sees it, with promotion, or the piece dropped.
#[inline]
pub(super) fn move_kind<V: Variant>(mv: Move<V>, mover: Color) -> usize {
    let from = match mv.origin() {
        Origin::Board(from) => from,
        Origin::Hand(kind) => return FIRST_DROP + DROP_ORDER[kind.slot()],
    };
    let facing = if mover == Color::Black { 1 } else { -1 };
    let forward = facing * (from.row() as isize - mv.to().row() as isize);
    let right = facing * (mv.to().column() as isize - from.column() as isize);
    // Back, level, forward and a knight's jump, each to the left, straight and to the right.
    const DIRECTIONS: [[usize; 3]; 4] = [[6, 5, 7], [3, 0, 4], [1, 0, 2], [8, 0, 9]];
    let jumps = (forward == 2) & (right.abs() == 1);
    let ahead = (forward.signum() + 1) as usize + usize::from(jumps);
    DIRECTIONS[ahead][(right.signum() + 1) as usize] + FIRST_PROMOTION * usize::from(mv.promotes())
}
