//! Whether a position can arise in a game, by a search backwards.
//!
//! After Ishii and Tanaka, the search aims at *bare kings*: a board with nothing else on it. All
//! such positions lead to one another, to the start and back.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::retract::Retraction;
use crate::rules::bitboard::Bits;
use crate::rules::{Piece, Position, Square, Variant};

/// The search gives up once it has seen this many positions.
const MOST_POSITIONS: usize = 100_000;
/// A greedy descent gives up after this many moves without getting closer.
const PATIENCE: u32 = 12;
const PIECE_COST: i32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Reachable,
    Unreachable,
    /// The search met its limit.
    Undecided,
}

/// About how much work it is to take a piece off the board.
#[inline]
fn cost<V: Variant>(piece: Piece, square: Square<V>) -> i32 {
    let to_zone = (square.ranks_ahead(piece.color()) + 1).saturating_sub(V::RULES.zone) as i32;
    match piece.kind() {
        kind if kind.is_promoted() => 2 * PIECE_COST + to_zone,
        kind if kind.can_be_held() => PIECE_COST,
        _ => 0,
    }
}

impl<V: Variant> Position<V> {
    pub(crate) fn reachability(&self) -> Verdict {
        self.reachability_within(MOST_POSITIONS)
    }

    /// Best first. Only a search that has run out of positions says no.
    pub(super) fn reachability_within(&self, most_positions: usize) -> Verdict {
        if self.lacks_pieces() {
            return Verdict::Unreachable;
        }
        let (mut positions, mut seen, mut open) = (Vec::new(), HashSet::new(), BinaryHeap::new());
        let mut current = self.clone();
        loop {
            if current.descends_to_bare_kings() {
                return Verdict::Reachable;
            }
            for earlier in current.predecessors() {
                if seen.insert(earlier.clone()) {
                    let cost: i32 =
                        earlier.pieces().map(|(square, piece)| cost(piece, square)).sum();
                    open.push((Reverse(cost), positions.len()));
                    positions.push(earlier);
                }
            }
            match open.pop() {
                None => return Verdict::Unreachable,
                Some(_) if positions.len() > most_positions => return Verdict::Undecided,
                Some((_, index)) => current = positions[index].clone(),
            }
        }
    }

    /// Takes back the most useful move again and again. That settles nearly every position, and
    /// needs no memory.
    fn descends_to_bare_kings(&self) -> bool {
        let (mut position, mut cost, mut lowest, mut idle) = (self.clone(), 0, 0, 0);
        while position.occupied().without_lowest().without_lowest().any() {
            // Few checks can be taken back in their turn, so they are the last resort.
            let calm = position.best_predecessor(idle, |earlier| !earlier.in_check());
            let Some((earlier, change)) =
                calm.or_else(|| position.best_predecessor(idle, |_| true))
            else {
                return false;
            };
            (position, cost) = (earlier, cost + change);
            (lowest, idle) = if cost < lowest { (cost, 0) } else { (lowest, idle + 1) };
            if idle > PATIENCE {
                return false;
            }
        }
        true
    }

    /// Among the moves without a capture, and with its change in cost. `salt` varies the ties.
    #[inline]
    fn best_predecessor(&self, salt: u32, is_wanted: fn(&Self) -> bool) -> Option<(Self, i32)> {
        let mover = !self.turn();
        let mut droppable = self.pieces_of(mover).filter(|(_, piece)| piece.kind().can_be_held());
        let undropped = droppable.find_map(|(to, piece)| {
            self.before(Retraction { to, from: None, piece }, None).filter(is_wanted)
        });
        if let Some(earlier) = undropped {
            return Some((earlier, -PIECE_COST));
        }
        let (mut best, mut best_rank) = (None, (i32::MAX, 0));
        let mut noise = self.key().wrapping_add(salt.into());
        for (to, piece) in self.pieces_of(mover) {
            self.for_each_step_to(to, piece, |step| {
                noise = noise.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
                let change = cost(step.piece, step.from.unwrap_or(to)) - cost(piece, to);
                if (change, noise) < best_rank
                    && let Some(earlier) = self.before(step, None).filter(is_wanted)
                {
                    (best, best_rank) = (Some((earlier, change)), (change, noise));
                }
            });
            if best_rank.0 <= -PIECE_COST {
                break;
            }
        }
        best
    }
}
