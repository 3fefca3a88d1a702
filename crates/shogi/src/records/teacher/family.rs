//! The two families of formats, and how each packs a move into 16 bits.
//!
//! Bits 0 to 6 of a packed move are its destination, and bits 7 to 13 are its origin.
//!
//! | Family | A promotion | A drop |
//! |---|---|---|
//! | Apery | Bit 14 is set | The origin is 80 plus the kind of the piece |
//! | YaneuraOu | Bit 15 is set | Bit 14 is set, and the origin is the kind of the piece |

use kifuset_core::TeacherFormat;

use crate::rules::{Kind, Move, Origin, Shogi, Square, Variant};

/// The highest index of a square.
pub(super) const LAST_SQUARE: usize = 80;
const BIT_14: usize = 1 << 14;
const BIT_15: usize = 1 << 15;

/// The engine whose codes for pieces and moves a format uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// HCPE and HCPE3.
    Apery,
    /// PSV.
    YaneuraOu,
}

/// The index of a square in both families. They count file by file: 1a is 0, 1b is 1, and 2a is 9.
#[inline(always)]
pub(super) fn file_major_index(square: Square<Shogi>) -> usize {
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
    INDICES[square.index() % 128].into()
}

/// The inverse of [`file_major_index`].
pub(super) fn square_of_index<V: Variant>(index: usize) -> Option<Square<V>> {
    Square::at((index / 9 + 1) as u8, (index % 9 + 1) as u8)
}

impl From<TeacherFormat> for Family {
    #[inline]
    fn from(format: TeacherFormat) -> Self {
        if format == TeacherFormat::Psv { Self::YaneuraOu } else { Self::Apery }
    }
}

impl Family {
    /// Packs the move that has this code in kifuset. No move becomes 0.
    #[inline(always)]
    pub fn pack_move(self, code: u16) -> u16 {
        let Some(mv) = Move::<Shogi>::from_code(code) else { return 0 };
        let promotes = usize::from(mv.promotes());
        let high_bits = match (mv.origin(), self) {
            (Origin::Board(from), Self::Apery) => (file_major_index(from) << 7) | (promotes << 14),
            (Origin::Board(from), Self::YaneuraOu) => {
                (file_major_index(from) << 7) | (promotes << 15)
            }
            (Origin::Hand(kind), Self::Apery) => (LAST_SQUARE + kind.index()) << 7,
            (Origin::Hand(kind), Self::YaneuraOu) => (kind.index() << 7) | BIT_14,
        };
        (high_bits | file_major_index(mv.to())) as u16
    }

    /// Unpacks a move. `None` if the bits are not valid, and `Some(None)` if they say "no move".
    ///
    /// Engines write no move, a resignation and a declaration as a move from a square to itself.
    #[inline(always)]
    pub fn unpack_move<V: Variant>(self, packed: u16) -> Option<Option<Move<V>>> {
        let Some(fields) = self.split_move(packed)? else { return Some(None) };
        let to = square_of_index(fields.to)?;
        Some(Some(match fields.dropped {
            Some(kind) => Move::drop(kind, to),
            None => Move::on_board(square_of_index(fields.from)?, to, fields.promotes),
        }))
    }

    /// The same, with the squares in the formats' own order.
    #[inline(always)]
    pub fn split_move(self, packed: u16) -> Option<Option<MoveFields>> {
        let packed = usize::from(packed);
        let to = packed & 0x7f;
        let from = (packed >> 7) & 0x7f;
        let flags = packed & (BIT_14 | BIT_15);
        if (flags == 0) & (from == to) {
            return Some(None);
        }
        let is_apery = self == Self::Apery;
        let promotion = if is_apery { BIT_14 } else { BIT_15 };
        let is_drop = if is_apery { (flags == 0) & (from > LAST_SQUARE) } else { flags == BIT_14 };
        let mut fields = MoveFields { from, to, promotes: flags == promotion, dropped: None };
        if is_drop {
            let kind = if is_apery { from - LAST_SQUARE } else { from };
            fields.dropped = Some(Kind::from_index(kind).filter(|kind| kind.can_be_held())?);
        } else if (flags & !promotion != 0) | (from > LAST_SQUARE) {
            return None;
        }
        (to <= LAST_SQUARE).then_some(Some(fields))
    }
}

/// A move whose squares are counted file by file.
pub(super) struct MoveFields {
    /// It means nothing for a drop.
    pub from: usize,
    pub to: usize,
    pub promotes: bool,
    pub dropped: Option<Kind>,
}
