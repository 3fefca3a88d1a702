//! A game as a list of the stones that were added and removed.
//!
//! Captures are found once, when the list is built. After that, no rules are needed to replay it.

use kifuset_core::Color;

use super::{Board, Point, Position, Size, Toggle};

/// One move of a [`GoLine`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct GoMove {
    pub color: Color,
    /// The point of the stone, or `None` for a pass.
    pub point: Option<Point>,
    /// How many of the line's toggles make the board before this move.
    toggles_before: u32,
    /// The point at which the ko rule forbade this move's side to play.
    pub ko: Option<Point>,
    /// How many enemy stones the move captured.
    pub captured: u16,
}

/// The moves of a game, with every change that they and the setup made to the board.
#[derive(Clone, Debug)]
pub(crate) struct GoLine {
    pub size: Size,
    pub moves: Vec<GoMove>,
    toggles: Vec<Toggle>,
    /// The side to move after the last move.
    pub final_turn: Color,
    /// The ko point after the last move.
    final_ko: Option<Point>,
}

/// What leads from one position of a line to the next.
pub(crate) struct PositionChange<'a> {
    pub toggles: &'a [Toggle],
    /// The side to move in the new position.
    pub turn: Color,
    /// The ko point in the new position.
    pub ko: Option<Point>,
}

impl PositionChange<'_> {
    pub fn apply_to(&self, position: &mut Position) {
        for &toggle in self.toggles {
            position.board.toggle(toggle);
        }
        position.turn = self.turn;
        position.ko = self.ko;
    }
}

impl GoLine {
    /// One change for each position, the last one included. The first starts from an empty board.
    pub fn changes(&self) -> impl Iterator<Item = PositionChange<'_>> {
        let before_moves =
            self.moves.iter().map(|mv| (mv.toggles_before as usize, mv.color, mv.ko));
        let at_end = (self.toggles.len(), self.final_turn, self.final_ko);
        let mut start = 0;
        before_moves.chain([at_end]).map(move |(end, turn, ko)| {
            let toggles = &self.toggles[start..end];
            start = end;
            PositionChange { toggles, turn, ko }
        })
    }

    /// The position after `ply` moves, or the final position if the line is shorter.
    pub fn position(&self, ply: usize) -> Position {
        let mut position = Position::start(self.size);
        for change in self.changes().take(ply.saturating_add(1)) {
            change.apply_to(&mut position);
        }
        position
    }

    /// The same game, with the stones of its first `count` moves as a part of its setup.
    pub fn without_first_moves(&self, count: usize) -> Self {
        Self { moves: self.moves[count..].to_vec(), ..self.clone() }
    }

    pub fn final_position(&self) -> Position {
        self.position(usize::MAX)
    }
}

/// Builds a [`GoLine`] move by move. It does not check ko, suicide, or whose turn it is.
pub(crate) struct GoLineBuilder {
    pub board: Board,
    pub line: GoLine,
}

impl GoLineBuilder {
    pub fn new(size: Size) -> Self {
        let line = GoLine {
            size,
            moves: Vec::new(),
            toggles: Vec::new(),
            final_turn: Color::Black,
            final_ko: None,
        };
        Self { board: Board::new(size), line }
    }

    pub fn starting_at(position: &Position) -> Self {
        let mut builder = Self::new(position.board.size());
        for stone in position.board.stones() {
            builder.set(stone.point, Some(stone.color));
        }
        builder.line.final_turn = position.turn;
        builder.line.final_ko = position.ko;
        builder
    }

    /// Makes room for this many moves, and for about one captured stone in four moves.
    pub fn reserve(&mut self, moves: usize) {
        self.line.moves.reserve(moves);
        self.line.toggles.reserve(moves + moves / 4);
    }

    /// Overwrites a point, as a setup does. It captures nothing.
    pub fn set(&mut self, point: Point, stone: Option<Color>) {
        let old_stone = self.board.get(point);
        if old_stone == stone {
            return;
        }
        // One toggle removes the old stone, and another adds the new one.
        for color in old_stone.into_iter().chain(stone) {
            self.board.toggle(Toggle { point, color });
            self.line.toggles.push(Toggle { point, color });
        }
        self.line.final_ko = None;
    }

    /// Plays a move, and returns its changes, with the new stone first. The point must be empty.
    #[inline]
    pub fn play(&mut self, color: Color, point: Option<Point>) -> &[Toggle] {
        let line = &mut self.line;
        let toggles_before = line.toggles.len();
        if let Some(point) = point {
            self.board.play(color, point, &mut line.toggles);
        }
        let changes = &line.toggles[toggles_before..];
        line.moves.push(GoMove {
            color,
            point,
            toggles_before: toggles_before as u32,
            // A side that moves twice in a row is not bound by the ko that it made.
            ko: if line.final_turn == color { line.final_ko } else { None },
            captured: changes.iter().filter(|stone| stone.color != color).count() as u16,
        });
        line.final_turn = !color;
        line.final_ko = self.board.ko_after(changes);
        changes
    }

    /// Takes back the last move.
    pub fn undo(&mut self) {
        let Some(mv) = self.line.moves.pop() else { return };
        for toggle in self.line.toggles.drain(mv.toggles_before as usize..) {
            self.board.toggle(toggle);
        }
        self.line.final_turn = mv.color;
        self.line.final_ko = mv.ko;
    }
}
