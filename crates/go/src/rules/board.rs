//! Stones on a board of any size, and captures.

use super::{Dihedral, Point, Size};
use kifuset_core::Color;

const EMPTY: u8 = 0;
const EDGE: u8 = 3;
/// Set on a cell while a flood fill holds it.
const SEEN: u8 = 4;

fn cell_of(color: Color) -> u8 {
    1 + color as u8
}

/// A stone that appears or vanishes. Doing it twice undoes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Toggle {
    pub point: Point,
    pub color: Color,
}

impl Toggle {
    /// A board's hash is the exclusive or of these, over its stones.
    #[inline]
    pub const fn hash(self) -> u64 {
        const fn mix(bits: u64) -> u64 {
            (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        }
        let bits = mix(mix(mix(u64::from_le_bytes([
            self.point.x,
            self.point.y,
            self.color as u8,
            1,
            0,
            0,
            0,
            0,
        ]))));
        bits ^ bits >> 32
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Board {
    size: Size,
    /// Row by row, with an edge above, below and between the rows.
    cells: Vec<u8>,
    /// What the last flood fill reached.
    region: Vec<u16>,
}

impl PartialEq for Board {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size && self.cells == other.cells
    }
}

impl Board {
    pub fn new(size: Size) -> Self {
        let (stride, rows) = (usize::from(size.columns) + 1, usize::from(size.rows));
        let mut cells = vec![EDGE; stride * (rows + 2) + 1];
        cells[stride..].chunks_exact_mut(stride).take(rows).for_each(|row| row[1..].fill(EMPTY));
        Self { size, cells, region: Vec::new() }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    #[inline]
    fn stride(&self) -> usize {
        usize::from(self.size.columns) + 1
    }

    #[inline]
    fn cell(&self, point: Point) -> usize {
        (usize::from(point.y) + 1) * self.stride() + usize::from(point.x) + 1
    }

    fn point(&self, cell: usize) -> Point {
        Point { x: (cell % self.stride() - 1) as u8, y: (cell / self.stride() - 1) as u8 }
    }

    #[inline]
    fn neighbors(&self, cell: usize) -> [usize; 4] {
        [cell - self.stride(), cell - 1, cell + 1, cell + self.stride()]
    }

    #[inline]
    pub fn get(&self, point: Point) -> Option<Color> {
        let content = self.cells[self.cell(point)];
        (content != EMPTY).then(|| Color::white_if(content == cell_of(Color::White)))
    }

    #[inline]
    pub fn toggle(&mut self, Toggle { point, color }: Toggle) {
        let cell = self.cell(point);
        self.cells[cell] ^= cell_of(color);
    }

    pub fn stones(&self) -> impl Iterator<Item = Toggle> {
        self.size.points().filter_map(|point| Some(Toggle { point, color: self.get(point)? }))
    }

    pub fn transformed(&self, symmetry: Dihedral) -> Self {
        let mut board = Self::new(symmetry.size(self.size));
        for stone in self.stones() {
            board.toggle(Toggle { point: symmetry.point(stone.point, self.size), ..stone });
        }
        board
    }

    /// Puts a stone on an empty point. Then takes the enemy groups without a liberty, and then its
    /// own group if that has none. Appends every change, the new stone first.
    #[inline]
    pub fn play(&mut self, color: Color, point: Point, changes: &mut Vec<Toggle>) {
        let cell = self.cell(point);
        self.cells[cell] = cell_of(color);
        changes.push(Toggle { point, color });
        for neighbor in self.neighbors(cell) {
            if self.cells[neighbor] == cell_of(!color) {
                self.take_if_dead(neighbor, !color, changes);
            }
        }
        self.take_if_dead(cell, color, changes);
    }

    #[inline]
    fn take_if_dead(&mut self, start: usize, color: Color, changes: &mut Vec<Toggle>) {
        if self.count_beside(start, EMPTY) > 0 || self.flood(start, |beside| beside == EMPTY) {
            return;
        }
        for &cell in &self.region {
            self.cells[usize::from(cell)] = EMPTY;
            changes.push(Toggle { point: self.point(cell.into()), color });
        }
    }

    #[inline]
    fn count_beside(&self, cell: usize, content: u8) -> usize {
        self.neighbors(cell).into_iter().filter(|&neighbor| self.cells[neighbor] == content).count()
    }

    /// Gathers the cells that are joined to `start` and like it, until `stops` at one beside them.
    fn flood(&mut self, start: usize, mut stops: impl FnMut(u8) -> bool) -> bool {
        let (content, mut next, mut has_stopped) = (self.cells[start], 0, false);
        self.region.clear();
        self.region.push(start as u16);
        self.cells[start] |= SEEN;
        while !has_stopped && let Some(&cell) = self.region.get(next) {
            next += 1;
            for neighbor in self.neighbors(cell.into()) {
                has_stopped |= stops(self.cells[neighbor]);
                if self.cells[neighbor] == content {
                    self.cells[neighbor] |= SEEN;
                    self.region.push(neighbor as u16);
                }
            }
        }
        self.region.iter().for_each(|&cell| self.cells[usize::from(cell)] = content);
        has_stopped
    }

    /// The point at which the move that made `changes` could be taken straight back.
    #[inline]
    pub fn ko_after(&self, changes: &[Toggle]) -> Option<Point> {
        let [played, taken] = changes else { return None };
        let cell = self.cell(played.point);
        let is_lone = || self.count_beside(cell, cell_of(played.color)) == 0;
        (taken.color != played.color && is_lone() && self.count_beside(cell, EMPTY) == 1)
            .then_some(taken.point)
    }

    /// Whether `color` surrounds an empty point, and the enemy lacks the corners to make it false.
    pub fn is_eye(&self, color: Color, point: Point) -> bool {
        let cell = self.cell(point);
        let edges = self.count_beside(cell, EDGE);
        let corners = [cell - self.stride(), cell + self.stride()].map(|row| [row - 1, row + 1]);
        let hostile =
            corners.as_flattened().iter().filter(|&&at| self.cells[at] == cell_of(!color));
        edges + self.count_beside(cell, cell_of(color)) == 4 && hostile.count() + edges.min(1) < 2
    }

    /// Black's area less White's: stones, and the empty regions that touch one colour only.
    pub fn area_lead(&self) -> i32 {
        let (mut board, mut lead) = (self.clone(), 0);
        let worth = |colors: u8| [0, 1, -1, 0][usize::from(colors)];
        for cell in 0..self.cells.len() {
            if board.cells[cell] == EMPTY {
                let mut touched = 0;
                board.flood(cell, |beside| {
                    touched |= if beside < EDGE { beside } else { 0 };
                    false
                });
                lead += worth(touched) * board.region.len() as i32;
                board.region.iter().for_each(|&cell| board.cells[usize::from(cell)] = EDGE);
            }
            lead += worth(self.cells[cell]);
        }
        lead
    }
}
