//! Checking a position and its move on a [`Board`]. The plain versions are
//! [`Position::from_setup`](crate::Position::from_setup) and `Position::validate`.
//!
//! Each piece has some of eight *ways* to move, one bit each. For a target square, a table gives the
//! ways by which each other square reaches it. So one AND finds every piece that is aimed at it.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;

use bytemuck::{cast, cast_ref};
use kifuset_core::Color;

use super::board::{Board, ROW_MAJOR, Vectors, by_kind, squares_with, squares_without};
use crate::records::teacher::family::{Family, LAST_SQUARE};
use crate::rules::playable::is_dead;
use crate::rules::setup::Hand;
use crate::rules::{Bits, Kind, Move, Piece, Shogi, Square, VariantData};

/// Bit `i` of the ways stands for the moves of the kind with index `i + 1`.
const WAYS_BY_KIND: [u8; 16] = {
    let [pawn, lance, knight, silver, bishop, rook, gold, king] = [1, 2, 4, 8, 16, 32, 64, 128];
    let horse = bishop | king;
    let dragon = rook | king;
    [
        0, pawn, lance, knight, silver, bishop, rook, gold, king, gold, gold, gold, gold, horse,
        dragon, 0,
    ]
};
/// The first square of each file.
const FIRST_RANK: u128 = 0x100_8040_2010_0804_0201;
/// The bit of a piece code that is set for White.
const WHITE: u8 = 16;

pub(super) struct RuleTables {
    /// By colour and target: the ways by which a piece on each square is aimed at the target.
    /// The target after the last square is never attacked.
    aimed: [[Vectors; 82]; 2],
    /// By colour: the ways of the pieces that could never move from each square.
    dead: [Vectors; 2],
    /// By colour: whether each square is in the promotion zone.
    in_zone: [[bool; 81]; 2],
}

impl RuleTables {
    pub fn new() -> Self {
        let square = |index: usize| Square::<Shogi>::new(ROW_MAJOR[index].into());
        // For each square, the ways of the kinds that pass `test` there.
        let ways = |color, test: &dyn Fn(Piece, Square<Shogi>) -> bool| -> Vectors {
            let mut ways = [0_u8; 96];
            for (index, ways) in ways[..81].iter_mut().enumerate() {
                for (bit, kind) in Kind::all().take(8).enumerate() {
                    *ways |= u8::from(test(Piece::new(color, kind), square(index))) << bit;
                }
            }
            cast(ways)
        };
        let aimed_at = |color, to: usize| {
            ways(color, &|piece, from| {
                to <= LAST_SQUARE
                    && Shogi::tables().attacks_on_empty_board(
                        piece,
                        from.index(),
                        square(to).index(),
                    )
            })
        };
        Self {
            aimed: Color::BOTH.map(|color| std::array::from_fn(|to| aimed_at(color, to))),
            dead: Color::BOTH.map(|color| ways(color, &is_dead)),
            in_zone: Color::BOTH
                .map(|color| std::array::from_fn(|at| square(at).in_zone_of(color))),
        }
    }

