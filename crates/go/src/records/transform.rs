//! Turning a record by rewriting its coordinates, and no other byte.

use super::record::{
    B, SETUP, SZ, W, board_size, corners_on, is_pass, no_point, ordered, point_on,
};
use super::token::Name;
use super::tree::Tree;
use crate::rules::{Dihedral, Point, Size};
use kifuset_core::{ParseError, RecordCopy};
use kifuset_core::{Symmetry, SymmetryChoice};

/// `L` and `M` are from before FF[4], and `KGSDE` lists KGS's dead stones.
const POINT_LISTS: &str = "AB AW AE CR MA SL SQ TR DD VW TB TW L M KGSDE";
const LABEL: Name = Name::of("LB");
const ARROW: Name = Name::of("AR");
const LINE: Name = Name::of("LN");

/// What stands at a place in the record.
enum Place {
    Point(Point),
    Rectangle([Point; 2]),
    /// `columns:rows`, with the lengths of its two parts.
    Size(usize, usize),
}

/// The game need not be one that can be replayed.
pub fn copies(bytes: &[u8], choice: SymmetryChoice) -> Result<Vec<RecordCopy>, ParseError> {
    let tree = Tree::new(bytes)?;
    let size = board_size(&tree, tree.main_values())?;
    let places = places(&tree, size)?;
    let turn = |&symmetry: &Dihedral| {
        let (mut copy, image) = (bytes.to_vec(), |point| symmetry.point(point, size));
        for &(at, ref place) in &places {
            let text = &mut copy[at..];
            match *place {
                Place::Point(point) => text[..2].copy_from_slice(&image(point).letters()),
                Place::Rectangle(corners) => {
                    let [first, last] = ordered(corners.map(image));
                    text[..2].copy_from_slice(&first.letters());
                    text[3..5].copy_from_slice(&last.letters());
                }
                Place::Size(columns, rows) if symmetry.is_quarter() => {
                    text[..columns + 1].rotate_right(1);
                    text[..columns + 1 + rows].rotate_right(rows);
                }
                Place::Size(..) => {}
            }
        }
        RecordCopy { symmetry: symmetry.name(), text: copy }
    };
    Ok(Dihedral::chosen(choice).iter().map(turn).collect())
}

/// A move or a stone of the main line must be on the board. Anything else that is not stays as it is.
fn places(tree: &Tree, size: Size) -> Result<Vec<(usize, Place)>, ParseError> {
    let mut places = Vec::new();
    for value in tree.values() {
        let word = tree.word(&value);
        let at = value.span.end - tree.bytes[value.span.clone()].trim_ascii_start().len();
        let colon = word.iter().position(|&byte| byte == b':');
        let place = match value.name {
            _ if word.is_empty() => continue,
            B | W if is_pass(word, size) => continue,
            B | W => point_on(size, word).map(Place::Point),
            SZ => colon.map(|columns| Place::Size(columns, word.len() - columns - 1)),
            LABEL => point_on(size, &word[..colon.unwrap_or(word.len())]).map(Place::Point),
            ARROW | LINE => corners_on(size, word).filter(|_| colon.is_some()).map(|[from, to]| {
                places.push((at + 3, Place::Point(to)));
                Place::Point(from)
            }),
            name if name.is_among(POINT_LISTS) => {
                corners_on(size, word).map(|corners| match colon {
                    Some(_) => Place::Rectangle(corners),
                    None => Place::Point(corners[0]),
                })
            }
            _ => continue,
        };
        let is_stone =
            matches!(value.name, B | W) || SETUP.iter().any(|(name, _)| *name == value.name);
        match place {
            Some(place) => places.push((at, place)),
            None if is_stone && value.is_main => return Err(no_point(tree, &value, size)),
            None => {}
        }
    }
    Ok(places)
}
