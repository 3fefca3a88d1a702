//! Deciding whether a position can arise in a game, by a search backwards.
//!
//! The method is that of Ishii and Tanaka. The search takes back moves until it gets to *bare
//! kings*: a board with only the two kings. All such positions can be reached from each other and
//! from the start position, and they lead back to it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::predecessors::LastMove;
use crate::rules::{Bits, Piece, Position, Square, Variant};

/// The best-first search gives up when it has seen more positions than this.
const MAX_POSITIONS: usize = 100_000;
/// The greedy search gives up after more moves than this without getting closer to bare kings.
const MAX_MOVES_WITHOUT_PROGRESS: u32 = 12;
/// The cost of an unpromoted piece on the board. See [`removal_cost`].
const PIECE_COST: i32 = 10;

/// The answer to whether a position can arise in a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Reachable,
    Unreachable,
    /// The search gave up.
    Undecided,
}

/// An estimate of the work that it takes to remove a piece from the board by taking back moves.
#[inline]
fn removal_cost<V: Variant>(piece: Piece, square: Square<V>) -> i32 {
    let kind = piece.kind();
    let ranks_to_zone = (square.ranks_ahead(piece.color()) + 1).saturating_sub(V::RULES.zone);
    if kind.is_promoted() {
        // The piece must first go back to the zone, where it loses its promotion.
        2 * PIECE_COST + ranks_to_zone as i32
    } else if kind.can_be_held() {
        PIECE_COST
    } else {
        0
    }
}

impl<V: Variant> Position<V> {
    /// Decides whether this position can arise in a game.
    pub(crate) fn reachability(&self) -> Verdict {
        self.reachability_within(MAX_POSITIONS)
    }

    /// Searches backwards, always from the position with the lowest cost. A position with the whole
    /// set is called unreachable only when no earlier position is left to try.
    pub(super) fn reachability_within(&self, max_positions: usize) -> Verdict {
        if self.lacks_pieces() {
            return Verdict::Unreachable;
        }
        let mut positions = Vec::new();
        let mut seen = HashSet::new();
        // The queue holds the cost of each position that is left to try, and its index.
        let mut queue = BinaryHeap::new();
        let mut current = self.clone();
        loop {
            if current.reaches_bare_kings_greedily() {
                return Verdict::Reachable;
            }
            for earlier in current.predecessors() {
                if seen.insert(earlier.clone()) {
                    let cost: i32 =
                        earlier.pieces().map(|(square, piece)| removal_cost(piece, square)).sum();
                    queue.push((Reverse(cost), positions.len()));
                    positions.push(earlier);
                }
            }
            let Some((_, index)) = queue.pop() else { return Verdict::Unreachable };
            if positions.len() > max_positions {
                return Verdict::Undecided;
            }
            current = positions[index].clone();
        }
    }

    /// Whether always taking back the most useful move leads to bare kings.
    /// This decides nearly every position, and needs no memory.
    fn reaches_bare_kings_greedily(&self) -> bool {
        let mut position = self.clone();
        // Both costs are relative to the cost of `self`.
        let mut cost = 0;
        let mut lowest_cost = 0;
        let mut moves_without_progress = 0;
        // The loop runs while there are more than two pieces on the board.
        while position.occupied().without_lowest().has_several() {
            // Few checks can be taken back, so a position in check is used only if there is no
            // other.
            let salt = moves_without_progress;
            let best = position
                .best_predecessor(salt, |earlier| !earlier.in_check())
                .or_else(|| position.best_predecessor(salt, |_| true));
            let Some((earlier, cost_change)) = best else { return false };
            position = earlier;
            cost += cost_change;
            if cost < lowest_cost {
                lowest_cost = cost;
                moves_without_progress = 0;
            } else {
                moves_without_progress += 1;
            }
            if moves_without_progress > MAX_MOVES_WITHOUT_PROGRESS {
                return false;
            }
        }
        true
    }

    /// Takes back the move that lowers the cost most, among the moves that captured nothing.
    /// Returns the earlier position and the change in cost. `salt` changes how ties are broken.
    #[inline]
    fn best_predecessor(&self, salt: u32, is_wanted: fn(&Self) -> bool) -> Option<(Self, i32)> {
        let mover = !self.turn();
        // Taking back a drop removes a piece, so no other move needs to be looked at.
        for (to, piece) in self.pieces_of(mover) {
            if piece.kind().can_be_held()
                && let Some(earlier) = self.before(LastMove { to, from: None, piece }, None)
                && is_wanted(&earlier)
            {
                return Some((earlier, -PIECE_COST));
            }
        }
        let mut best = None;
        let mut best_change = i32::MAX;
        let mut best_noise = 0;
        let mut noise = self.key().wrapping_add(salt.into());
        for (to, piece) in self.pieces_of(mover) {
            self.for_each_move_to(to, piece, |last_move| {
                // A linear congruential generator breaks the ties.
                noise = noise.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
                let from = last_move.from.unwrap_or(to);
                let change = removal_cost(last_move.piece, from) - removal_cost(piece, to);
                if (change, noise) < (best_change, best_noise)
                    && let Some(earlier) = self.before(last_move, None)
                    && is_wanted(&earlier)
                {
                    best = Some((earlier, change));
                    best_change = change;
                    best_noise = noise;
                }
            });
            // Taking back a promotion is good enough.
            if best_change <= -PIECE_COST {
                break;
            }
        }
        best
    }
}
