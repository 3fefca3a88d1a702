//! Reading and writing `initial`, the start position of a JKF game.

use kifuset_core::text::span_of;
use kifuset_core::{Color, GameChoice, ParseError, RejectKind};
use serde_json::{Value, json};

use super::schema::{Board, Cell, Initial, parse_color, parse_kind, parse_part};
use crate::records::csa::csa_name;
use crate::records::handicap::{EVEN_GAME, handicap_setup, start_names};
use crate::records::start::{checked_start, even_start};
use crate::rules::{Kind, Piece, Position, Setup, Square, Variant};

/// Reads the start position from `json`, which is a slice of the record's `text`.
pub(super) fn read_start<V: Variant>(
    json: &str,
    text: &str,
    choice: GameChoice,
) -> Result<Position<V>, ParseError> {
    let initial: Initial = parse_part(json, text)?;
    let span = span_of(json, text);
    let setup = if let Some(board) = &initial.data {
        read_board(board).ok_or("this is not a board with hands")
    } else if let Some(name) = &initial.preset
        && name != EVEN_GAME.jkf
    {
        handicap_setup(name).ok_or("this preset is unknown, and there is no board")
    } else {
        return even_start(choice, span);
    };
    let setup = setup.map_err(|why| ParseError::new(RejectKind::BadPosition, span.clone(), why))?;
    checked_start(setup, None, choice, span)
}

fn read_board(data: &Board) -> Option<Setup> {
    let files = data.board.len();
    let ranks = data.board.first()?.len();
    if files.max(ranks) > Setup::MAX_SIDE || data.board.iter().any(|file| file.len() != ranks) {
        return None;
    }
    let mut setup = Setup { turn: parse_color(data.color)?, ..Setup::empty(files, ranks) };
    for (file, cells) in (1..).zip(&data.board) {
        for (rank, cell) in (1..).zip(cells) {
            if let Some(Cell { color, kind: Some(name) }) = cell {
                let owner = color.and_then(parse_color)?;
                *setup.cell(file, rank)? = Some(Piece::new(owner, parse_kind(name)?));
            }
        }
    }
    for (color, hand) in Color::BOTH.into_iter().zip(&data.hands) {
        for (name, &count) in hand {
            if count > 0 {
                let kind = parse_kind(name).filter(|kind| kind.can_be_held())?;
                setup.add_to_hand(color, kind, count);
            }
        }
    }
    Some(setup)
}

/// The value of `initial` for a start position.
pub(super) fn start_json<V: Variant>(start: &Position<V>) -> Value {
    match start_names(start) {
        Some(names) => json!({ "preset": names.jkf }),
        None => json!({ "preset": "OTHER", "data": board_json(start) }),
    }
}

fn board_json<V: Variant>(start: &Position<V>) -> Value {
    let cell_json = |file: usize, rank: usize| {
        let square = Square::at(file as u8, rank as u8);
        match square.and_then(|square| start.piece_on(square)) {
            Some(piece) => {
                json!({ "color": piece.color().index(), "kind": csa_name(piece.kind()) })
            }
            None => json!({}),
        }
    };
    let file_json = |file| -> Value { (1..=V::RANKS).map(|rank| cell_json(file, rank)).collect() };
    let hand_json = |color| -> Value {
        Kind::IN_HAND.into_iter().map(|kind| (csa_name(kind), start.held(color, kind))).collect()
    };
    let board: Value = (1..=V::FILES).map(file_json).collect();
    json!({ "color": start.turn().index(), "board": board, "hands": Color::BOTH.map(hand_json) })
}
