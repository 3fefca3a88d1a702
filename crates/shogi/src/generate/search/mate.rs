//! The shortest mate by checks alone, found exactly: every check and every defence is tried.

use std::collections::HashMap;

use crate::rules::bitboard::Bits;
use crate::rules::movegen::MoveList;
use crate::rules::{Move, Position, Square, Variant};

/// The time grows several times with each further move.
pub(crate) const MOST_MATE_PLIES: u8 = 15;
/// A shallower answer is cheaper to find again than to keep.
const REMEMBERED_PLIES: u8 = 5;
const MOST_REMEMBERED: usize = 1 << 16;

/// The first move and the length of the shortest mate within `most_plies`.
pub(crate) fn shortest_mate<V: Variant>(
    position: &Position<V>,
    most_plies: u8,
) -> Option<(Move<V>, u8)> {
    let mut solver = Solver { known: None, met_horizon: false };
    // Most positions have no mate, and one shallow search shows that for less than several.
    if (3..=REMEMBERED_PLIES).contains(&most_plies) {
        solver.mating_move(position, (most_plies - 1) | 1)?;
    }
    for plies in (1..=most_plies).step_by(2) {
        solver.met_horizon = false;
        if let Some(first) = solver.mating_move(position, plies) {
            return Some((first, plies));
        }
        if !solver.met_horizon {
            break;
        }
    }
    None
}

/// What is known of a position with the attacker to move.
#[derive(Clone, Copy)]
struct Known {
    none_within: u8,
    mate_within: u8,
}

struct Solver<V: Variant> {
    /// Whole positions are the keys, so no collision of hashes can make up a mate.
    known: Option<HashMap<Position<V>, Known>>,
    /// Whether more plies could change the answer.
    met_horizon: bool,
}

impl<V: Variant> Solver<V> {
    fn mating_move(&mut self, position: &Position<V>, plies: u8) -> Option<Move<V>> {
        if plies == 1 {
            self.met_horizon = true;
            return position.mate_in_one();
        }
        let mut checks = MoveList::new();
        position.list_checks(&mut checks);
        checks.iter().copied().find(|&check| self.is_lost(&position.after(check), plies - 2))
    }

    /// Whether every answer to the check allows a mate within `plies`.
    fn is_lost(&mut self, position: &Position<V>, plies: u8) -> bool {
        let (Some(king), board) = (position.king(position.turn()), V::tables().all_squares) else {
            return false;
        };
        let (us, checker) =
            (position.turn(), Square::new(position.checkers_of(position.turn()).lowest()));
        let mut defends = |mv| !self.can_mate(&position.after(mv), plies);
        // Taking the checker leaves the fewest checks to refute, and then stepping aside.
        let takers = position.stepping_attackers(checker, us).indices().map(Square::new);
        let mut captures = takers.map(|from| Move::step(from, checker, false));
        let first = captures.find(|&mv| position.is_legal(mv));
        if first.is_some_and(&mut defends) {
            return false;
        }
        let steps = position.safe_king_steps(king, us, board).indices();
        if steps
            .map(|to| Move::step(king, Square::new(to), false))
            .any(|mv| Some(mv) != first && defends(mv))
        {
            return false;
        }
        let mut others = MoveList::new();
        position.list_moves_of(board ^ king.bit(), &mut others);
        !others.iter().any(|&mv| Some(mv) != first && defends(mv))
    }

    #[inline]
    fn can_mate(&mut self, position: &Position<V>, plies: u8) -> bool {
        if plies < REMEMBERED_PLIES {
            return self.mating_move(position, plies).is_some();
        }
        let known = self.known.get_or_insert_default().get(position).copied();
        let mut known = known.unwrap_or(Known { none_within: 0, mate_within: u8::MAX });
        if known.mate_within <= plies {
            return true;
        }
        if known.none_within >= plies {
            self.met_horizon = true;
            return false;
        }
        // Most wrong defences lose at once, so the short mates are tried first.
        let untried = ((known.none_within + 1) | 1..=plies).step_by(2);
        match untried.into_iter().find(|&plies| self.mating_move(position, plies).is_some()) {
            Some(plies) => known.mate_within = plies,
            None => known.none_within = plies,
        }
        let all = self.known.get_or_insert_default();
        if all.len() == MOST_REMEMBERED {
            all.clear();
        }
        all.insert(position.clone(), known);
        known.mate_within <= plies
    }
}
