//! Making symmetric copies of a record. Only its coordinates are rewritten, and no other byte.

use kifuset_core::{CopyChoice, ParseError, RecordCopy, Symmetry};

use super::points::{
    bad_point_error, board_size, is_pass, ordered_corners, parse_corners, parse_point,
};
use super::property::{B, PropertyName, SZ, W};
use super::tree::SgfTree;
use crate::rules::{Dihedral, Point, Size};

/// The properties whose values are points or rectangles.
///
/// `L` and `M` are older than version 4 of SGF, and `KGSDE` lists the dead stones on the KGS
/// server.
const POINT_LISTS: &[&str] =
    &["AB", "AW", "AE", "CR", "MA", "SL", "SQ", "TR", "DD", "VW", "TB", "TW", "L", "M", "KGSDE"];
/// A label, such as `LB[pd:text]`.
const LABEL: PropertyName = PropertyName::of("LB");
/// An arrow between two points, such as `AR[aa:cb]`.
const ARROW: PropertyName = PropertyName::of("AR");
/// A line between two points, such as `LN[aa:cb]`.
const LINE: PropertyName = PropertyName::of("LN");

/// A value that a symmetry changes.
#[derive(Clone, Copy)]
enum Coordinates {
    Point(Point),
    /// The two ends of an arrow or a line, which keep their order.
    Ends([Point; 2]),
    /// Two opposite corners, which are written with the top left one first.
    Rectangle([Point; 2]),
    /// The size of the board as `columns:rows`, with the length of each part in bytes.
    Size {
        columns_length: usize,
        rows_length: usize,
    },
}

/// Makes the symmetric copies of a record. The game need not be one that can be replayed.
pub fn copies(bytes: &[u8], choice: CopyChoice) -> Result<Vec<RecordCopy>, ParseError> {
    let tree = SgfTree::new(bytes)?;
    let size = board_size(&tree, tree.main_values())?;
    let all_coordinates = find_coordinates(&tree, size)?;
    let mut copies = Vec::new();
    if choice.has_identity {
        copies.push(RecordCopy { symmetry: Dihedral::Identity.name(), text: bytes.to_vec() });
    }
    for &symmetry in Dihedral::chosen(choice.symmetry) {
        let mut text = bytes.to_vec();
        for &(start, coordinates) in &all_coordinates {
            rewrite(coordinates, symmetry, size, &mut text[start..]);
        }
        copies.push(RecordCopy { symmetry: symmetry.name(), text });
    }
    Ok(copies)
}

/// Overwrites the coordinates that `text` starts with by their form under `symmetry`.
#[inline]
fn rewrite(coordinates: Coordinates, symmetry: Dihedral, size: Size, text: &mut [u8]) {
    let moved = |point| symmetry.point(point, size);
    match coordinates {
        Coordinates::Point(point) => text[..2].copy_from_slice(&moved(point).letters()),
        Coordinates::Ends(ends) => write_pair(ends.map(moved), text),
        Coordinates::Rectangle(corners) => write_pair(ordered_corners(corners.map(moved)), text),
        Coordinates::Size { columns_length, rows_length } => {
            if symmetry.swaps_axes() {
                // `19:9` becomes `:199`, and then `9:19`.
                text[..columns_length + 1].rotate_right(1);
                text[..columns_length + 1 + rows_length].rotate_right(rows_length);
            }
        }
    }
}

/// Overwrites the two points of a value such as `aa:cb`.
fn write_pair([first, second]: [Point; 2], text: &mut [u8]) {
    text[..2].copy_from_slice(&first.letters());
    text[3..5].copy_from_slice(&second.letters());
}

/// Finds all the coordinates of a tree, each with the index of its first byte.
///
/// A move or a setup stone of the main line must be on the board. Any other value that is not on
/// the board is left as it is.
fn find_coordinates(tree: &SgfTree, size: Size) -> Result<Vec<(usize, Coordinates)>, ParseError> {
    let mut found = Vec::new();
    for value in tree.values() {
        let text = tree.trimmed(&value);
        if text.is_empty() || (value.name.is_move() && is_pass(text, size)) {
            continue;
        }
        if let Some(coordinates) = parse_coordinates(value.name, text, size) {
            let start = value.span.end - tree.bytes[value.span].trim_ascii_start().len();
            found.push((start, coordinates));
        } else if value.is_on_main_line && (value.name.is_move() || value.name.is_setup()) {
            return Err(bad_point_error(tree, &value, size));
        }
    }
    Ok(found)
}

/// Parses the coordinates in a value. `None` if it has none that are on the board.
fn parse_coordinates(name: PropertyName, text: &[u8], size: Size) -> Option<Coordinates> {
    let colon = text.iter().position(|&byte| byte == b':');
    match (name, colon) {
        (B | W, _) | (LABEL, None) => parse_point(text, size).map(Coordinates::Point),
        (LABEL, Some(colon)) => parse_point(&text[..colon], size).map(Coordinates::Point),
        (ARROW | LINE, Some(_)) => parse_corners(text, size).map(Coordinates::Ends),
        (SZ, Some(colon)) => {
            Some(Coordinates::Size { columns_length: colon, rows_length: text.len() - colon - 1 })
        }
        _ => {
            if !name.is_among(POINT_LISTS) {
                None
            } else if colon.is_some() {
                parse_corners(text, size).map(Coordinates::Rectangle)
            } else {
                parse_point(text, size).map(Coordinates::Point)
            }
        }
    }
}
