//! Describing a Go position for `show`.

use kifuset_core::{Coordinates, Error, GameName, Result, ShownPosition, SymmetryChoice};

use crate::rules::{Dihedral, Size, parse_line};

/// Parses a position with its moves, and describes the final position under a symmetry.
pub fn show_position(
    text: &str,
    symmetry: Option<SymmetryChoice>,
    coordinates: Coordinates,
) -> Result<ShownPosition> {
    let symmetry = symmetry.map_or(Ok(Dihedral::Identity), Dihedral::one_chosen)?;
    let line = parse_line(text, Size::USUAL).map_err(Error::data)?;
    let position = line.final_position().transformed(symmetry);
    // An empty point is 0, a black stone 1 and a white stone 2.
    let plane_number = |sign: char| ".XO".find(sign).unwrap_or(0);
    let index = position.rows().iter().map(|row| row.chars().map(plane_number).collect()).collect();
    Ok(ShownPosition {
        diagram: position.diagram(coordinates),
        sfen: position.text(coordinates),
        game: Some(GameName::Go),
        playable: true,
        fault: None,
        index: Some(index),
    })
}
