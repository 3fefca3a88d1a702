//! The endings that need more than a move list: repetition and the entering-king declaration.

use std::fmt::Write;

use super::bitboard::Bits;
use super::{Kind, Move, Position, Variant};
use kifuset_core::{Color, Outcome, Reason};

const BUCKETS: usize = 2048;

/// The positions of a game so far.
pub(crate) struct History<V: Variant> {
    positions: Vec<Position<V>>,
    moves: Vec<Move<V>>,
    /// Visits by hash. It spares nearly every move a scan of the game.
    visits: [u8; BUCKETS],
}

impl<V: Variant> History<V> {
    pub fn new(start: Position<V>) -> Self {
        let mut history = Self {
            positions: Vec::with_capacity(128),
            moves: Vec::with_capacity(128),
            visits: [0; _],
        };
        history.push(start);
        history
    }

    /// From the start to the current position.
    pub fn positions(&self) -> &[Position<V>] {
        &self.positions
    }

    pub fn moves(&self) -> &[Move<V>] {
        &self.moves
    }

    /// The USI command that sets up the current position by its moves.
    pub fn usi(&self) -> String {
        let mut line = format!("position sfen {}", self.positions[0]);
        line += if self.moves.is_empty() { "" } else { " moves" };
        self.moves.iter().for_each(|mv| _ = write!(line, " {mv}"));
        line
    }

    pub fn current(&self) -> &Position<V> {
        &self.positions[self.positions.len() - 1]
    }

    /// The move must be legal.
    pub fn play(&mut self, mv: Move<V>) {
        self.push(self.current().after(mv));
        self.moves.push(mv);
    }

    fn push(&mut self, position: Position<V>) {
        let visits = &mut self.visits[position.key() as usize % BUCKETS];
        *visits = visits.saturating_add(1);
        self.positions.push(position);
    }

    /// The result, if the rules end the game here. A side that may declare is taken to do so.
    pub fn ending(&self) -> Option<(Outcome, Reason)> {
        let current = self.current();
        self.repetition().or_else(|| match current.count_moves() {
            _ if current.may_declare() => {
                Some((Outcome::win_for(current.turn()), Reason::Declaration))
            }
            0 => Some((Outcome::win_for(!current.turn()), Reason::Mate)),
            _ => None,
        })
    }

    /// The result, if the current position has now stood four times.
    pub fn repetition(&self) -> Option<(Outcome, Reason)> {
        let current = self.current();
        if self.visits[current.key() as usize % BUCKETS] < 4 {
            return None;
        }
        let occurrences = self.positions.iter().enumerate().rev();
        let (first, _) = occurrences.filter(|(_, position)| *position == current).nth(3)?;
        let always_checked = |color: Color| {
            let cycle = self.positions[first + 1..].iter();
            cycle.filter(|position| position.turn() == color).all(Position::in_check)
        };
        let victim = [current.turn(), !current.turn()].into_iter().find(|&c| always_checked(c));
        Some(match victim {
            Some(color) => (Outcome::win_for(color), Reason::PerpetualCheck),
            None if V::RULES.repetition_loses_for_black => (Outcome::White, Reason::Repetition),
            None => (Outcome::Draw, Reason::Repetition),
        })
    }
}

impl<V: Variant> Position<V> {
    /// Whether a game that ends here for `reason` would end the same way with the colours swapped.
    pub(crate) fn result_survives_swap(&self, reason: Reason) -> bool {
        match reason {
            Reason::Repetition => !V::RULES.repetition_loses_for_black,
            // White may declare with 27 points, but Black needs 28.
            Reason::Declaration => self.declaration_points() != 27,
            _ => true,
        }
    }

    /// Whether the side to move may claim a win by the 27-point rule.
    pub(crate) fn may_declare(&self) -> bool {
        let us = self.turn();
        let entered = self.side(us) & V::tables().far_ranks[us.index()][V::RULES.zone];
        V::RULES.has_declaration
            && self.king(us).is_some_and(|king| king.in_zone_of(us))
            && entered.count() > 10
            && self.declaration_points() >= [28, 27][us.index()]
            && !self.in_check()
    }

    /// The mover's hand and pieces in the zone: 5 for a rook or bishop, 0 for the king, else 1.
    fn declaration_points(&self) -> u32 {
        let us = self.turn();
        let points = |kind: Kind| match kind.unpromoted() {
            Kind::ROOK | Kind::BISHOP => 5,
            Kind::KING => 0,
            _ => 1,
        };
        let entered =
            self.pieces().filter(|(square, piece)| piece.color() == us && square.in_zone_of(us));
        let held = Kind::IN_HAND.map(|kind| points(kind) * u32::from(self.held(us, kind)));
        entered.map(|(_, piece)| points(piece.kind())).chain(held).sum()
    }
}
