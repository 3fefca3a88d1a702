//! Principal variation search, with iterative deepening and quiescence search.
//!
//! A mate score at the root is a proof. That is because no move is pruned while all the moves tried
//! so far lose to a mate, and because no pruning rule returns an unproven mate score.

use kifuset_core::Color;

use super::attack_map::AttackMap;
use super::eval::{gain_and_risk, material, positional_score};
use super::history_table::HistoryTable;
use super::node::{MAX_PLY, Node, Progress};
use super::order::{MoveQueue, RankedMove};
use super::score::{MATE, PROVEN_MATE, REPETITION_WIN, SearchResult, shift_mate};
use super::transposition::{Bound, Entry, TranspositionTable};
use crate::rules::{Bits, Move, Position, Variant};

pub(crate) const MAX_DEPTH: u8 = 48;
/// Quiescence search follows captures down to this depth.
const MIN_DEPTH: i32 = -6;
/// From this depth down, only recaptures are tried. A random position has so many captures that
/// following them all would take too long.
pub(super) const RECAPTURE_DEPTH: i32 = -2;
/// The score that one ply is assumed to gain at most, apart from material.
pub(super) const PLY_MARGIN: i32 = 250;
/// The search looks back this many plies for a repetition.
const REPETITION_PLIES: usize = 16;

/// Searches the last position of `game`. Depth 1 always finishes, and deeper iterations stop when
/// `nodes` nodes have been searched.
///
/// If `game` has only one position, both colours are treated alike. So its label stays right when
/// the colours are swapped.
pub(crate) fn search<V: Variant>(game: &[Position<V>], nodes: u64, depth: u8) -> SearchResult<V> {
    search_with_penalties(game, nodes, depth, Vec::new())
}

/// The same, but each of these first moves scores so many centipawns less, unless it wins or loses
/// outright.
pub(crate) fn search_with_penalties<V: Variant>(
    game: &[Position<V>],
    nodes: u64,
    depth: u8,
    penalties: Vec<(Move<V>, i32)>,
) -> SearchResult<V> {
    let (position, earlier) = game.split_last().expect("a game has a position");
    let mut path = Vec::with_capacity(earlier.len() + MAX_PLY);
    path.extend(earlier.iter().map(|position| (position.key(), position.in_check())));
    let estimated_nodes = nodes.min(4_u64.saturating_pow(u32::from(depth) + 4));
    let mut search = Search {
        nodes: 0,
        max_nodes: u64::MAX,
        table: TranspositionTable::for_nodes(estimated_nodes),
        history: HistoryTable::new::<V>(),
        path,
        penalties,
        black_loses_repetition: V::RULES.repetition_loses_for_black && !earlier.is_empty(),
        result: SearchResult { best: None, score: -MATE },
    };
    for depth in 1..=i32::from(depth.min(MAX_DEPTH)) {
        let root = Node { position, material: material(position), depth, ply: 0, last_move: None };
        let Ok(score) = search.score(&root, -MATE, MATE) else { break };
        search.result.score = score;
        if score.abs() >= PROVEN_MATE {
            break;
        }
        search.max_nodes = nodes;
    }
    search.result
}

/// The state of one search.
struct Search<V: Variant> {
    nodes: u64,
    max_nodes: u64,
    table: TranspositionTable,
    history: HistoryTable,
    /// The key of each position that leads to the current one, and whether it is in check.
    path: Vec<(u64, bool)>,
    penalties: Vec<(Move<V>, i32)>,
    black_loses_repetition: bool,
    result: SearchResult<V>,
}

/// The error that ends a search when it has used all its nodes.
struct OutOfNodes;

impl<V: Variant> Search<V> {
    /// Searches a node within the window from `alpha` to `beta`, and returns its score.
    fn score(&mut self, node: &Node<V>, alpha: i32, beta: i32) -> Result<i32, OutOfNodes> {
        if self.nodes >= self.max_nodes {
            return Err(OutOfNodes);
        }
        self.nodes += 1;
        let position = node.position;
        let in_check = position.in_check();
        if node.last_move.is_some()
            && node.depth >= 0
            && let Some(score) = self.repetition_score(position, in_check)
        {
            return Ok(score);
        }
        let entry = self.table.get(position.key());
        if let Some(entry) = entry
            && i32::from(entry.depth) >= node.depth
            && node.ply > 0
        {
            let score = shift_mate(entry.score.into(), -(node.ply as i32));
            match entry.bound {
                Bound::Exact => return Ok(score),
                Bound::AtLeast if score >= beta => return Ok(score),
                Bound::AtMost if score <= alpha => return Ok(score),
                _ => {}
            }
        }
        let table_move = entry.and_then(|entry| Move::from_code(entry.best));
        let first_move = if node.ply == 0 { self.result.best } else { table_move };

        // A side with no legal move has lost, so the score starts as a mate.
        let mut progress =
            Progress { alpha, beta, score: node.ply as i32 - MATE, best: None, tried: 0 };
        self.path.push((position.key(), in_check));
        self.expand(node, in_check, first_move, &mut progress)?;
        self.path.pop();
        if progress.tried > 0 {
            self.table.put(Entry {
                key: position.key(),
                best: progress.best.or(first_move).map_or(0, Move::code),
                score: shift_mate(progress.score, node.ply as i32) as i16,
                depth: node.depth as i8,
                bound: progress.bound(alpha),
            });
        }
        Ok(progress.score)
    }

