//! The two families of formats, and how each packs a move into 16 bits.
//!
//! Bits 0 to 6 of a packed move are its destination, and bits 7 to 13 are its origin.
//!
//! | Family | A promotion | A drop |
//! |---|---|---|
//! | Apery | Bit 14 is set | The origin is 80 plus the kind of the piece |
//! | YaneuraOu | Bit 15 is set | Bit 14 is set, and the origin is the kind of the piece |

use std::hint::select_unpredictable;

use kifuset_core::TeacherFormat;

use crate::rules::file_major::{FileMajorMove, LAST_SQUARE};
use crate::rules::{Kind, Move, Variant};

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

impl From<TeacherFormat> for Family {
    #[inline]
    fn from(format: TeacherFormat) -> Self {
        if format == TeacherFormat::Psv { Self::YaneuraOu } else { Self::Apery }
    }
}

impl Family {
    /// Packs the move that has this code in kifuset, which must be valid. No move becomes 0.
    #[inline(always)]
    pub fn pack_move(self, code: u16) -> u16 {
        if code == 0 {
            return 0;
        }
        let mv = FileMajorMove::new(Move::from_trusted_code(code));
        let origin = match self {
            Self::Apery => mv.from << 7,
            Self::YaneuraOu => {
                let as_drop = (mv.from.wrapping_sub(LAST_SQUARE) << 7) | BIT_14;
                select_unpredictable(mv.is_drop(), as_drop, mv.from << 7)
            }
        };
        (origin | (self.promotion_bit() * usize::from(mv.promotes)) | mv.to) as u16
    }

    #[inline(always)]
    fn promotion_bit(self) -> usize {
        if self == Self::Apery { BIT_14 } else { BIT_15 }
    }

    /// Unpacks a move. `None` if the bits are not valid, and `Some(None)` if they say "no move".
    ///
    /// Engines write no move, a resignation and a declaration as a move from a square to itself.
    #[inline(always)]
    pub fn unpack_move<V: Variant>(self, packed: u16) -> Option<Option<Move<V>>> {
        let Some(mv) = self.split_move(packed)? else { return Some(None) };
        mv.to_move().map(Some)
    }

    /// The same, with the squares in the formats' own order.
    #[inline(always)]
    pub fn split_move(self, packed: u16) -> Option<Option<FileMajorMove>> {
        let packed = usize::from(packed);
        let to = packed & 0x7f;
        let from = (packed >> 7) & 0x7f;
        let flags = packed & (BIT_14 | BIT_15);
        if (flags == 0) & (from == to) {
            return Some(None);
        }
        let promotes = flags == self.promotion_bit();
        let is_board_move = ((flags == 0) | promotes) & (from <= LAST_SQUARE);
        let drop_flags = if self == Self::Apery { 0 } else { BIT_14 };
        let kind = if self == Self::Apery { from.wrapping_sub(LAST_SQUARE) } else { from };
        let is_drop = (flags == drop_flags) & (1..Kind::KING.index()).contains(&kind);
        let from = select_unpredictable(is_drop, kind.wrapping_add(LAST_SQUARE), from);
        let is_valid = (is_board_move | is_drop) & (to <= LAST_SQUARE);
        is_valid.then_some(Some(FileMajorMove { from, to, promotes }))
    }
}
