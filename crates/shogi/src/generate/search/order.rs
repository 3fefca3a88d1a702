//! The order in which the search tries moves.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;

use super::attack_map::AttackMap;
use super::checks::CheckingSquares;
use super::eval::gain_and_risk;
use super::history_table::HistoryTable;
use crate::rules::movegen::MAX_LEGAL_MOVES;
use crate::rules::{Bits, Move, Origin, Position, Variant};

// Moves that win material come first, then killer moves, and then the rest by history score.
const WINNING_PRIORITY: i32 = 20_000;
const KILLER_PRIORITY: i32 = 15_000;
const CHECK_BONUS: i32 = 500;
const LOSING_PENALTY: i32 = -8000;

/// The material that a recapture is assumed to win.
const RECAPTURE_GAIN: i32 = 1100;
/// An exchange that loses no more than this counts as even.
const EXCHANGE_MARGIN: i32 = 150;

/// A move with its priority, packed into one number that sorts by the priority.
///
/// Bits 0 to 15 are the move's code, bits 16 and 17 are flags, and the rest is the priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RankedMove(i64);

impl RankedMove {
    const GIVES_CHECK: i64 = 1 << 16;
    const LOSES_PIECE: i64 = 1 << 17;

    #[inline(always)]
    fn new(code: u16, priority: i32, gives_check: bool, loses_piece: bool) -> Self {
        let check_flag = i64::from(gives_check) * Self::GIVES_CHECK;
        let loss_flag = i64::from(loses_piece) * Self::LOSES_PIECE;
        Self((i64::from(priority) << 18) | (check_flag | loss_flag) | i64::from(code))
    }

    pub fn mv<V: Variant>(self) -> Move<V> {
        Move::from_trusted_code(self.0 as u16)
    }

    pub fn gives_check(self) -> bool {
        self.0 & Self::GIVES_CHECK != 0
    }

    /// Whether the move seems to give up its piece for too little.
    pub fn loses_piece(self) -> bool {
        self.0 & Self::LOSES_PIECE != 0
    }
}

/// The moves that a node has not tried yet. They are not sorted, because a cutoff usually comes
/// after a few moves.
#[derive(Default)]
pub(super) struct MoveQueue(ArrayVec<RankedMove, MAX_LEGAL_MOVES>);

impl MoveQueue {
    /// Removes and returns the move with the highest priority.
    #[inline]
    pub fn pop_best(&mut self) -> Option<RankedMove> {
        let mut best = *self.0.first()?;
        let mut best_index = 0;
        for (index, &ranked) in self.0.iter().enumerate() {
            // The processor cannot predict this comparison, so it avoids a branch.
            (best_index, best) =
                select_unpredictable(ranked > best, (index, ranked), (best_index, best));
        }
        Some(self.0.swap_remove(best_index))
    }

    #[inline]
    pub fn retain(&mut self, keep: impl Fn(RankedMove) -> bool) {
        self.0.retain(|ranked| keep(*ranked));
    }

    /// Adds the legal moves that end on a square of `targets`.
    pub fn add_moves<V: Variant>(
        &mut self,
        position: &Position<V>,
        targets: V::Bits,
        [ours, theirs]: &[AttackMap<V>; 2],
        history: &HistoryTable,
        ply: usize,
    ) {
        let checking_squares = CheckingSquares::new(position);
        // A piece that moves to a square was one of its attackers, so it needs a second one there.
        let protected_after_move = ours.twice | (ours.once & ours.king);
        // Their king can capture only on a square that we do not protect.
        let attacked_after_drop = theirs.once | (theirs.king & !ours.all());
        let attacked_after_move = theirs.once | (theirs.king & !protected_after_move);
        position.generate(V::tables().all_squares, targets, |group| {
            let checking = checking_squares.of_group(group);
            for mv in group.moves() {
                let to = mv.to().bit();
                let (gain, risk) = gain_and_risk(position, mv);
                let (attacked, protected) = match mv.origin() {
                    Origin::Hand(_) => (attacked_after_drop, ours.all()),
                    Origin::Board(_) => (attacked_after_move, protected_after_move),
                };
                let loss = if (protected & to).any() { risk - RECAPTURE_GAIN } else { risk };
                let loses_piece = (attacked & to).any() && gain + EXCHANGE_MARGIN < loss;
                let gives_check = (checking & to).any();
                let priority = if gain > 0 && !loses_piece {
                    WINNING_PRIORITY + 4 * gain - risk / 4
                } else if history.is_killer(mv, ply) {
                    KILLER_PRIORITY
                } else {
                    // The flags are multiplied, to keep branches out of this loop.
                    history.score(position, mv)
                        + tie_breaker(position, mv)
                        + gain
                        + i32::from(gives_check) * CHECK_BONUS
                        + i32::from(loses_piece) * LOSING_PENALTY
                };
                self.0.push(RankedMove::new(mv.code(), priority, gives_check, loses_piece));
            }
        });
    }
}

/// A hash of a position and a move, from 0 to 63.
/// Without it the move codes would break ties, and labels would favour one corner of the board.
#[inline(always)]
fn tie_breaker<V: Variant>(position: &Position<V>, mv: Move<V>) -> i32 {
    let odd_multiplier = 2 * u64::from(mv.code()) + 1;
    (position.key().wrapping_mul(odd_multiplier) >> 58) as i32
}
