//! Shogi's squares and moves in the order of CSA, HCPE and PSV, which count file by file.
//! There, 1a is 0, 1b is 1, and 2a is 9.

use std::hint::select_unpredictable;

use super::{Kind, Move, Shogi, Square, Variant};

/// The highest index of a square.
pub(crate) const LAST_SQUARE: usize = 80;

#[inline(always)]
pub(crate) fn file_major_index(square: Square<Shogi>) -> usize {
    index_of_row_major(square.index())
}

#[inline(always)]
fn index_of_row_major(row_major: usize) -> usize {
    const INDICES: [u8; 128] = {
        let mut indices = [0; 128];
        let mut index = 0;
        while index <= LAST_SQUARE {
            indices[index] = (9 * (8 - index % 9) + index / 9) as u8;
            index += 1;
        }
        indices
    };
    // The `% 128` only removes the bounds check.
    INDICES[row_major % 128].into()
}

/// The inverse of [`file_major_index`].
pub(crate) fn square_of_index<V: Variant>(index: usize) -> Option<Square<V>> {
    Square::at((index / 9 + 1) as u8, (index % 9 + 1) as u8)
}

/// A move, legal or not.
#[derive(Clone, Copy)]
pub(crate) struct FileMajorMove {
    /// For a drop, this is [`LAST_SQUARE`] plus the index of a kind that can be held.
    pub from: usize,
    pub to: usize,
    pub promotes: bool,
}

impl FileMajorMove {
    #[inline(always)]
    pub fn new(mv: Move<Shogi>) -> Self {
        let origin = mv.origin_index();
        let from =
            select_unpredictable(mv.is_drop(), LAST_SQUARE + origin, index_of_row_major(origin));
        Self { from, to: file_major_index(mv.to()), promotes: mv.promotes() }
    }

    #[inline(always)]
    pub fn is_drop(self) -> bool {
        self.from > LAST_SQUARE
    }

    /// `None` if a square is not on the board of `V`.
    #[inline(always)]
    pub fn to_move<V: Variant>(self) -> Option<Move<V>> {
        let to = square_of_index(self.to)?;
        Some(if self.is_drop() {
            Move::drop(Kind::from_index(self.from - LAST_SQUARE)?, to)
        } else {
            Move::on_board(square_of_index(self.from)?, to, self.promotes)
        })
    }
}
