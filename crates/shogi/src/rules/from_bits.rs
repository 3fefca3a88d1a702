//! A shogi position from the bits of its piece codes, for a reader that has them as bitboards.
//!
//! `code_bits[i]` holds the squares whose [`Piece::code`] has bit `i` set. Bits 0 to 2 are the
//! piece's slot, bit 3 is set for a promoted piece or a king, and bit 4 for a piece of White.

use kifuset_core::Color;

use super::setup::Hand;
use super::{Bits, Kind, MovePattern, Piece, Position, Shogi, Square, VariantData};

impl Position<Shogi> {
    /// The squares of each [`Kind::slot`]. The kings are in slot 0.
    #[inline(always)]
    pub(crate) fn squares_by_slot(code_bits: [u128; 5]) -> [u128; 8] {
        let [one, two, four, eight, _] = code_bits;
        let by_low_bits = [!one & !two, one & !two, !one & two, one & two];
        let mut squares: [u128; 8] =
            std::array::from_fn(|slot| by_low_bits[slot % 4] & if slot < 4 { !four } else { four });
        squares[0] &= eight;
        squares
    }

    /// A position that can be checked, packed, and asked whether a move is legal. It has no key, so
    /// it must not be searched, or compared with another position.
    #[inline(always)]
    pub(crate) fn without_key(
        board: [Option<Piece>; 81],
        code_bits: [u128; 5],
        hands: [Hand; 2],
        kings: [Square<Shogi>; 2],
        turn: Color,
    ) -> Self {
        let [one, two, four, promoted, white] = code_bits;
        let by_slot = Self::squares_by_slot(code_bits);
        let of = |kind: Kind| by_slot[kind.slot()];
        let small_pieces = of(Kind::PAWN) | of(Kind::LANCE) | of(Kind::KNIGHT) | of(Kind::SILVER);
        let by_pattern = [
            of(Kind::PAWN) & !promoted,
            of(Kind::LANCE) & !promoted,
            of(Kind::KNIGHT) & !promoted,
            of(Kind::SILVER) & !promoted,
            of(Kind::BISHOP) & !promoted,
            of(Kind::ROOK) & !promoted,
            of(Kind::GOLD) | (small_pieces & promoted),
            of(Kind::KING),
            of(Kind::BISHOP) & promoted,
            of(Kind::ROOK) & promoted,
        ];
        let black = (one | two | four | promoted) & !white;
        Self::from_parts([black, white], by_pattern, board, hands, kings.map(Some), turn)
    }

    /// The checks of [`Position::from_setup`] that do not count pieces, without a reason.
    #[inline(always)]
    pub(crate) fn has_playable_board(&self) -> bool {
        let mut is_playable = true;
        for color in Color::BOTH {
            let own = |pattern| self.of_pattern(pattern) & self.side(color);
            let far_ranks = &Shogi::tables().far_ranks[color.index()];
            let pawns = own(MovePattern::Pawn);
            let dead = ((pawns | own(MovePattern::Lance)) & far_ranks[1])
                | (own(MovePattern::Knight) & far_ranks[2]);
            is_playable &= !dead.any() & (files_of(pawns).count_ones() == pawns.count());
        }
        let Some(king) = self.king(!self.turn()) else { return is_playable };
        is_playable && !self.attackers(king, self.turn(), self.occupied()).any()
    }
}

/// One bit for each file that has one of the squares.
#[inline(always)]
fn files_of(squares: u128) -> u64 {
    let first_seven_ranks = squares as u64 & (u64::MAX >> 1);
    let mut ranks = first_seven_ranks | (squares >> 63) as u64;
    for half in [4, 2, 1] {
        ranks |= ranks >> (9 * half);
    }
    ranks & 0x1ff
}
