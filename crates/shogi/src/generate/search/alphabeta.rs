//! Principal variation search with iterative deepening and quiescence.
//!
//! No move is pruned while all that were tried lose to a mate, and no shortcut returns a mate
//! score, so a mate at the root is a proof.

use super::MAX_PLY;
use super::eval::{Control, gain_and_stake, material, placement};
use super::order::{Candidates, Experience};
use super::table::{Bound, Entry, Table};
use crate::rules::bitboard::Bits;
use crate::rules::{Move, Position, Variant};
use kifuset_core::{Color, Labels, MATE_EVAL};

const MATE: i32 = 32000;
const PROVEN: i32 = MATE - 1000;
/// A win by repetition. It takes the opponent's help to repeat three more times, so it is no proof.
const REPETITION: i32 = 25000;
pub(crate) const MAX_DEPTH: u8 = 48;
/// How far captures are followed past the nominal depth.
const QUIET_DEPTH: i32 = -6;
/// From here on only recaptures are tried, or scattered positions would take forever.
const RECAPTURE_DEPTH: i32 = -2;
/// How much a ply may gain without winning material.
const PLY_MARGIN: i32 = 250;

/// The result of a search.
pub(crate) struct Found<V: Variant> {
    pub best: Option<Move<V>>,
    pub score: i32,
}

impl<V: Variant> Found<V> {
    /// Writes the move and the eval, and the value if a mate is proven.
    pub fn label(&self, labels: &mut Labels) {
        labels.move_code = self.best.map_or(0, Move::code);
        labels.eval = self.score as f32;
        if self.score.abs() >= PROVEN {
            labels.value = self.score.signum() as f32;
            labels.eval = labels.value * MATE_EVAL;
            labels.swappable = true;
        } else if self.score.abs() == REPETITION && V::RULES.repetition_loses_for_black {
            labels.swappable = false;
        }
    }
}

/// Searches the last of `game`'s positions. Depth 1 always finishes, and deeper ones stop at `nodes`.
///
/// A position on its own is scored without regard to colour, so that its label survives a swap.
pub(crate) fn search<V: Variant>(game: &[Position<V>], nodes: u64, depth: u8) -> Found<V> {
    let (position, earlier) = game.split_last().expect("a game has a position");
    let mut line = Vec::with_capacity(earlier.len() + MAX_PLY);
    line.extend(earlier.iter().map(|position| (position.key(), position.in_check())));
    let mut search = Search {
        nodes: 0,
        limit: u64::MAX,
        table: Table::for_nodes(nodes.min(4_u64.saturating_pow(u32::from(depth) + 4))),
        experience: Experience::new::<V>(),
        line,
        black_loses_repetition: V::RULES.repetition_loses_for_black && !earlier.is_empty(),
        found: Found { best: None, score: -MATE },
    };
    for depth in 1..=i32::from(depth.min(MAX_DEPTH)) {
        let root = Node { position, balance: material(position), depth, ply: 0, last: None };
        let Some(score) = search.score(&root, -MATE, MATE) else { break };
        search.found.score = score;
        if score.abs() >= PROVEN {
            break;
        }
        search.limit = nodes;
    }
    search.found
}

struct Node<'a, V: Variant> {
    position: &'a Position<V>,
    /// The mover's lead in material.
    balance: i32,
    depth: i32,
    ply: usize,
    /// `None` at the root and after a pass.
    last: Option<Move<V>>,
}

struct Search<V: Variant> {
    nodes: u64,
    limit: u64,
    table: Table,
    experience: Experience,
    /// The key of each position that leads to the current one, and whether it is in check.
    line: Vec<(u64, bool)>,
    black_loses_repetition: bool,
    found: Found<V>,
}

/// The moves of one node that were searched so far.
struct Progress<V> {
    alpha: i32,
    beta: i32,
    score: i32,
    best: Option<Move<V>>,
    tried: i32,
}