    /// The code of the move, or 0 for no move. `None` if the position is not playable or the move
    /// is not legal. It is also `None` for a pawn drop that gives check, which may be a mate.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline]
    pub fn check(
        &self,
        board: &Board,
        kings: [usize; 2],
        hands: &[Hand; 2],
        turn: Color,
        family: Family,
        packed_move: u16,
    ) -> Option<u16> {
        let us = turn.index();
        let our_bit = WHITE * us as u8;
        let pawns = [squares_with(board.0, 1), squares_with(board.0, 1 | WHITE)];
        // Once no pawn is dead, Black's first rank and White's last rank have none.
        let mut is_good = !has_two_on_a_file(pawns[0] >> 1) & !has_two_on_a_file(pawns[1]);
        let occupied = squares_without(board.0, 0);

        let mut code = 0;
        let mut our_king = LAST_SQUARE + 1;
        let mut occupied_after = occupied;
        let mut captured = 0;
        if let Some(mv) = family.split_move(packed_move)? {
            let to = mv.to;
            let on_target = board.code_on(to);
            let target = Square::<Shogi>::new(ROW_MAJOR[to].into());
            let dead_ways = byte_of(&self.dead[us], to);
            our_king = kings[us];
            captured = Shogi::tables().square[to];
            occupied_after |= captured;
            if let Some(kind) = mv.dropped {
                let file_has_pawn = (pawns[us] >> (to / 9 * 9)) & 0x1ff != 0;
                let gives_check =
                    byte_of(&self.aimed[us][kings[1 - us]], to) & WAYS_BY_KIND[1] != 0;
                is_good &= (hands[us][kind.slot()] > 0)
                    & (on_target == 0)
                    & (dead_ways & WAYS_BY_KIND[kind.index()] == 0)
                    & !((kind == Kind::PAWN) & (file_has_pawn | gives_check));
                code = Move::drop(kind, target).code();
            } else {
                let from = mv.from;
                let piece = board.code_on(from);
                let kind = usize::from(piece % WHITE);
                let may_promote =
                    (kind < Kind::GOLD.index()) & (self.in_zone[us][from] | self.in_zone[us][to]);
                let may_stay = dead_ways & WAYS_BY_KIND[kind] == 0;
                is_good &= (piece & WHITE == our_bit)
                    & (byte_of(&self.aimed[us][to], from) & WAYS_BY_KIND[kind] != 0)
                    & (between(from, to) & occupied == 0)
                    & ((on_target == 0) | (on_target & WHITE != our_bit))
                    & select_unpredictable(mv.promotes, may_promote, may_stay);
                our_king = select_unpredictable(from == our_king, to, our_king);
                occupied_after ^= Shogi::tables().square[from];
                let origin = Square::new(ROW_MAJOR[from].into());
                code = Move::on_board(origin, target, mv.promotes).code();
            }
        }

        // We must not attack their king now, and they must not attack ours after the move.
        let mut targets = [kings[1 - us]; 2];
        targets[1 - us] = our_king;
        let mut dead = _mm256_setzero_si256();
        let mut aimed = board.0;
        for (part, codes) in aimed.iter_mut().enumerate() {
            let ways = by_kind(&WAYS_BY_KIND, *codes);
            let is_white = _mm256_slli_epi16::<3>(*codes);
            let of_owner = |black: &Vectors, white: &Vectors| {
                _mm256_and_si256(ways, _mm256_blendv_epi8(black[part], white[part], is_white))
            };
            dead = _mm256_or_si256(dead, of_owner(&self.dead[0], &self.dead[1]));
            *codes = of_owner(&self.aimed[0][targets[0]], &self.aimed[1][targets[1]]);
        }
        is_good &= _mm256_testz_si256(dead, dead) == 1;
        for attacker in (squares_without(aimed, 0) & !captured).indices() {
            let side = usize::from(board.code_on(attacker) / WHITE) % 2;
            let blockers = select_unpredictable(side == us, occupied, occupied_after);
            is_good &= between(attacker, targets[side]) & blockers != 0;
        }
        is_good.then_some(code)
    }
}

#[inline(always)]
fn byte_of(vectors: &Vectors, square: usize) -> u8 {
    cast_ref::<_, [u8; 96]>(vectors)[square]
}

/// Lines stay lines when files and ranks are swapped, so the row-major table fits here too.
#[inline(always)]
fn between(from: usize, to: usize) -> u128 {
    Shogi::tables().between(from, to)
}

/// The last square of each file must be empty. It stops the subtraction's borrow.
#[inline(always)]
fn has_two_on_a_file(pawns: u128) -> bool {
    ((pawns | FIRST_RANK << 8) - FIRST_RANK) & pawns != 0
}
