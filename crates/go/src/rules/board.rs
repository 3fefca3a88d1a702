//! Stones on a board of any size, and captures.

use kifuset_core::Color;

use super::{Dihedral, Point, Size};

// What a cell of the board holds.
const EMPTY: u8 = 0;
const BLACK: u8 = 1;
const WHITE: u8 = 2;
const EDGE: u8 = 3;
/// This bit marks a cell that the running flood fill has reached.
const SEEN: u8 = 4;

/// What a cell holds when a stone of this colour is on it.
fn content_of(color: Color) -> u8 {
    BLACK + color as u8
}

/// A stone that is put on the board or taken off it. Applying a toggle twice undoes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Toggle {
    pub point: Point,
    pub color: Color,
}

impl Toggle {
    /// The stone's Zobrist hash. The hash of a board is the exclusive or of those of its stones.
    #[inline]
    pub const fn hash(self) -> u64 {
        /// Spreads each bit over the word. The multiplier is one of SplitMix64's.
        const fn mix(bits: u64) -> u64 {
            (bits ^ (bits >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        }
        // The 1 keeps a black stone at (0, 0) from having the hash 0.
        let seed = [self.point.x, self.point.y, self.color as u8, 1, 0, 0, 0, 0];
        let bits = mix(mix(mix(u64::from_le_bytes(seed))));
        bits ^ (bits >> 32)
    }
}

/// The stones on a board of any size.
#[derive(Clone, Debug)]
pub(crate) struct Board {
    size: Size,
    /// The points, row by row, with `EDGE` cells above, below and between the rows.
    /// Every point therefore has four neighbouring cells.
    cells: Vec<u8>,
    /// The cells that the last flood fill reached.
    region: Vec<u16>,
}

impl PartialEq for Board {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size && self.cells == other.cells
    }
}

impl Board {
    pub fn new(size: Size) -> Self {
        let stride = usize::from(size.columns) + 1;
        let rows = usize::from(size.rows);
        let mut cells = vec![EDGE; stride * (rows + 2) + 1];
        for row in cells[stride..].chunks_exact_mut(stride).take(rows) {
            row[1..].fill(EMPTY);
        }
        Self { size, cells, region: Vec::new() }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// The number of cells in a row, with its one `EDGE` cell.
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

    /// The colour of the stone on a point. `None` if the point is empty.
    #[inline]
    pub fn get(&self, point: Point) -> Option<Color> {
        let content = self.cells[self.cell(point)];
        if content == EMPTY { None } else { Some(Color::white_if(content == WHITE)) }
    }

    /// Puts the stone on its point, or takes it off if it is there.
    #[inline]
    pub fn toggle(&mut self, Toggle { point, color }: Toggle) {
        let cell = self.cell(point);
        self.cells[cell] ^= content_of(color);
    }

    /// Every stone, in row-major order.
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

    /// Plays a stone on an empty point, and appends every change, with the new stone first.
    ///
    /// Enemy groups without a liberty are captured. Then the stone's own group is, if it has none.
    #[inline]
    pub fn play(&mut self, color: Color, point: Point, changes: &mut Vec<Toggle>) {
        let cell = self.cell(point);
        self.cells[cell] = content_of(color);
        changes.push(Toggle { point, color });
        for neighbor in self.neighbors(cell) {
            if self.cells[neighbor] == content_of(!color) {
                self.capture_if_dead(neighbor, !color, changes);
            }
        }
        self.capture_if_dead(cell, color, changes);
    }

    /// Removes the group at the cell `start` if it has no liberty.
    #[inline]
    fn capture_if_dead(&mut self, start: usize, color: Color, changes: &mut Vec<Toggle>) {
        // Most stones have a liberty of their own, and then no flood fill is needed.
        let has_liberty = self.count_neighbors(start, EMPTY) > 0
            || self.flood_fill(start, |content| content == EMPTY);
        if has_liberty {
            return;
        }
        for &cell in &self.region {
            self.cells[usize::from(cell)] = EMPTY;
            changes.push(Toggle { point: self.point(cell.into()), color });
        }
    }

    /// How many of a cell's four neighbours hold `content`.
    #[inline]
    fn count_neighbors(&self, cell: usize, content: u8) -> usize {
        self.neighbors(cell).into_iter().filter(|&neighbor| self.cells[neighbor] == content).count()
    }

    /// Collects in `self.region` the cells that are connected to `start` and hold the same content.
    ///
    /// `should_stop` sees the content of each neighbour. Returns whether it stopped the fill early.
    fn flood_fill(&mut self, start: usize, mut should_stop: impl FnMut(u8) -> bool) -> bool {
        let content = self.cells[start];
        let mut next = 0;
        let mut has_stopped = false;
        self.region.clear();
        self.region.push(start as u16);
        self.cells[start] |= SEEN;
        while !has_stopped && let Some(&cell) = self.region.get(next) {
            next += 1;
            for neighbor in self.neighbors(cell.into()) {
                has_stopped |= should_stop(self.cells[neighbor]);
                if self.cells[neighbor] == content {
                    self.cells[neighbor] |= SEEN;
                    self.region.push(neighbor as u16);
                }
            }
        }
        // Clear the `SEEN` bits.
        for &cell in &self.region {
            self.cells[usize::from(cell)] = content;
        }
        has_stopped
    }

    /// The ko point after the move that made `changes`, if that move made a ko.
    ///
    /// A move makes a ko if it captures one stone, joins no group, and has only one liberty.
    #[inline]
    pub fn ko_after(&self, changes: &[Toggle]) -> Option<Point> {
        let [played, captured] = changes else { return None };
        let cell = self.cell(played.point);
        let is_ko = captured.color != played.color
            && self.count_neighbors(cell, content_of(played.color)) == 0
            && self.count_neighbors(cell, EMPTY) == 1;
        if is_ko { Some(captured.point) } else { None }
    }

    /// Whether an empty point is an eye of `color`. A false eye does not count.
    pub fn is_eye(&self, color: Color, point: Point) -> bool {
        let cell = self.cell(point);
        let edges = self.count_neighbors(cell, EDGE);
        if edges + self.count_neighbors(cell, content_of(color)) != 4 {
            return false;
        }
        let above = cell - self.stride();
        let below = cell + self.stride();
        let diagonals = [above - 1, above + 1, below - 1, below + 1];
        let enemies = diagonals.iter().filter(|&&at| self.cells[at] == content_of(!color)).count();
        // Two enemy stones on the diagonals make an eye false. At the edge, one is enough.
        enemies + edges.min(1) < 2
    }

    /// The owner of each point if every stone is alive, in row-major order: 1 for Black, -1 for
    /// White and 0 for neither. A side owns its stones, and the empty regions that touch only them.
    pub fn owners(&self) -> Vec<i8> {
        /// Indexed by `EMPTY`, `BLACK`, `WHITE` or `BLACK | WHITE`. The last index is also `EDGE`.
        const OWNER: [i8; 4] = [0, 1, -1, 0];

        let mut board = self.clone();
        let mut touched = self.cells.clone();
        for cell in 0..self.cells.len() {
            if board.cells[cell] == EMPTY {
                let mut touched_colors = 0;
                board.flood_fill(cell, |content| {
                    touched_colors |= if content < EDGE { content } else { 0 };
                    false
                });
                // The region is filled in, so that it is counted only once.
                for &counted in &board.region {
                    board.cells[usize::from(counted)] = EDGE;
                    touched[usize::from(counted)] = touched_colors;
                }
            }
        }
        let rows = touched[self.stride()..].chunks_exact(self.stride()).take(self.size.rows.into());
        let mut owners = Vec::with_capacity(self.size.area());
        for row in rows {
            owners.extend(row[1..].iter().map(|&colors| OWNER[usize::from(colors)]));
        }
        owners
    }
}
