//! [`GameHistory`]: the positions of a game, and the endings that the rules decide.

use std::fmt::Write;

use kifuset_core::{Color, Error, Outcome, PackedPosition, Reason, Result, RowsView};

use super::{Move, Packed, Position, Sfen, Variant};

/// The number of hash buckets in which visits are counted.
const BUCKETS: usize = 2048;
/// A game ends when the same position occurs this many times.
pub(crate) const REPETITIONS: u8 = 4;

/// The positions and moves of a game so far.
pub(crate) struct GameHistory<V: Variant> {
    positions: Vec<Position<V>>,
    moves: Vec<Move<V>>,
    /// The number of positions in each hash bucket. A low count rules out a repetition, so most
    /// moves need no scan of the whole game.
    visits: [u8; BUCKETS],
}

impl<V: Variant> GameHistory<V> {
    pub fn new(start: Position<V>) -> Self {
        let mut history = Self {
            positions: Vec::with_capacity(128),
            moves: Vec::with_capacity(128),
            visits: [0; _],
        };
        history.push(start);
        history
    }

    /// See [`Referee`](kifuset_core::Referee) for lines.
    pub fn of_line(line: RowsView) -> Result<Self> {
        let start = line.positions().next().ok_or_else(|| Error::data("there is no position"))?;
        let mut history = Self::new(Packed::from_row(start).position());
        for mv in line.labels().iter().map_while(|labels| Move::from_code(labels.move_code)) {
            history.play(mv);
        }
        Ok(history)
    }

    /// All positions, from the first to the current one.
    pub fn positions(&self) -> &[Position<V>] {
        &self.positions
    }

    pub fn moves(&self) -> &[Move<V>] {
        &self.moves
    }

    /// The USI `position` command for the current position, with all the moves that led to it.
    /// The first position has the number of the move after `moves_before` others.
    pub fn usi(&self, moves_before: u32) -> String {
        let start = Sfen::new(self.positions[0].setup(), moves_before + 1);
        let mut line = format!("position sfen {start}");
        if !self.moves.is_empty() {
            line += " moves";
        }
        for mv in &self.moves {
            _ = write!(line, " {mv}");
        }
        line
    }

    pub fn current(&self) -> &Position<V> {
        &self.positions[self.positions.len() - 1]
    }

    /// Plays a move. The move must be legal.
    pub fn play(&mut self, mv: Move<V>) {
        self.push(self.current().after(mv));
        self.moves.push(mv);
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) {
        if self.moves.pop().is_some() {
            let visits = &mut self.visits[self.current().key() as usize % BUCKETS];
            // A count that has reached its limit is no longer exact, so it must stay there.
            *visits -= u8::from(*visits < u8::MAX);
            self.positions.pop();
        }
    }

    fn push(&mut self, position: Position<V>) {
        let visits = &mut self.visits[position.key() as usize % BUCKETS];
        *visits = visits.saturating_add(1);
        self.positions.push(position);
    }

    /// The result, if the rules end the game here.
    pub fn ending(&self) -> Option<(Outcome, Reason)> {
        self.repetition().or_else(|| self.current().ending())
    }

    /// The result, if the current position has now occurred four times.
    pub fn repetition(&self) -> Option<(Outcome, Reason)> {
        let current = self.current();
        if self.visits[current.key() as usize % BUCKETS] < REPETITIONS {
            return None;
        }
        let newest_first = self.positions.iter().enumerate().rev();
        let mut occurrences = newest_first.filter(|(_, position)| *position == current);
        let (first, _) = occurrences.nth(usize::from(REPETITIONS) - 1)?;

        let cycle = &self.positions[first + 1..];
        let was_always_in_check = |color: Color| {
            cycle.iter().filter(|position| position.turn() == color).all(Position::in_check)
        };
        for color in [current.turn(), !current.turn()] {
            if was_always_in_check(color) {
                return Some((Outcome::win_for(color), Reason::PerpetualCheck));
            }
        }
        let outcome =
            if V::RULES.repetition_loses_for_black { Outcome::White } else { Outcome::Draw };
        Some((outcome, Reason::Repetition))
    }
}

impl<V: Variant> Position<V> {
    /// The result, if the position alone ends the game. A side that may declare a win always does.
    pub(crate) fn ending(&self) -> Option<(Outcome, Reason)> {
        if self.may_declare() {
            Some((Outcome::win_for(self.turn()), Reason::Declaration))
        } else if self.count_moves() == 0 {
            Some((Outcome::win_for(!self.turn()), Reason::Mate))
        } else {
            None
        }
    }
}
