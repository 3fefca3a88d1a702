//! The 27 kinds of move in a policy label. A label is one of these kinds and a destination.

use kifuset_core::Color;

use crate::rules::{Move, Origin, Variant};

/// There are 10 directions, the same 10 with promotion, and 7 drops.
pub(super) const MOVE_KINDS: usize = 27;
const FIRST_PROMOTION: usize = 10;
pub(super) const FIRST_DROP: usize = 20;

/// For each `Kind::slot`, the index among the drops P L N S G B R.
const DROP_ORDER: [usize; 8] = [0, 0, 1, 2, 3, 5, 6, 4];

/// The numbers of the directions. The columns are left, straight and right.
const DIRECTIONS: [[usize; 3]; 4] = [
    [6, 5, 7], // backward
    [3, 0, 4], // sideways
    [1, 0, 2], // forward
    [8, 0, 9], // a knight's jump
];

/// The kind of a move. Directions are as `mover` sees them.
#[inline]
pub(super) fn move_kind<V: Variant>(mv: Move<V>, mover: Color) -> usize {
    let from = match mv.origin() {
        Origin::Board(from) => from,
        Origin::Hand(kind) => return FIRST_DROP + DROP_ORDER[kind.slot()],
    };
    let facing = if mover == Color::Black { 1 } else { -1 };
    let forward = facing * (from.row() as isize - mv.to().row() as isize);
    let right = facing * (mv.to().column() as isize - from.column() as isize);
    // This runs for every row, and directions are hard to predict, so it avoids branches.
    let is_jump = (forward == 2) & (right.abs() == 1);
    let table_row = (forward.signum() + 1) as usize + usize::from(is_jump);
    let table_column = (right.signum() + 1) as usize;
    DIRECTIONS[table_row][table_column] + FIRST_PROMOTION * usize::from(mv.promotes())
}