    /// The score of a position that has occurred before, as if the cycle went on until the game
    /// ends. `None` for a new position.
    #[inline]
    fn repetition_score(&self, position: &Position<V>, in_check: bool) -> Option<i32> {
        let recent = &self.path[self.path.len().saturating_sub(REPETITION_PLIES)..];
        let cycle_start = recent.iter().rposition(|&(key, _)| key == position.key())?;
        let cycle = &recent[cycle_start..];
        // The mover's positions are at the even indices, and the opponent's at the odd ones.
        let always_in_check = |first| cycle[first..].iter().step_by(2).all(|&(_, checked)| checked);
        let score = if in_check && always_in_check(0) {
            REPETITION_WIN
        } else if always_in_check(1) {
            -REPETITION_WIN
        } else if self.black_loses_repetition {
            if position.turn() == Color::Black { -REPETITION_WIN } else { REPETITION_WIN }
        } else {
            0
        };
        Some(score)
    }

    /// Evaluates a node, and searches its moves unless the evaluation is enough.
    /// `first_move` is the best move of an earlier search, and may be illegal.
    #[inline(always)]
    fn expand(
        &mut self,
        node: &Node<V>,
        in_check: bool,
        first_move: Option<Move<V>>,
        progress: &mut Progress<V>,
    ) -> Result<(), OutOfNodes> {
        let position = node.position;
        let us = position.turn();
        let attacks = [AttackMap::of(position, us), AttackMap::of(position, !us)];
        let static_score = node.material + positional_score(position, &attacks[0], &attacks[1]);
        let static_score = static_score.clamp(1 - REPETITION_WIN, REPETITION_WIN - 1);
        let only_captures = node.depth <= 0 && !in_check;
        if node.depth <= MIN_DEPTH || node.ply + 1 >= MAX_PLY {
            if !in_check || position.count_moves() > 0 {
                progress.score = static_score;
            }
            return Ok(());
        }
        if !in_check && node.ply > 0 {
            if let Some(score) =
                self.early_score(node, static_score, progress.alpha, progress.beta)?
            {
                progress.score = score;
                return Ok(());
            }
            if only_captures {
                // The mover may also choose to capture nothing.
                progress.score = static_score;
                progress.alpha = progress.alpha.max(static_score);
            }
        }

        let first_move = first_move.filter(|&mv| !only_captures && position.is_legal(mv));
        if let Some(mv) = first_move
            && self.try_move(node, mv, in_check, 0, progress)?
        {
            return Ok(());
        }
        let targets = if !only_captures {
            V::tables().all_squares
        } else if let Some(last_move) = node.last_move
            && node.depth <= RECAPTURE_DEPTH
        {
            last_move.to().bit()
        } else {
            position.side(!us) & attacks[0].all()
        };
        let mut queue = MoveQueue::default();
        if targets.any() {
            queue.add_moves(position, targets, &attacks, &self.history, node.ply);
        }
        self.try_queued_moves(node, &mut queue, first_move, in_check, static_score, progress)
    }

    /// The score of a node that is not in check, if it is clear without searching the node's moves.
    #[inline(always)]
    fn early_score(
        &mut self,
        node: &Node<V>,
        static_score: i32,
        alpha: i32,
        beta: i32,
    ) -> Result<Option<i32>, OutOfNodes> {
        // Near the leaves, a mover who is far enough ahead is assumed to stay ahead.
        let is_null_window = beta - alpha == 1 && beta.abs() < REPETITION_WIN;
        let is_near_leaves = node.depth <= 0 || (is_null_window && node.depth <= 3);
        if is_near_leaves && static_score - PLY_MARGIN * node.depth.max(0) >= beta {
            return Ok(Some(static_score));
        }
        if node.depth > RECAPTURE_DEPTH && node.position.mate_in_one().is_some() {
            return Ok(Some(MATE - node.ply as i32 - 1));
        }
        // This is null move pruning. With pieces to drop, passing is almost never the best move.
        if is_null_window && node.depth >= 2 && static_score >= beta && node.last_move.is_some() {
            let mut position = node.position.clone();
            position.pass();
            let after_pass = Node {
                position: &position,
                material: -node.material,
                depth: (node.depth - 3 - node.depth / 4).max(0),
                ply: node.ply + 1,
                last_move: None,
            };
            if -self.score(&after_pass, -beta, -alpha)? >= beta {
                return Ok(Some(beta));
            }
        }
        Ok(None)
    }

