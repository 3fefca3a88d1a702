//! Checking a row of the `position` array, and unpacking it. `packed.rs` describes the row.

use kifuset_core::{Color, GO_SIZES, for_each_bit};

use super::packed::{STATE_BYTES, read_word, reverse_in_byte, row_bytes};
use super::{Board, Position, Size, Toggle};

/// Checks and unpacks a row of the `position` array. Its length tells the size of the board.
pub(crate) fn unpack(row: &[u8]) -> Result<Position, String> {
    let side = GO_SIZES
        .into_iter()
        .find(|&side| row_bytes(side.into()) == row.len())
        .ok_or("no Go position has this length")?;
    let size = Size::square(side.into());
    let state = u16::from_le_bytes([row[0], row[1]]);
    let stones = &row[STATE_BYTES..];

    let mut board = Board::new(size);
    for (color, bytes) in Color::BOTH.into_iter().zip(stones.chunks(stones.len() / 2)) {
        let mut is_valid = true;
        for_each_bit(bytes.as_chunks().0.iter().map(read_word), |bit| {
            let point = size.point(reverse_in_byte(bit));
            if size.contains(point) && board.get(point).is_none() {
                board.toggle(Toggle { point, color });
            } else {
                is_valid = false;
            }
        });
        if !is_valid {
            return Err("a stone is off the board, or on another".into());
        }
    }

    let ko_code = state >> 1;
    let ko = size.move_of(ko_code).flatten().filter(|&point| board.get(point).is_none());
    if ko.is_none() && ko_code != 0 {
        return Err("the ko is not an empty point".into());
    }
    Ok(Position { board, turn: Color::white_if(state & 1 == 1), ko })
}
