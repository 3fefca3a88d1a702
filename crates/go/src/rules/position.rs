//! A board with a side to move: its legal moves, its text and its diagram.

use std::fmt;

use super::{Board, Dihedral, Line, Point, Replay, Size, Toggle};
use kifuset_core::Color;

const FORM: &str = "a Go position is rows of X, O and . joined by /, then b or w";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Position {
    pub board: Board,
    pub turn: Color,
    /// Where the side to move may not take back at once.
    pub ko: Option<Point>,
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

    /// The empty points that are neither suicide nor the ko, then the pass.
    pub fn for_each_legal_move(&self, mut visit: impl FnMut(Option<Point>)) {
        let (mut board, mut changes) = (self.board.clone(), Vec::new());
        for point in board.size().points() {
            if board.get(point).is_none() && self.ko != Some(point) {
                board.play(self.turn, point, &mut changes);
                if board.get(point).is_some() {
                    visit(Some(point));
                }
                changes.drain(..).for_each(|toggle| board.toggle(toggle));
            }
        }
        visit(None);
    }

    pub fn captures(mut self, point: Point) -> bool {
        let mut changes = Vec::new();
        if self.board.get(point).is_none() {
            self.board.play(self.turn, point, &mut changes);
        }
        changes.iter().any(|stone| stone.color != self.turn)
    }

    /// From the top, of `X`, `O` and `.`.
    pub fn rows(&self) -> Vec<String> {
        let Size { columns, rows } = self.board.size();
        let sign =
            |x, y| self.board.get(Point { x, y }).map_or('.', |color| ['X', 'O'][color.index()]);
        (0..rows).map(|y| (0..columns).map(|x| sign(x, y)).collect()).collect()
    }

    /// A text board with SGF's letters, ending in a line break.
    pub fn draw(&self) -> String {
        let letter = |x| char::from(Point { x, y: 0 }.letters()[0]);
        let line = |label: char, signs: &str| {
            signs.chars().fold(label.to_string(), |line, sign| format!("{line} {sign}")) + "\n"
        };
        let mut text = line(' ', &(0..self.board.size().columns).map(letter).collect::<String>());
        text.extend((0..).zip(self.rows()).map(|(y, row)| line(letter(y), &row)));
        let ko = self.ko.map(|point| format!(", ko at {point}")).unwrap_or_default();
        text + &format!("{} ({}) to move{ko}\n", self.turn, ['X', 'O'][self.turn.index()])
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.rows().join("/"), ['b', 'w'][self.turn.index()])?;
        self.ko.map_or(Ok(()), |point| write!(f, " {point}"))
    }
}

/// Whether `text` starts with a Go board, and not with an SFEN.
pub fn is_position(text: &str) -> bool {
    let first = text.split_whitespace().next();
    first.is_some_and(|board| {
        board.contains('/') && board.bytes().all(|sign| b"XO./".contains(&sign))
    })
}

/// Reads `(startpos | ROWS SIDE [KO]) [moves ...]`. A move is `pd` or `pass`, perhaps after `B:` or
/// `W:`. `size` is that of `startpos`.
pub(crate) fn parse_line(text: &str, size: Size) -> Result<Line, String> {
    let mut words = text.split_whitespace();
    let head: Vec<&str> = words.by_ref().take_while(|&word| word != "moves").collect();
    let mut replay = match head[..] {
        ["startpos"] => Replay::new(size),
        [rows, side] => Replay::from(&parse_position(rows, side, None)?),
        [rows, side, ko] => Replay::from(&parse_position(rows, side, Some(ko))?),
        _ => return Err(FORM.into()),
    };
    for word in words {
        let (color, name) = match word.split_once(':') {
            Some(("B", name)) => (Color::Black, name),
            Some(("W", name)) => (Color::White, name),
            _ => (replay.line.next.0, word),
        };
        let point = (name != "pass").then(|| empty_point(&replay.board, name)).transpose()?;
        replay.play(color, point);
    }
    Ok(replay.line)
}

fn empty_point(board: &Board, name: &str) -> Result<Point, String> {
    Point::parse(name.as_bytes())
        .filter(|&point| board.size().contains(point) && board.get(point).is_none())
        .ok_or_else(|| format!("`{name}` is not an empty point of the {} board", board.size()))
}

fn parse_position(rows: &str, side: &str, ko: Option<&str>) -> Result<Position, String> {
    let rows: Vec<&str> = rows.split('/').collect();
    let size = Size::new(rows[0].len(), rows.len())
        .filter(|_| rows.iter().all(|row| row.len() == rows[0].len()))
        .ok_or("a Go board has up to 52 rows of the same length, up to 52")?;
    let mut board = Board::new(size);
    for (point, sign) in size.points().zip(rows.concat().bytes()) {
        match sign {
            b'X' | b'O' => board.toggle(Toggle { point, color: Color::white_if(sign == b'O') }),
            b'.' => {}
            _ => return Err(FORM.into()),
        }
    }
    let turn = Color::white_if(["b", "w"].iter().position(|&name| name == side).ok_or(FORM)? == 1);
    Ok(Position { ko: ko.map(|name| empty_point(&board, name)).transpose()?, board, turn })
}