    /// Searches the moves of `queue`, best first, until one causes a cutoff.
    /// Moves that are unlikely to raise `alpha` are pruned.
    #[inline(always)]
    fn try_queued_moves(
        &mut self,
        node: &Node<V>,
        queue: &mut MoveQueue,
        already_tried: Option<Move<V>>,
        in_check: bool,
        static_score: i32,
        progress: &mut Progress<V>,
    ) -> Result<(), OutOfNodes> {
        let position = node.position;
        let depth = node.depth;
        let mut queue_has_quiet_moves = true;
        while let Some(ranked) = queue.pop_best() {
            let mv = ranked.mv();
            if Some(mv) == already_tried {
                continue;
            }
            let (gain, _) = gain_and_risk(position, mv);
            let is_quiet = gain <= 0 && !ranked.gives_check();
            let may_prune = node.ply > 0 && progress.score > -REPETITION_WIN;
            if may_prune {
                let best_case = static_score + gain.max(0) + PLY_MARGIN * depth.max(1);
                let is_futile =
                    !in_check && !ranked.gives_check() && depth <= 3 && best_case <= progress.alpha;
                let is_late = is_quiet && progress.tried >= 3 + 2 * depth * depth.max(0);
                if is_futile {
                    progress.score = progress.score.max(best_case);
                }
                if is_quiet && queue_has_quiet_moves && (is_futile || is_late) {
                    // The other quiet moves would be pruned too, so they are removed all at once.
                    queue_has_quiet_moves = false;
                    queue.retain(|other| {
                        other.gives_check() || gain_and_risk(position, other.mv()).0 > 0
                    });
                }
                if is_futile || is_late || is_blunder(ranked, depth) {
                    continue;
                }
            }
            let reduction = if is_quiet || ranked.loses_piece() {
                late_move_reduction(depth, progress.tried)
            } else {
                0
            };
            if self.try_move(node, mv, in_check, reduction, progress)? {
                break;
            }
        }
        Ok(())
    }

    /// Searches one move and updates `progress`. Returns whether the move causes a beta cutoff.
    fn try_move(
        &mut self,
        node: &Node<V>,
        mv: Move<V>,
        in_check: bool,
        reduction: i32,
        progress: &mut Progress<V>,
    ) -> Result<bool, OutOfNodes> {
        let position = &node.position.after(mv);
        let (gain, _) = gain_and_risk(node.position, mv);
        // The first answer to a check costs no depth, so that forcing lines are seen to their end.
        let is_extended =
            in_check && progress.tried == 0 && node.depth > 0 && node.ply > 0 && node.ply < 8;
        let depth = node.depth - i32::from(!is_extended);
        let child = |depth| Node {
            position,
            material: -node.material - gain,
            depth,
            ply: node.ply + 1,
            last_move: Some(mv),
        };
        let penalty = if node.ply == 0 { self.penalty_of(mv) } else { 0 };
        let alpha = shift_ordinary(progress.alpha, penalty);
        let beta = progress.beta;

        // A later move first gets a cheap search with a null window, and a full search only if it
        // beats `alpha` there. Without the cheap search, `score` stays above `alpha`.
        let tries_null_window =
            progress.tried > 0 && node.depth > 0 && (reduction > 0 || beta - alpha > 1);
        let mut score = beta;
        if tries_null_window {
            let reduced_depth = (depth - reduction).max(0);
            score = -self.score(&child(reduced_depth), -alpha - 1, -alpha)?;
        }
        if score > alpha {
            score = -self.score(&child(depth), -beta, -alpha)?;
        }

        let is_best = score > alpha;
        let score = shift_ordinary(score, -penalty);
        progress.tried += 1;
        progress.score = progress.score.max(score);
        if is_best {
            progress.alpha = score;
            progress.best = Some(mv);
            if node.ply == 0 {
                self.result.best = Some(mv);
                // An unfinished iteration must not report a lost game, as it has moves left to try.
                if score > -PROVEN_MATE {
                    self.result.score = score;
                }
            }
        }
        if gain <= 0 && node.depth > 0 {
            if score >= beta {
                self.history.record_cutoff(node.position, mv, node.ply, node.depth);
            } else {
                self.history.record_failure(node.position, mv, node.depth);
            }
        }
        Ok(score >= beta)
    }

    #[cold]
    fn penalty_of(&self, mv: Move<V>) -> i32 {
        self.penalties.iter().find(|(other, _)| *other == mv).map_or(0, |&(_, penalty)| penalty)
    }
}

/// Adds to a score, unless it stands for a mate or a repetition that decides the game.
#[inline(always)]
fn shift_ordinary(score: i32, change: i32) -> i32 {
    if change == 0 || score.abs() >= REPETITION_WIN {
        return score;
    }
    (score + change).clamp(1 - REPETITION_WIN, REPETITION_WIN - 1)
}

/// Whether a move seems to lose its piece, so near the leaves that it is not worth a search.
#[inline(always)]
fn is_blunder(ranked: RankedMove, depth: i32) -> bool {
    let max_depth = if ranked.gives_check() { 1 } else { 2 };
    ranked.loses_piece() && depth <= max_depth
}

/// The number of plies that a weak move loses from its depth, when `tried` moves came before it.
#[inline(always)]
fn late_move_reduction(depth: i32, tried: i32) -> i32 {
    if depth < 2 || tried < 2 {
        0
    } else if depth < 4 || tried < 6 {
        1
    } else {
        2
    }
}
