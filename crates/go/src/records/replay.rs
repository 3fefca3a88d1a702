//! Playing the setup and the moves of a tree's main line on a board.

use std::ops::Range;

use kifuset_core::{Color, ParseError, RejectKind};

use super::points::{bad_point_error, is_pass, ordered_corners, parse_corners, parse_point};
use super::property::{SETUP, W};
use super::tree::{PropertyValue, SgfTree};
use crate::rules::{GoLine, GoLineBuilder, Point, Size};

/// The most points that a game may set up. A limit is needed because seven bytes, such as
/// `[aa:ss]`, can stand for a whole board.
const MAX_SETUP_POINTS: usize = 1_000_000;

/// Replays the values of the main line. In each node, the setup comes before the move.
pub(super) fn replay(
    tree: &SgfTree,
    main_values: &[PropertyValue],
    size: Size,
) -> Result<GoLine, ParseError> {
    let mut builder = GoLineBuilder::new(size);
    builder.reserve(main_values.len());
    let mut setup_points = 0;
    for node in main_values.chunk_by(|a, b| a.node == b.node) {
        let is_only_a_move = matches!(node, [value] if value.name.is_move());
        if !is_only_a_move {
            set_up(tree, node, &mut builder, &mut setup_points)?;
        }
        let mut moves = node.iter().filter(|value| value.name.is_move());
        let Some(value) = moves.next() else { continue };
        if let Some(second) = moves.next() {
            return Err(ParseError::syntax(second.span.clone(), "this node has a move already"));
        }
        let color = Color::white_if(value.name == W);
        let text = tree.trimmed(value);
        let point = parse_point(text, size);
        if let Some(point) = point {
            if builder.board.get(point).is_some() {
                return Err(occupied_error(color, point, value.span.clone()));
            }
        } else if !is_pass(text, size) {
            return Err(bad_point_error(tree, value, size));
        }
        builder.play(color, point);
    }
    Ok(builder.line)
}

#[cold]
fn occupied_error(color: Color, point: Point, span: Range<usize>) -> ParseError {
    let why = format!("{color} plays at {point}, which is occupied");
    ParseError::new(RejectKind::IllegalMove, span, why)
}

/// Applies the `AB`, `AW` and `AE` of a node, and adds the number of their points to
/// `setup_points`.
fn set_up(
    tree: &SgfTree,
    node: &[PropertyValue],
    builder: &mut GoLineBuilder,
    setup_points: &mut usize,
) -> Result<(), ParseError> {
    let size = builder.line.size;
    for (name, stone) in SETUP {
        for value in node.iter().filter(|value| value.name == name) {
            let text = tree.trimmed(value);
            if text.is_empty() {
                continue;
            }
            let Some(corners) = parse_corners(text, size) else {
                return Err(bad_point_error(tree, value, size));
            };
            let [top_left, bottom_right] = ordered_corners(corners);
            for y in top_left.y..=bottom_right.y {
                for x in top_left.x..=bottom_right.x {
                    builder.set(Point { x, y }, stone);
                    *setup_points += 1;
                }
            }
            if *setup_points > MAX_SETUP_POINTS {
                let why = format!("a game may set up {MAX_SETUP_POINTS} points at most");
                return Err(ParseError::new(RejectKind::TooLarge, value.span.clone(), why));
            }
        }
    }
    Ok(())
}
