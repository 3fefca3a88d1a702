//! A small alpha-beta search with quiescence. It keeps nothing from one position to the next.

use arrayvec::ArrayVec;

use super::movegen::MoveList;
use super::{Kind, Move, Position, Variant};
use crate::game::{Labels, MATE_EVAL};

const MATE: i32 = 32000;
const MAX_DEPTH: i32 = 32;
/// How far captures are followed past the nominal depth.
const QUIET_DEPTH: i32 = -6;
/// From here on only recaptures are tried, or scattered positions would take forever.
const RECAPTURE_DEPTH: i32 = -2;
const MAX_PLY: usize = (MAX_DEPTH - QUIET_DEPTH + 1) as usize;
const PROVEN: i32 = MATE - MAX_PLY as i32;

/// Centipawns by [`Kind::index`].
const WORTH: [i32; 16] =
    [0, 100, 300, 350, 500, 800, 950, 550, 0, 520, 520, 520, 540, 1000, 1200, 0];

/// Labels `position` with its best move and score, and with its value if a mate is proven.
/// Depth 1 always finishes; deeper iterations count only if they end within `nodes`.
pub(super) fn label<V: Variant>(position: &Position<V>, nodes: u64, labels: &mut Labels) {
    let (best, score) = search(position, nodes);
    labels.move_code = best.map_or(0, Move::code);
    labels.eval = score as f32;
    if score.abs() >= PROVEN {
        labels.value = score.signum() as f32;
        labels.eval = labels.value * MATE_EVAL;
        labels.swappable = true;
    }
}

fn search<V: Variant>(position: &Position<V>, nodes: u64) -> (Option<Move<V>>, i32) {
    let mut search = Search { nodes: 0, limit: u64::MAX, favourites: [None; _] };
    let mut found = (None, 0);
    for depth in 1..=MAX_DEPTH {
        let root = Node { position, balance: material(position), depth, ply: 0, last: None };
        let Some(score) = search.score(&root, -MATE, MATE) else { break };
        found = (search.favourites[0], score);
        // The next iteration costs several times all before it.
        if score.abs() >= PROVEN || search.nodes.saturating_mul(3) > nodes {
            break;
        }
        search.limit = nodes;
    }
    found
}

/// The mover's material less the opponent's.
fn material<V: Variant>(position: &Position<V>) -> i32 {
    let us = position.turn();
    let on_board = position
        .pieces()
        .map(|(_, piece)| WORTH[piece.kind().index()] * if piece.color() == us { 1 } else { -1 });
    let held = Kind::IN_HAND.map(|kind| {
        WORTH[kind.index()]
            * (i32::from(position.held(us, kind)) - i32::from(position.held(!us, kind)))
    });
    on_board.chain(held).sum()
}

/// What a move adds to the mover's balance, and the worth of the piece that it risks.
#[inline]
fn gain_and_stake<V: Variant>(position: &Position<V>, mv: Move<V>) -> (i32, i32) {
    let super::Origin::Board(from) = mv.origin() else { return (0, 0) };
    let mover = position.piece_on(from).map_or(Kind::KING, |piece| piece.kind());
    let captured = position.piece_on(mv.to()).map_or(Kind::KING, |piece| piece.kind());
    let promotion = WORTH[mover.promoted().index()] - WORTH[mover.index()];
    let gain = WORTH[captured.index()] + WORTH[captured.unpromoted().index()];
    (gain + i32::from(mv.promotes()) * promotion, WORTH[mover.index()])
}

struct Node<'a, V: Variant> {
    position: &'a Position<V>,
    balance: i32,
    depth: i32,
    ply: usize,
    last: Option<Move<V>>,
}

struct Search<V> {
    nodes: u64,
    limit: u64,
    /// The last best move at each ply, which is tried early.
    favourites: [Option<Move<V>>; MAX_PLY],
}

impl<V: Variant> Search<V> {
    /// `None` once the budget is spent.
    fn score(&mut self, node: &Node<V>, mut alpha: i32, beta: i32) -> Option<i32> {
        self.nodes += 1;
        if self.nodes > self.limit {
            return None;
        }
        let position = node.position;
        let mut moves = MoveList::new();
        // With no move the game is lost. A side in check may not stand pat, so mates are proofs.
        let mut best = node.ply as i32 - MATE;
        if node.depth > 0 || position.in_check() {
            position.list_moves_to(V::tables().board, &mut moves);
            if node.depth <= QUIET_DEPTH && !moves.is_empty() {
                return Some(node.balance);
            }
        } else {
            best = node.balance;
            if best >= beta || node.depth <= QUIET_DEPTH {
                return Some(best);
            }
            alpha = alpha.max(best);
            let victims = match node.last {
                Some(last) if node.depth <= RECAPTURE_DEPTH => last.to().bit(),
                _ => position.side(!position.turn()),
            };
            position.list_moves_to(victims, &mut moves);
        }

        let mut order = self.order(node, &moves);
        while let Some(at) = (0..order.len()).max_by_key(|&at| order[at]) {
            order.swap_remove(at);
            let mv = moves.swap_remove(at);
            let child = Node {
                position: &position.after(mv),
                balance: -node.balance - gain_and_stake(position, mv).0,
                depth: node.depth - 1,
                ply: node.ply + 1,
                last: Some(mv),
            };
            let score = -self.score(&child, -beta, -alpha)?;
            best = best.max(score);
            if score > alpha {
                alpha = score;
                self.favourites[node.ply] = Some(mv);
            }
            if score >= beta {
                break;
            }
        }
        Some(best)
    }

    /// A priority for each move: large gains by small pieces first.
    #[inline]
    fn order(&self, node: &Node<V>, moves: &MoveList<V>) -> ArrayVec<i32, 1024> {
        let priority = |&mv: &Move<V>| match gain_and_stake(node.position, mv) {
            _ if node.depth > 0 && self.favourites[node.ply] == Some(mv) => i32::MAX,
            (0, _) => {
                // Ties at the root go by a hash, or labels would favour one corner of the board.
                let noise = node.position.key().wrapping_mul(2 * u64::from(mv.code()) + 1);
                -((noise >> 48) as i32)
            }
            (gain, stake) => 64 * gain - stake,
        };
        moves.iter().map(priority).collect()
    }
}
