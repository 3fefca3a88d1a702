//! Reading the size of the board, and the points on it, from SGF values.

use kifuset_core::{ParseError, RejectKind};

use super::property::{GM, SZ};
use super::tree::{PropertyValue, SgfTree};
use crate::rules::{Point, Size};

/// Finds the size of the board among the values of the main line. It is 19x19 if they give none.
///
/// It also refuses a record of a game other than Go.
pub(super) fn board_size(
    tree: &SgfTree,
    main_values: impl Iterator<Item = PropertyValue>,
) -> Result<Size, ParseError> {
    let mut found = None;
    for value in main_values {
        if !matches!(value.name, GM | SZ) || tree.trimmed(&value).is_empty() {
            continue;
        }
        let text = String::from_utf8_lossy(tree.trimmed(&value));
        if value.name == GM {
            if text.parse() != Ok(1) {
                let why = "this SGF is not of Go, whose GM is 1";
                return Err(ParseError::new(RejectKind::UnknownFormat, value.span, why));
            }
            continue;
        }
        let Some(size) = parse_size(&text) else {
            let why = "a size is a number from 1 to 52, or columns:rows";
            return Err(ParseError::new(RejectKind::BadPosition, value.span, why));
        };
        if found.is_some_and(|earlier| earlier != size) {
            let why = "the game has another size already";
            return Err(ParseError::new(RejectKind::BadPosition, value.span, why));
        }
        found = Some(size);
    }
    Ok(found.unwrap_or(Size::USUAL))
}

/// Parses `19`, or `columns:rows`.
fn parse_size(text: &str) -> Option<Size> {
    let (columns, rows) = text.split_once(':').unwrap_or((text, text));
    Size::new(columns.trim().parse().ok()?, rows.trim().parse().ok()?)
}

/// Whether the value of a move is a pass: it is empty, or it is `tt`.
///
/// On a board that is larger than 19x19, `tt` is a point like any other.
#[inline]
pub(super) fn is_pass(text: &[u8], size: Size) -> bool {
    text.is_empty() || (text == b"tt" && size.columns.max(size.rows) <= 19)
}

/// Parses a point. `None` if it is not on the board.
#[inline]
pub(super) fn parse_point(text: &[u8], size: Size) -> Option<Point> {
    Point::parse(text).filter(|&point| size.contains(point))
}

/// Parses the two corners of a rectangle such as `aa:cb`. A single point is both corners.
pub(super) fn parse_corners(text: &[u8], size: Size) -> Option<[Point; 2]> {
    if let [_, _, b':', second @ ..] = text {
        return Some([parse_point(&text[..2], size)?, parse_point(second, size)?]);
    }
    let point = parse_point(text, size)?;
    Some([point, point])
}

/// The top left and the bottom right corner of the rectangle with these two opposite corners.
pub(super) fn ordered_corners([a, b]: [Point; 2]) -> [Point; 2] {
    let top_left = Point { x: a.x.min(b.x), y: a.y.min(b.y) };
    let bottom_right = Point { x: a.x.max(b.x), y: a.y.max(b.y) };
    [top_left, bottom_right]
}

/// The error for a move or a setup value that is not a point of the board.
#[cold]
pub(super) fn bad_point_error(tree: &SgfTree, value: &PropertyValue, size: Size) -> ParseError {
    let span = value.span.clone();
    let parts = tree.trimmed(value).split(|&byte| byte == b':');
    let points: Option<Vec<Point>> = parts.take(3).map(Point::parse).collect();
    let is_off_board =
        points.is_some_and(|points| points.iter().any(|&point| !size.contains(point)));
    if !is_off_board {
        let why = "a point is two letters, the column and the row, such as pd";
        return ParseError::syntax(span, why);
    }
    let kind = if value.name.is_move() { RejectKind::IllegalMove } else { RejectKind::BadPosition };
    ParseError::new(kind, span, format!("this is off the {size} board"))
}
