//! [`HuffmanGame`]: the 256 bits of each position of a game, move by move.
//!
//! The stream is a list of *cells*: the 81 squares, and then each kind in each hand. A move changes
//! the bits of two or three cells, and shifts those that follow. That is several times faster than
//! encoding every position from the beginning.

use std::hint::select_unpredictable;

use kifuset_core::{Color, PackedPosition};

use super::codes::{CodeTables, HEAD_BITS, HuffmanCode, Location};
use super::encode::encode;
use crate::records::teacher::family::Family;
use crate::rules::file_major::{FileMajorMove, LAST_SQUARE, file_major_index};
use crate::rules::{Kind, Move, Packed, Piece, Shogi};

/// The number of cells, rounded up to whole vectors.
const CELLS: usize = 96;
const NO_BITS: HuffmanCode = HuffmanCode { bits: 0, length: 0 };

/// For each number of bits, a mask of that many bits at the start of the stream.
static FIRST_BITS: [[u64; 4]; 264] = {
    let mut masks = [[0; 4]; 264];
    let mut length = 1;
    while length < masks.len() {
        masks[length] = masks[length - 1];
        if length <= 256 {
            masks[length][(length - 1) / 64] |= 1 << ((length - 1) % 64);
        }
        length += 1;
    }
    masks
};

/// From index `CELLS - 1 - cell` on, this has a mask of the cells after `cell`.
static LATER_CELLS: [[u8; CELLS]; 2] = [[0; CELLS], [u8::MAX; CELLS]];

pub(crate) struct HuffmanGame {
    codes: &'static [[HuffmanCode; 32]; 3],
    stream: [u64; 4],
    /// The bit at which each cell starts. 256 wraps round to 0, and back when a cell before it shrinks.
    starts: [u8; CELLS],
    /// The [`Piece::code`] on each square, or 0.
    board: [u8; CELLS],
    turn: Color,
}

impl HuffmanGame {
    /// `None` if a king is missing, which the format cannot express.
    pub fn new(position: &Packed<Shogi>, family: Family) -> Option<Self> {
        let codes = &CodeTables::of(family).codes;
        let stream =
            bytemuck::cast::<_, [[u8; 8]; 4]>(encode(position, family)?).map(u64::from_le_bytes);
        let mut board = [0; CELLS];
        let hands = position.visit(|square, code| board[file_major_index(square)] = code);
        let mut lengths =
            board.map(|code| codes[Location::Board as usize][usize::from(code)].length);
        for color in Color::BOTH {
            for kind in Kind::BY_VALUE {
                let code = Piece::new(color, kind).code();
                let count = hands[color.index()][kind.slot()];
                lengths[cell_in_hand(code as u8)] =
                    count * codes[Location::Hand as usize][code].length;
            }
        }
        let mut next = HEAD_BITS as u8;
        let starts = lengths.map(|length| {
            let start = next;
            next = next.wrapping_add(length);
            start
        });
        Some(Self { codes, stream, starts, board, turn: position.turn() })
    }

    #[inline(always)]
    pub fn bytes(&self) -> [u8; 32] {
        bytemuck::cast(self.stream.map(u64::to_le_bytes))
    }

    /// Plays a move, which must be legal. The cell that shrinks is changed first, so the stream never
    /// grows beyond its 256 bits.
    #[inline(always)]
    pub fn play(&mut self, mv: Move<Shogi>) {
        let FileMajorMove { from, to, promotes } = FileMajorMove::new(mv);
        let [on_board, in_hand, _] = self.codes;
        // Bit 4 of a piece's code is the colour, and bit 3 the promotion. `% 32` removes a bounds check.
        let color_bit = (self.turn as u8) << 4;
        let code_of = |piece: u8| on_board[usize::from(piece % 32)];
        let captured = self.board[to];
        let placed = if from > LAST_SQUARE {
            let dropped = (from - LAST_SQUARE) as u8 | color_bit;
            self.replace(cell_in_hand(dropped), in_hand[usize::from(dropped % 32)], NO_BITS);
            self.replace(to, HuffmanCode::EMPTY_SQUARE, code_of(dropped));
            dropped
        } else {
            let moved = std::mem::take(&mut self.board[from]);
            let placed = moved | (u8::from(promotes) << 3);
            let origin = (from, code_of(moved), HuffmanCode::EMPTY_SQUARE);
            let destination = (to, code_of(captured), code_of(placed));
            // A king has no bits in its cell. The head has seven for each king, after the side to move.
            let is_king = usize::from(moved % 16) == Kind::KING.index();
            for (cell, old, new) in
                select_unpredictable(is_king, [destination, origin], [origin, destination])
            {
                self.replace(cell, old, new);
            }
            self.flip_in_head(
                select_unpredictable(is_king, (from ^ to) as u64, 0) << (1 + 7 * self.turn.index()),
            );
            placed
        };
        self.board[to] = placed;
        if captured != 0 {
            let held = (captured % 8) | color_bit;
            self.replace(cell_in_hand(held), NO_BITS, in_hand[usize::from(held % 32)]);
        }
        self.flip_in_head(1);
        self.turn = !self.turn;
    }

