//! Finding the shortest mate in which every move of the attacker is a check.
//! The answer is exact, because every check and every defence is tried.

use std::collections::HashMap;

use crate::rules::movegen::MoveList;
use crate::rules::{Bits, Move, Position, Square, Variant};

/// The limit of `--plies`. Each further move makes the search several times slower.
pub(crate) const MAX_MATE_PLIES: u8 = 15;
/// Answers for fewer plies are not cached, because it is cheaper to find them again.
const MIN_CACHED_PLIES: u8 = 5;
const MAX_CACHED_POSITIONS: usize = 1 << 16;

/// Returns the first move and the length of the shortest mate within `max_plies`.
pub(crate) fn shortest_mate<V: Variant>(
    position: &Position<V>,
    max_plies: u8,
) -> Option<(Move<V>, u8)> {
    let mut solver = Solver { cache: None, reached_limit: false };
    // Most positions have no mate. With a low limit, one search at the limit shows that faster than
    // a search for each length.
    if (3..=MIN_CACHED_PLIES).contains(&max_plies) {
        // A mate has an odd length, so this rounds down to an odd number.
        let longest = (max_plies - 1) | 1;
        solver.mating_move(position, longest)?;
    }
    for plies in (1..=max_plies).step_by(2) {
        solver.reached_limit = false;
        if let Some(first_move) = solver.mating_move(position, plies) {
            return Some((first_move, plies));
        }
        if !solver.reached_limit {
            break;
        }
    }
    None
}

/// What is known about the length of the shortest mate, in a position with the attacker to move.
#[derive(Clone, Copy)]
struct MateBounds {
    no_mate_within: u8,
    mate_within: u8,
}

struct Solver<V: Variant> {
    /// The keys are whole positions, so that a hash collision cannot produce a false mate.
    cache: Option<HashMap<Position<V>, MateBounds>>,
    /// Whether some line ran out of plies. If none did, more plies cannot change the answer.
    reached_limit: bool,
}

impl<V: Variant> Solver<V> {
    /// The first move of some mate within `plies`, which must be odd.
    fn mating_move(&mut self, position: &Position<V>, plies: u8) -> Option<Move<V>> {
        if plies == 1 {
            self.reached_limit = true;
            return position.mate_in_one();
        }
        let mut checks = MoveList::new();
        position.list_checks(&mut checks);
        checks.iter().copied().find(|&check| self.is_lost(&position.after(check), plies - 2))
    }

    /// Whether every answer to the check allows a mate within `plies`.
    fn is_lost(&mut self, position: &Position<V>, plies: u8) -> bool {
        let us = position.turn();
        let Some(king) = position.king(us) else { return false };
        let all_squares = V::tables().all_squares;
        let checker = Square::new(position.checkers_of(us).lowest());
        let mut avoids_mate = |mv| !self.can_mate(&position.after(mv), plies);

        // A capture of the checker leaves the fewest further checks, so one is tried first.
        let capturers = position.stepping_attackers(checker, us).indices().map(Square::new);
        let mut captures = capturers.map(|from| Move::on_board(from, checker, false));
        let first_capture = captures.find(|&mv| position.is_legal(mv));
        if first_capture.is_some_and(&mut avoids_mate) {
            return false;
        }
        // The king's moves are the next most likely to work.
        for to in position.safe_king_steps(king, us, all_squares).indices() {
            let mv = Move::on_board(king, Square::new(to), false);
            if Some(mv) != first_capture && avoids_mate(mv) {
                return false;
            }
        }
        let mut other_moves = MoveList::new();
        position.list_moves_of(all_squares ^ king.bit(), &mut other_moves);
        for &mv in &other_moves {
            if Some(mv) != first_capture && avoids_mate(mv) {
                return false;
            }
        }
        true
    }

    /// Whether the side to move has a mate within `plies`. This uses and updates the cache.
    #[inline]
    fn can_mate(&mut self, position: &Position<V>, plies: u8) -> bool {
        if plies < MIN_CACHED_PLIES {
            return self.mating_move(position, plies).is_some();
        }
        let cached = self.cache.get_or_insert_default().get(position).copied();
        let mut bounds = cached.unwrap_or(MateBounds { no_mate_within: 0, mate_within: u8::MAX });
        if bounds.mate_within <= plies {
            return true;
        }
        if bounds.no_mate_within >= plies {
            self.reached_limit = true;
            return false;
        }
        // Most wrong defences lose at once, so the short mates are tried first.
        let next_odd_length = (bounds.no_mate_within + 1) | 1;
        let mut lengths = (next_odd_length..=plies).step_by(2);
        match lengths.find(|&length| self.mating_move(position, length).is_some()) {
            Some(length) => bounds.mate_within = length,
            None => bounds.no_mate_within = plies,
        }
        let cache = self.cache.get_or_insert_default();
        if cache.len() == MAX_CACHED_POSITIONS {
            cache.clear();
        }
        cache.insert(position.clone(), bounds);
        bounds.mate_within <= plies
    }
}
