//! A position as a text board.

use super::{Kind, Piece, Setup};
use kifuset_core::Color;

/// The hands, the board and the turn. Every cell is three columns wide in a terminal.
pub(crate) fn draw(setup: &Setup) -> String {
    let mut text = hand_line(setup, Color::White);
    let ruler: String = (1..=setup.files).rev().map(|file| format!("  {file} ")).collect();
    text += ruler.trim_end();
    text.push('\n');
    for cells in setup.rows() {
        text.extend(cells.iter().map(|&piece| format!("|{}", cell(piece))));
        text += "|\n";
    }
    text + &hand_line(setup, Color::Black) + &format!("{} to move\n", setup.turn)
}

fn cell(piece: Option<Piece>) -> String {
    match piece.map(|piece| (piece.color(), piece.kind())) {
        None => "   ".into(),
        Some((Color::Black, Kind::KING)) => " 王".into(),
        Some((Color::Black, kind)) => format!(" {}", kind.kanji()),
        Some((Color::White, kind)) => format!("v{}", kind.kanji()),
    }
}

fn hand_line(setup: &Setup, color: Color) -> String {
    let held: String = setup
        .hand(color)
        .map(|(kind, count)| match count {
            1 => format!(" {}", kind.kanji()),
            _ => format!(" {}{count}", kind.kanji()),
        })
        .collect();
    format!("{color}'s hand:{}\n", if held.is_empty() { " none" } else { &held })
}
