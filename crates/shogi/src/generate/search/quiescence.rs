//! [`Quiescence`]: the line of captures that leads from a position to a quiet one.
//!
//! It scores and orders moves as the alpha-beta search does below depth 0, but it keeps its line.

use arrayvec::ArrayVec;
use kifuset_core::{Leaf, LeafFinder, PackedPosition};

use super::alphabeta::{PLY_MARGIN, RECAPTURE_DEPTH};
use super::attack_map::AttackMap;
use super::eval::{gain_and_risk, material, positional_score};
use super::history_table::HistoryTable;
use super::order::MoveQueue;
use super::score::MATE;
use crate::rules::{Bits, Move, Packed, Position, Variant};

/// From this ply on, only recaptures are tried. Following all captures would take too long.
const RECAPTURE_PLY: usize = RECAPTURE_DEPTH.unsigned_abs() as usize;
const MAX_SEARCH_PLIES: usize = 12;
/// Checks and their evasions could repeat for ever.
const MAX_LINE_PLIES: u16 = 48;

type Line<V> = ArrayVec<Move<V>, MAX_SEARCH_PLIES>;

pub(crate) struct Quiescence<V> {
    /// It stays empty, so that one position cannot change the line of another.
    history: HistoryTable,
    variant: std::marker::PhantomData<V>,
}

/// A position of the search, with the mover's lead in material.
struct Node<'a, V: Variant> {
    position: &'a Position<V>,
    material: i32,
    ply: usize,
    last_move: Option<Move<V>>,
}

impl<V: Variant> Quiescence<V> {
    pub fn new() -> Self {
        Self { history: HistoryTable::new::<V>(), variant: std::marker::PhantomData }
    }

    /// The best line. It does not end in a check, because a position in check is not quiet.
    fn best_line(&self, position: &Position<V>) -> Line<V> {
        let mut line = Line::new();
        let root = Node { position, material: material(position), ply: 0, last_move: None };
        self.score(&root, -MATE, MATE, &mut line);
        let mut current = position.clone();
        let mut quiet_length = 0;
        for (index, &mv) in line.iter().enumerate() {
            current.play_unchecked(mv);
            if !current.in_check() {
                quiet_length = index + 1;
            }
        }
        line.truncate(quiet_length);
        line
    }

    /// Returns the node's score. If that is above `alpha`, the empty `line` gets the best moves.
    fn score(&self, node: &Node<V>, mut alpha: i32, beta: i32, line: &mut Line<V>) -> i32 {
        let position = node.position;
        let us = position.turn();
        let attacks = [AttackMap::of(position, us), AttackMap::of(position, !us)];
        let static_score = node.material + positional_score(position, &attacks[0], &attacks[1]);
        let in_check = position.in_check();
        if node.ply == MAX_SEARCH_PLIES || (!in_check && static_score >= beta) {
            return static_score;
        }
        // A side that is not in check may also choose to capture nothing.
        let mut best = if in_check { node.ply as i32 - MATE } else { static_score };
        alpha = alpha.max(best);
        let targets = match node.last_move {
            _ if in_check => V::tables().all_squares,
            Some(last_move) if node.ply >= RECAPTURE_PLY => last_move.to().bit(),
            _ => position.side(!us) & attacks[0].all(),
        };
        if !targets.any() {
            return best;
        }
        let mut queue = MoveQueue::default();
        queue.add_moves(position, targets, &attacks, &self.history, node.ply);
        while let Some(ranked) = queue.pop_best() {
            let is_mated_so_far = best < MAX_SEARCH_PLIES as i32 + 1 - MATE;
            let mv = ranked.mv();
            let (gain, _) = gain_and_risk(position, mv);
            let is_futile = !in_check && static_score + gain + PLY_MARGIN <= alpha;
            if is_futile || (ranked.loses_piece() && !is_mated_so_far) {
                continue;
            }
            let child = Node {
                position: &position.after(mv),
                material: -node.material - gain,
                ply: node.ply + 1,
                last_move: Some(mv),
            };
            let mut rest = Line::new();
            let score = -self.score(&child, -beta, -alpha, &mut rest);
            best = best.max(score);
            if score > alpha {
                alpha = score;
                line.clear();
                line.push(mv);
                line.extend(rest);
            }
            if score >= beta {
                break;
            }
        }
        best
    }
}

impl<V: Variant> LeafFinder for Quiescence<V> {
    fn move_to_leaf(&self, packed: &mut [u8]) -> Option<Leaf> {
        let mut position = Packed::<V>::from_row(packed).position();
        let mut leaf = Leaf { plies: 0, last_move: 0 };
        // The search stops at a depth, so its line may end before the captures do.
        while leaf.plies < MAX_LINE_PLIES {
            let line = self.best_line(&position);
            let Some(last) = line.last() else { break };
            leaf = Leaf { plies: leaf.plies + line.len() as u16, last_move: last.code() };
            line.iter().for_each(|&mv| position.play_unchecked(mv));
        }
        if leaf.plies == 0 {
            return None;
        }
        packed.copy_from_slice(Packed::new(&position).bytes());
        Some(leaf)
    }
}