impl<V: Variant> Search<V> {
    /// `None` once the budget is spent.
    fn score(&mut self, node: &Node<V>, alpha: i32, beta: i32) -> Option<i32> {
        if self.nodes >= self.limit {
            return None;
        }
        self.nodes += 1;
        let (position, in_check) = (node.position, node.position.in_check());
        if node.last.is_some()
            && node.depth >= 0
            && let Some(score) = self.repetition(position, in_check)
        {
            return Some(score);
        }
        let entry = self.table.get(position.key());
        if let Some(entry) =
            entry.filter(|entry| i32::from(entry.depth) >= node.depth && node.ply > 0)
        {
            let score = shift_mate(entry.score.into(), -(node.ply as i32));
            match entry.bound {
                Bound::Exact => return Some(score),
                Bound::AtLeast if score >= beta => return Some(score),
                Bound::AtMost if score <= alpha => return Some(score),
                _ => {}
            }
        }
        let hint = entry.and_then(|entry| Move::from_code(entry.best));
        let hint = if node.ply == 0 { self.found.best } else { hint };

        // With no move the game is lost.
        let mut progress =
            Progress { alpha, beta, score: node.ply as i32 - MATE, best: None, tried: 0 };
        self.line.push((position.key(), in_check));
        self.expand(node, in_check, hint, &mut progress)?;
        self.line.pop();
        let Progress { score, best, tried, .. } = progress;
        if tried > 0 {
            self.table.put(Entry {
                key: position.key(),
                best: best.or(hint).map_or(0, Move::code),
                score: shift_mate(score, node.ply as i32) as i16,
                depth: node.depth as i8,
                bound: match best {
                    None if score <= alpha => Bound::AtMost,
                    _ if score >= beta => Bound::AtLeast,
                    _ => Bound::Exact,
                },
            });
        }
        Some(score)
    }

    /// The score of a position that has stood before, as if the cycle went on to the end.
    #[inline]
    fn repetition(&self, position: &Position<V>, in_check: bool) -> Option<i32> {
        let recent = &self.line[self.line.len().saturating_sub(16)..];
        let cycle = &recent[recent.iter().rposition(|&(key, _)| key == position.key())?..];
        let always_checked = |first| cycle[first..].iter().step_by(2).all(|&(_, checked)| checked);
        Some(match position.turn() {
            _ if in_check && always_checked(0) => REPETITION,
            _ if always_checked(1) => -REPETITION,
            Color::Black if self.black_loses_repetition => -REPETITION,
            Color::White if self.black_loses_repetition => REPETITION,
            _ => 0,
        })
    }

    #[inline(always)]
    fn expand(
        &mut self,
        node: &Node<V>,
        in_check: bool,
        hint: Option<Move<V>>,
        progress: &mut Progress<V>,
    ) -> Option<()> {
        let (position, depth, us) = (node.position, node.depth, node.position.turn());
        let control = [Control::of(position, us), Control::of(position, !us)];
        let standing = node.balance + placement(position, &control[0], &control[1]);
        let standing = standing.clamp(1 - REPETITION, REPETITION - 1);
        let is_quiescent = depth <= 0 && !in_check;
        if depth <= QUIET_DEPTH || node.ply + 1 >= MAX_PLY {
            if !in_check || position.count_moves() > 0 {
                progress.score = standing;
            }
            return Some(());
        }
        if !in_check && node.ply > 0 {
            if let Some(score) = self.shortcut(node, standing, progress.alpha, progress.beta)? {
                progress.score = score;
                return Some(());
            }
            if is_quiescent {
                (progress.score, progress.alpha) = (standing, progress.alpha.max(standing));
            }
        }

        let hint = hint.filter(|&mv| !is_quiescent && position.is_legal(mv));
        if let Some(mv) = hint
            && self.try_move(node, mv, in_check, 0, progress)?
        {
            return Some(());
        }
        let within = match node.last {
            _ if !is_quiescent => V::tables().all_squares,
            Some(last) if depth <= RECAPTURE_DEPTH => last.to().bit(),
            _ => position.side(!us) & control[0].all(),
        };
        let mut candidates = Candidates::default();
        if within.any() {
            self.experience.rank(position, within, &control, node.ply, &mut candidates);
        }
        let mut quiets_remain = true;
        while let Some(candidate) = candidates.take_best() {
            let mv = candidate.mv();
            if Some(mv) == hint {
                continue;
            }
            let gain = gain_and_stake(position, mv).0;
            let is_quiet = gain <= 0 && !candidate.checks();
            if node.ply > 0 && progress.score > -REPETITION {
                let hope = standing + gain.max(0) + PLY_MARGIN * depth.max(1);
                let is_futile =
                    !in_check && !candidate.checks() && depth <= 3 && hope <= progress.alpha;
                let is_late = is_quiet && progress.tried >= 3 + 2 * depth * depth.max(0);
                if is_futile {
                    progress.score = progress.score.max(hope);
                }
                if is_quiet && quiets_remain && (is_futile || is_late) {
                    quiets_remain = false;
                    candidates.retain(|other| {
                        other.checks() || gain_and_stake(position, other.mv()).0 > 0
                    });
                }
                let is_blunder =
                    candidate.loses() && depth <= if candidate.checks() { 1 } else { 2 };
                if is_futile || is_late || is_blunder {
                    continue;
                }
            }
            let reduction = match is_quiet || candidate.loses() {
                true if depth >= 2 && progress.tried >= 2 => {
                    1 + i32::from(depth >= 4 && progress.tried >= 6)
                }
                _ => 0,
            };
            if self.try_move(node, mv, in_check, reduction, progress)? {
                break;
            }
        }
        Some(())
    }