    #[inline(always)]
    fn flip_in_head(&mut self, bits: u64) {
        // All four words are written, because the processor is slow to read a vector that was written in part.
        self.stream = std::array::from_fn(|word| self.stream[word] ^ [bits, 0, 0, 0][word]);
    }

    /// Replaces the code at the start of a cell.
    #[inline(always)]
    fn replace(&mut self, cell: usize, old: HuffmanCode, new: HuffmanCode) {
        let start = usize::from(self.starts[cell]);
        // A code has eight bits at most. The `min` removes a bounds check.
        let [old_length, new_length] = [old, new].map(|code| usize::from(code.length.min(8)));
        let before = &FIRST_BITS[start];
        let before_rest = &FIRST_BITS[start + new_length];

        // The later bits move by the change in length. Each word also gets some from a neighbour.
        let stream = self.stream;
        let grows = new_length > old_length;
        let distance = new_length.abs_diff(old_length);
        let higher = [stream[1], stream[2], stream[3], 0];
        let lower = [0, stream[0], stream[1], stream[2]];
        let grow_mask = u64::MAX * u64::from(grows);
        let repeated = u64::from(new.bits).rotate_left(start as u32);
        self.stream = std::array::from_fn(|word| {
            let up = stream[word] << distance | lower[word] >> 1 >> (63 - distance);
            let down = stream[word] >> distance | higher[word] << 1 << (63 - distance);
            let rest = (up & grow_mask) | (down & !grow_mask);
            (stream[word] & before[word])
                | (repeated & (before[word] ^ before_rest[word]))
                | (rest & !before_rest[word])
        });

        let change = new.length.wrapping_sub(old.length);
        let is_later = &LATER_CELLS.as_flattened()[CELLS - 1 - cell..][..CELLS];
        for (start, &is_later) in self.starts.iter_mut().zip(is_later) {
            *start = start.wrapping_add(change & is_later);
        }
    }
}

/// The cell of a piece in hand. The kinds of a hand are in the order of [`Kind::BY_VALUE`].
#[inline(always)]
fn cell_in_hand(code: u8) -> usize {
    const ORDER_BY_SLOT: [u8; 8] = [0, 0, 1, 2, 3, 5, 6, 4];
    LAST_SQUARE
        + 1
        + 7 * usize::from(code >= 16)
        + usize::from(ORDER_BY_SLOT[usize::from(code % 8)])
}

#[cfg(test)]
mod tests {
    use kifuset_core::random_stream;
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::rules::Position;

    #[test]
    fn following_a_game_equals_encoding_each_of_its_positions() {
        let handicap = "lnsgkgsn1/7b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1";
        let full_hands = "4k4/9/9/9/9/9/9/9/4K4 b 18P2r2b4g4s4n4l 1";
        for game in 0..60 {
            let mut random = random_stream(5, game);
            let family = [Family::Apery, Family::YaneuraOu][game as usize % 2];
            let mut position: Position<Shogi> = match game % 3 {
                0 => handicap.parse().unwrap(),
                1 => full_hands.parse().unwrap(),
                _ => Position::start(),
            };
            let mut followed = HuffmanGame::new(&Packed::new(&position), family).unwrap();
            for _ in 0..400 {
                assert_eq!(
                    Some(followed.bytes()),
                    encode(&Packed::new(&position), family),
                    "{position}"
                );
                let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
                position.play_unchecked(mv);
                followed.play(mv);
            }
        }
    }
}
