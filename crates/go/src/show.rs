//! Describing a Go position for `show`.

use kifuset_core::{Error, GameName, Result, ShownPosition, SymmetryChoice};

use crate::rules::{Dihedral, Size, parse_line};

pub fn show_position(text: &str, symmetry: Option<SymmetryChoice>) -> Result<ShownPosition> {
    let symmetry = symmetry.map_or(Ok(Dihedral::Identity), Dihedral::one_chosen)?;
    let line = parse_line(text, Size::USUAL).map_err(Error::data)?;
    let position = line.position(usize::MAX).transformed(symmetry);
    let numbers = |row: &String| row.chars().map(|sign| ".XO".find(sign).unwrap_or(0)).collect();
    Ok(ShownPosition {
        diagram: position.draw(),
        sfen: position.to_string(),
        game: Some(GameName::Go),
        playable: true,
        fault: None,
        index: Some(position.rows().iter().map(numbers).collect()),
    })
}