    /// The score of a node that is not in check, if it is clear without trying its moves.
    #[inline(always)]
    fn shortcut(
        &mut self,
        node: &Node<V>,
        standing: i32,
        alpha: i32,
        beta: i32,
    ) -> Option<Option<i32>> {
        let is_scout = beta - alpha == 1 && beta.abs() < REPETITION;
        if (node.depth <= 0 || is_scout && node.depth <= 3)
            && standing - PLY_MARGIN * node.depth.max(0) >= beta
        {
            return Some(Some(standing));
        }
        if node.depth > RECAPTURE_DEPTH && node.position.mate_in_one().is_some() {
            return Some(Some(MATE - node.ply as i32 - 1));
        }
        // With pieces to drop, passing is hardly ever the best move.
        if is_scout && node.depth >= 2 && standing >= beta && node.last.is_some() {
            let mut position = node.position.clone();
            position.pass();
            let (balance, depth) = (-node.balance, (node.depth - 3 - node.depth / 4).max(0));
            let passed =
                Node { position: &position, balance, depth, ply: node.ply + 1, last: None };
            if -self.score(&passed, -beta, -alpha)? >= beta {
                return Some(Some(beta));
            }
        }
        Some(None)
    }

    /// Returns whether the move refutes the line.
    fn try_move(
        &mut self,
        node: &Node<V>,
        mv: Move<V>,
        in_check: bool,
        reduction: i32,
        progress: &mut Progress<V>,
    ) -> Option<bool> {
        let (position, gain) = (&node.position.after(mv), gain_and_stake(node.position, mv).0);
        // The first answer to a check costs no depth, so forcing lines are seen to their end.
        let is_free =
            in_check && progress.tried == 0 && node.depth > 0 && node.ply > 0 && node.ply < 8;
        let depth = node.depth - i32::from(!is_free);
        let child = |depth| Node {
            position,
            balance: -node.balance - gain,
            depth,
            ply: node.ply + 1,
            last: Some(mv),
        };
        let (alpha, beta) = (progress.alpha, progress.beta);
        let is_scouted =
            progress.tried > 0 && node.depth > 0 && (reduction > 0 || beta - alpha > 1);
        let mut score = beta;
        if is_scouted {
            score = -self.score(&child((depth - reduction).max(0)), -alpha - 1, -alpha)?;
        }
        if score > alpha {
            score = -self.score(&child(depth), -beta, -alpha)?;
        }
        progress.tried += 1;
        progress.score = progress.score.max(score);
        if score > alpha {
            (progress.alpha, progress.best) = (score, Some(mv));
            // An unfinished iteration may not claim to be mated, as it has moves left to try.
            if node.ply == 0 {
                self.found.best = Some(mv);
                self.found.score = if score > -PROVEN { score } else { self.found.score };
            }
        }
        if gain <= 0 && node.depth > 0 {
            match score >= beta {
                true => self.experience.note_refutation(node.position, mv, node.ply, node.depth),
                false => self.experience.note_failure(node.position, mv, node.depth),
            }
        }
        Some(score >= beta)
    }
}

/// Moves a mate `plies` closer.
#[inline]
fn shift_mate(score: i32, plies: i32) -> i32 {
    if score.abs() >= PROVEN { score + score.signum() * plies } else { score }
}
