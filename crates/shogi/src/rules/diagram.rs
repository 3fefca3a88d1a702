//! Drawing a position as text.

use kifuset_core::Color;

use super::{Kind, Piece, Setup};

/// Draws the hands, the board and the side to move.
pub(crate) fn draw(setup: &Setup) -> String {
    let mut text = hand_line(setup, Color::White);
    let file_numbers: String = (1..=setup.files).rev().map(|file| format!("  {file} ")).collect();
    text += file_numbers.trim_end();
    text.push('\n');
    for cells in setup.rows() {
        for &cell in cells {
            text.push('|');
            text += &cell_text(cell);
        }
        text += "|\n";
    }
    text += &hand_line(setup, Color::Black);
    text += &format!("{} to move\n", setup.turn);
    text
}

/// The text of one cell, which is three columns wide in a terminal.
fn cell_text(cell: Option<Piece>) -> String {
    let Some(piece) = cell else { return "   ".into() };
    match (piece.color(), piece.kind()) {
        (Color::Black, Kind::KING) => " 王".into(),
        (Color::Black, kind) => format!(" {}", kind.kanji()),
        (Color::White, kind) => format!("v{}", kind.kanji()),
    }
}

fn hand_line(setup: &Setup, color: Color) -> String {
    let mut held = String::new();
    for (kind, count) in setup.hand(color) {
        held.push(' ');
        held.push(kind.kanji());
        if count > 1 {
            held += &count.to_string();
        }
    }
    if held.is_empty() {
        held += " none";
    }
    format!("{color}'s hand:{held}\n")
}
