//! The territories that a record marks on its final board, with `TB` and `TW`.

use kifuset_core::Color;

use super::points::{is_pass, ordered_corners, parse_corners};
use super::property::PropertyName;
use super::tree::{PropertyValue, SgfTree};
use crate::rules::{Board, Point, Size};

const BLACK_TERRITORY: PropertyName = PropertyName::of("TB");
const WHITE_TERRITORY: PropertyName = PropertyName::of("TW");

/// The values of `TB` and `TW` in one node.
pub(super) struct Territory(Vec<PropertyValue>);

impl Territory {
    /// Finds the last marks of the main line. Marks that a stone follows are not the final ones.
    /// Both sides must have their property, because half a count says nothing of the other side.
    pub fn find(tree: &SgfTree, main_values: &[PropertyValue], size: Size) -> Option<Self> {
        let is_mark =
            |value: &&PropertyValue| matches!(value.name, BLACK_TERRITORY | WHITE_TERRITORY);
        for node in main_values.chunk_by(|a, b| a.node == b.node).rev() {
            let marks: Vec<PropertyValue> = node.iter().filter(is_mark).cloned().collect();
            if let Some(first) = marks.first() {
                let has_both_sides = marks.iter().any(|mark| mark.name != first.name);
                return has_both_sides.then_some(Self(marks));
            }
            let changes_board = |value: &PropertyValue| {
                value.name.is_setup()
                    || (value.name.is_move() && !is_pass(tree.trimmed(value), size))
            };
            if node.iter().any(changes_board) {
                return None;
            }
        }
        None
    }

    /// The owner of each point, as in [`Board::owners`]. A stone in the other side's territory is
    /// dead, and any other stone is alive. `None` if a mark is off the board or belongs to both sides.
    pub fn owners(&self, tree: &SgfTree, board: &Board) -> Option<Vec<i8>> {
        let size = board.size();
        let mut owners = vec![0; size.area()];
        for mark in self.0.iter().filter(|mark| !tree.trimmed(mark).is_empty()) {
            let side = if mark.name == BLACK_TERRITORY { 1 } else { -1 };
            let [first, last] = ordered_corners(parse_corners(tree.trimmed(mark), size)?);
            for y in first.y..=last.y {
                let row = size.index(Point { x: first.x, y })..=size.index(Point { x: last.x, y });
                if owners[row.clone()].contains(&-side) {
                    return None;
                }
                owners[row].fill(side);
            }
        }
        for stone in board.stones() {
            let owner = &mut owners[size.index(stone.point)];
            if *owner == 0 {
                *owner = if stone.color == Color::Black { 1 } else { -1 };
            }
        }
        Some(owners)
    }
}
