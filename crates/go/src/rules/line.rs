//! A game as the stones that came and went, so that it can be walked again without the rules.

use super::{Board, Point, Position, Size, Toggle};
use kifuset_core::Color;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Played {
    pub color: Color,
    /// `None` is a pass.
    pub point: Option<Point>,
    /// How many of the line's toggles make the board before this move.
    toggles_before: u32,
    /// Where a ko forbade this move's side to play.
    pub ko: Option<Point>,
    /// Enemy stones taken.
    pub captured: u16,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub size: Size,
    pub moves: Vec<Played>,
    toggles: Vec<Toggle>,
    /// The side to move at the end, and where a ko forbids it to play.
    pub next: (Color, Option<Point>),
}

impl Line {
    /// For each position, the last included: what changed since the one before, the side to move
    /// and its ko.
    pub fn steps(&self) -> impl Iterator<Item = (&[Toggle], Color, Option<Point>)> {
        let moves = self.moves.iter().map(|mv| (mv.toggles_before as usize, mv.color, mv.ko));
        let mut done = 0;
        moves.chain([(self.toggles.len(), self.next.0, self.next.1)]).map(move |(end, turn, ko)| {
            (&self.toggles[std::mem::replace(&mut done, end)..end], turn, ko)
        })
    }

    /// After `ply` moves, or after all if there are fewer.
    pub fn position(&self, ply: usize) -> Position {
        let mut position = Position::start(self.size);
        for (toggles, turn, ko) in self.steps().take(ply.saturating_add(1)) {
            toggles.iter().for_each(|&toggle| position.board.toggle(toggle));
            (position.turn, position.ko) = (turn, ko);
        }
        position
    }
}

/// Makes a [`Line`]. It replays what it is given, and referees neither ko, suicide nor turns.
pub(crate) struct Replay {
    pub board: Board,
    pub line: Line,
}

impl Replay {
    pub fn new(size: Size) -> Self {
        let line =
            Line { size, moves: Vec::new(), toggles: Vec::new(), next: (Color::Black, None) };
        Self { board: Board::new(size), line }
    }

    pub fn from(position: &Position) -> Self {
        let mut replay = Self::new(position.board.size());
        position.board.stones().for_each(|stone| replay.set(stone.point, Some(stone.color)));
        replay.line.next = (position.turn, position.ko);
        replay
    }

    pub fn reserve(&mut self, moves: usize) {
        self.line.moves.reserve(moves);
        self.line.toggles.reserve(moves + moves / 4);
    }

    /// Overwrites a point, and captures nothing.
    pub fn set(&mut self, point: Point, stone: Option<Color>) {
        let old = self.board.get(point);
        for color in old.into_iter().chain(stone).filter(|_| old != stone) {
            self.board.toggle(Toggle { point, color });
            self.line.toggles.push(Toggle { point, color });
            self.line.next.1 = None;
        }
    }

    /// The point must be empty. Returns what changed.
    #[inline]
    pub fn play(&mut self, color: Color, point: Option<Point>) -> &[Toggle] {
        let Line { moves, toggles, next, .. } = &mut self.line;
        let before = toggles.len();
        if let Some(point) = point {
            self.board.play(color, point, toggles);
        }
        let changes = &toggles[before..];
        moves.push(Played {
            color,
            point,
            toggles_before: before as u32,
            ko: next.1.filter(|_| next.0 == color),
            captured: changes.iter().filter(|stone| stone.color != color).count() as u16,
        });
        *next = (!color, self.board.ko_after(changes));
        changes
    }

    /// Takes back the last move.
    pub fn undo(&mut self) {
        if let Some(played) = self.line.moves.pop() {
            let changes = self.line.toggles.drain(played.toggles_before as usize..);
            changes.for_each(|toggle| self.board.toggle(toggle));
            self.line.next = (played.color, played.ko);
        }
    }
}
