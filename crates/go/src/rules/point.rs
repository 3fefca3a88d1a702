//! Points, and the sizes of boards.

use std::fmt::{self, Write};

use kifuset_core::{Coordinates, MoveName};

/// The longest side of a board. SGF has letters for only 52 rows and columns.
pub(crate) const MAX_SIDE: usize = 52;
const LETTERS: &[u8; MAX_SIDE] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// The columns in GTP, which leaves out I.
const GTP_LETTERS: &[u8; 25] = b"ABCDEFGHJKLMNOPQRSTUVWXYZ";

/// A point of the board: a column and a row, counted from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub x: u8,
    pub y: u8,
}

impl Point {
    /// Parses SGF's two letters for a point, such as `pd`. The column comes first.
    #[inline]
    pub fn parse(letters: &[u8]) -> Option<Self> {
        let number = |letter| match letter {
            b'a'..=b'z' => Some(letter - b'a'),
            b'A'..=b'Z' => Some(letter - b'A' + 26),
            _ => None,
        };
        let &[x, y] = letters else { return None };
        Some(Self { x: number(x)?, y: number(y)? })
    }

    /// Parses GTP's name for a point, such as `Q16` or `q16`. Its rows count from 1 at the bottom.
    fn parse_gtp(name: &str, size: Size) -> Option<Self> {
        let (letter, digits) = name.as_bytes().split_first()?;
        let x = GTP_LETTERS.iter().position(|known| known.eq_ignore_ascii_case(letter))?;
        if !matches!(digits, [b'1'..=b'9', ..]) {
            return None;
        }
        Some(Self { x: x as u8, y: size.rows.checked_sub(name[1..].parse().ok()?)? })
    }

    /// SGF's two letters for the point.
    pub fn letters(self) -> [u8; 2] {
        [self.x, self.y].map(|number| LETTERS[usize::from(number)])
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y] = self.letters().map(char::from);
        write!(f, "{x}{y}")
    }
}

/// The text of a move: the letters of its point, or `pass`.
pub(crate) fn move_name(point: Option<Point>) -> MoveName {
    let letters = point.map(Point::letters);
    let mut name = MoveName::new();
    for &letter in letters.as_ref().map_or(&b"pass"[..], |letters| letters) {
        name.push(letter.into());
    }
    name
}

/// The same in the coordinates that the user chose.
pub(crate) fn move_name_in(point: Option<Point>, size: Size, coordinates: Coordinates) -> MoveName {
    let Some(point) = point.filter(|_| size.has_gtp_names(coordinates)) else {
        return move_name(point);
    };
    let mut name = MoveName::new();
    _ = write!(name, "{}{}", char::from(GTP_LETTERS[usize::from(point.x)]), size.rows - point.y);
    name
}

/// The size of a board, which need not be square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub columns: u8,
    pub rows: u8,
}

impl Size {
    pub const USUAL: Self = Self::square(19);

    pub const fn square(side: usize) -> Self {
        Self { columns: side as u8, rows: side as u8 }
    }

    /// The size with these sides. `None` if a side is 0 or too long.
    pub fn new(columns: usize, rows: usize) -> Option<Self> {
        let fits = |side| (1..=MAX_SIDE).contains(&side);
        if !fits(columns) || !fits(rows) {
            return None;
        }
        Some(Self { columns: columns as u8, rows: rows as u8 })
    }

    pub const fn area(self) -> usize {
        self.columns as usize * self.rows as usize
    }

    #[inline]
    pub fn contains(self, point: Point) -> bool {
        point.x < self.columns && point.y < self.rows
    }

    /// Parses a move that a user gave: a point of this board in SGF or GTP, or `pass`.
    /// `None` if it is no move, and `Some(None)` for a pass.
    pub fn parse_move(self, name: &str) -> Option<Option<Point>> {
        if name.eq_ignore_ascii_case("pass") {
            return Some(None);
        }
        let point = Point::parse(name.as_bytes()).or_else(|| Point::parse_gtp(name, self))?;
        self.contains(point).then_some(Some(point))
    }

    /// Whether points get GTP's names. A board that is too wide for GTP keeps those of SGF.
    pub fn has_gtp_names(self, coordinates: Coordinates) -> bool {
        coordinates == Coordinates::Gtp && usize::from(self.columns) <= GTP_LETTERS.len()
    }

    /// The row-major index of a point.
    #[inline]
    pub const fn index(self, point: Point) -> usize {
        point.y as usize * self.columns as usize + point.x as usize
    }

    /// The point with this row-major index.
    #[inline]
    pub const fn point(self, index: usize) -> Point {
        let columns = self.columns as usize;
        Point { x: (index % columns) as u8, y: (index / columns) as u8 }
    }

    /// Every point, in row-major order.
    pub fn points(self) -> impl Iterator<Item = Point> {
        (0..self.rows).flat_map(move |y| (0..self.columns).map(move |x| Point { x, y }))
    }

    /// The code of a move in the `move` array: 1 plus the index of its point.
    /// A pass, which is `None`, comes after the last point.
    #[inline]
    pub fn move_code(self, point: Option<Point>) -> u16 {
        1 + point.map_or(self.area(), |point| self.index(point)) as u16
    }

    /// The move that a code stands for. `None` if it is no move, and `Some(None)` for a pass.
    #[inline]
    pub fn move_of(self, code: u16) -> Option<Option<Point>> {
        let index = usize::from(code).checked_sub(1)?;
        if index < self.area() {
            Some(Some(self.point(index)))
        } else if index == self.area() {
            Some(None)
        } else {
            None
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.columns, self.rows)
    }
}
