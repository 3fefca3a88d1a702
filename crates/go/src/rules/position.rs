//! A board with a side to move: its legal moves, its text and its diagram.

use std::fmt;

use kifuset_core::{Color, Coordinates};

use super::{Board, Dihedral, Point, Size, move_name_in};

/// A board, the side to move and the ko.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Position {
    pub board: Board,
    pub turn: Color,
    /// The point at which the ko rule forbids the side to move to play.
    pub ko: Option<Point>,
}

/// The character for a stone in the text of a position.
fn stone_sign(color: Color) -> char {
    match color {
        Color::Black => 'X',
        Color::White => 'O',
    }
}

impl Position {
    pub fn start(size: Size) -> Self {
        Self { board: Board::new(size), turn: Color::Black, ko: None }
    }

    pub fn transformed(&self, symmetry: Dihedral) -> Self {
        let ko = self.ko.map(|point| symmetry.point(point, self.board.size()));
        Self { board: self.board.transformed(symmetry), turn: self.turn, ko }
    }

    /// Whether a record could have this move: a pass, or a stone on an empty point.
    pub fn can_record(&self, point: Option<Point>) -> bool {
        point.is_none_or(|point| self.board.get(point).is_none())
    }

    /// Visits each empty point that is neither a suicide nor the ko, and then the pass.
    pub fn for_each_legal_move(&self, mut visit: impl FnMut(Option<Point>)) {
        let mut board = self.board.clone();
        let mut changes = Vec::new();
        for point in board.size().points() {
            if board.get(point).is_none() && self.ko != Some(point) {
                board.play(self.turn, point, &mut changes);
                let is_suicide = board.get(point).is_none();
                if !is_suicide {
                    visit(Some(point));
                }
                // Take the move back.
                for &toggle in &changes {
                    board.toggle(toggle);
                }
                changes.clear();
            }
        }
        visit(None);
    }

    /// Whether a move at `point` captures an enemy stone.
    pub fn captures(mut self, point: Point) -> bool {
        let mut changes = Vec::new();
        if self.board.get(point).is_none() {
            self.board.play(self.turn, point, &mut changes);
        }
        changes.iter().any(|stone| stone.color != self.turn)
    }

    /// The rows of the board from the top, as text: `X` is Black, `O` is White and `.` is empty.
    pub fn rows(&self) -> Vec<String> {
        let Size { columns, rows } = self.board.size();
        let sign = |x, y| self.board.get(Point { x, y }).map_or('.', stone_sign);
        (0..rows).map(|y| (0..columns).map(|x| sign(x, y)).collect()).collect()
    }

    /// The board as lines of text, with its coordinates. It ends in a line break.
    pub fn diagram(&self, coordinates: Coordinates) -> String {
        let size = self.board.size();
        let name = |x, y| move_name_in(Some(Point { x, y }), size, coordinates);
        // A point's name is one letter for its column, and then its row.
        let column_letters: String =
            (0..size.columns).map(|x| name(x, 0)[..1].to_owned()).collect();
        let width = name(0, 0).len() - 1;
        let mut text = String::new();
        push_diagram_line(&" ".repeat(width), &column_letters, &mut text);
        for (y, row) in (0..).zip(self.rows()) {
            push_diagram_line(&format!("{:>width$}", &name(0, y)[1..]), &row, &mut text);
        }
        let ko = self.ko.map(|ko| format!(", ko at {}", name(ko.x, ko.y))).unwrap_or_default();
        text + &format!("{} ({}) to move{ko}\n", self.turn, stone_sign(self.turn))
    }

    /// The position on one line.
    pub fn text(&self, coordinates: Coordinates) -> String {
        let turn = if self.turn == Color::Black { 'b' } else { 'w' };
        let mut text = format!("{} {turn}", self.rows().join("/"));
        if self.ko.is_some() {
            text.push(' ');
            text += &move_name_in(self.ko, self.board.size(), coordinates);
        }
        text
    }
}

fn push_diagram_line(label: &str, signs: &str, out: &mut String) {
    out.push_str(label);
    for sign in signs.chars() {
        out.push(' ');
        out.push(sign);
    }
    out.push('\n');
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text(Coordinates::Sgf))
    }
}
