//! The attack tables of one board size, which are built at compile time.

use kifuset_core::Color;

use super::variant_rules::MAX_SQUARES;
use super::{Bits, Kind, MovePattern, Piece, Rules};

/// A loop over `0..end`. It replaces `for`, which is not allowed in a `const fn`.
macro_rules! const_for {
    ($index:ident < $end:expr => $body:block) => {
        let mut $index = 0;
        while $index < $end {
            $body
            $index += 1;
        }
    };
}

/// The eight directions, as (rows down, columns to the right).
///
/// They form four pairs of opposites: the file, the rank and the two diagonals. The first direction
/// of a pair leads to lower indices. So direction 0 is forward for Black, and direction 1 for
/// White.
const DIRECTIONS: [(isize, isize); 8] =
    [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)];

/// The steps and jumps of a move pattern, as (ranks forward, files sideways). Slides are left out.
const fn steps(pattern: MovePattern) -> &'static [(isize, isize)] {
    match pattern {
        MovePattern::Pawn => &[(1, 0)],
        MovePattern::Knight => &[(2, -1), (2, 1)],
        MovePattern::Silver => &[(1, -1), (1, 0), (1, 1), (-1, -1), (-1, 1)],
        MovePattern::Gold => &[(1, -1), (1, 0), (1, 1), (0, -1), (0, 1), (-1, 0)],
        MovePattern::King | MovePattern::Horse | MovePattern::Dragon => &DIRECTIONS,
        MovePattern::Lance | MovePattern::Bishop | MovePattern::Rook => &[],
    }
}

/// Converts ranks forward for `color` to rows down.
const fn rows_down(ranks_forward: isize, color: Color) -> isize {
    match color {
        Color::Black => -ranks_forward,
        Color::White => ranks_forward,
    }
}

// A *relation* is a number that says where one square lies, seen from another square.
// The relations 0 to 7 are the neighbours, in the order of `DIRECTIONS`.

/// The relations 8 to 15 are the squares that lie further away in each direction.
const DISTANT: u8 = 8;
/// The relation 16 is a jump of Black's knight, and 17 is a jump of White's.
const JUMP: u8 = 16;
/// The relation of two squares between which no piece can move.
const UNRELATED: u8 = 18;

/// For each [`Piece::code`], the relations that the piece attacks on an empty board, one bit each.
static ATTACKED_RELATIONS: [u32; 32] = {
    let mut relations = [0; 32];
    const_for!(code < relations.len() => {
        if let Some(piece) = Piece::from_code(code as u8) {
            relations[code] = attacked_relations(piece.kind().pattern(), piece.color());
        }
    });
    relations
};

const fn attacked_relations(pattern: MovePattern, color: Color) -> u32 {
    // Bit `i` stands for `DIRECTIONS[i]`.
    let slide_directions: u32 = match pattern {
        MovePattern::Knight => return 1 << (JUMP as usize + color.index()),
        MovePattern::Lance => 1 << color.index(),
        MovePattern::Rook | MovePattern::Dragon => 0b0000_1111,
        MovePattern::Bishop | MovePattern::Horse => 0b1111_0000,
        _ => 0,
    };
    let mut relations = slide_directions | (slide_directions << DISTANT);
    const_for!(step < steps(pattern).len() => {
        let (forward, sideways) = steps(pattern)[step];
        const_for!(direction < DIRECTIONS.len() => {
            let (rows, columns) = DIRECTIONS[direction];
            if rows == rows_down(forward, color) && columns == sideways {
                relations |= 1 << direction;
            }
        });
    });
    relations
}

type BySquare<T> = [T; MAX_SQUARES];

/// Precomputed bitboards for one board size. Squares are given by their row-major index.
pub struct Tables<B> {
    pub all_squares: B,
    /// For each square, the bitboard with only that square.
    pub square: BySquare<B>,
    /// The squares that a piece attacks on an empty board, by colour, square and [`MovePattern`].
    pub empty_board_attacks: [BySquare<[B; MovePattern::COUNT]>; 2],
    /// For each square and direction, the squares up to the edge of the board.
    pub rays: BySquare<[B; 8]>,
    /// The relation of the second square to the first. It replaces a table of bitboards for each
    /// pair of squares, which would not fit in the first-level cache.
    relation: BySquare<BySquare<u8>>,
    /// For each colour, the furthest 0, 1, 2 and 3 ranks.
    pub far_ranks: [[B; 4]; 2],
    /// For each square, its whole file.
    pub file_of: BySquare<B>,
    /// For each square, the rectangle around it that holds every square from which a step or a jump
    /// can reach one of its neighbours.
    pub near: BySquare<B>,
}

impl<B: Bits> Tables<B> {
    /// The squares between `from` and `to`, without these two. It is empty if they share no line.
    #[inline]
    pub fn between(&self, from: usize, to: usize) -> B {
        let direction = usize::from(self.relation[from][to] % DISTANT);
        let opposite = direction ^ 1;
        // Squares that share no line get an arbitrary direction, but their rays never overlap.
        self.rays[from][direction] & self.rays[to][opposite]
    }

    /// The ray that starts next to `from` and passes through `through`.
    /// If the two squares share no line, the result is some other ray of `from`.
    #[inline]
    pub fn ray(&self, from: usize, through: usize) -> B {
        let direction = usize::from(self.relation[from][through] % DISTANT);
        self.rays[from][direction]
    }

    /// Whether `piece` on `from` attacks `to` when no piece is in the way.
    #[inline]
    pub fn attacks_on_empty_board(&self, piece: Piece, from: usize, to: usize) -> bool {
        (ATTACKED_RELATIONS[piece.code()] >> self.relation[from][to]) & 1 == 1
    }

    /// Whether `piece` on `from` attacks `to` by a step or a jump, which no piece can block.
    #[inline]
    pub fn attacks_by_step(&self, piece: Piece, from: usize, to: usize) -> bool {
        let without_distant = ATTACKED_RELATIONS[piece.code()] & !(0xff << DISTANT);
        (without_distant >> self.relation[from][to]) & 1 == 1
    }
}

/// The square that is `rows` down and `columns` to the right of `from`, if it is on the board.
const fn shifted(rules: &Rules, from: usize, rows: isize, columns: isize) -> Option<usize> {
    // A negative row or column wraps around to a large number, which fails the test below.
    let row = (from / rules.files).wrapping_add_signed(rows);
    let column = (from % rules.files).wrapping_add_signed(columns);
    if row < rules.ranks && column < rules.files { Some(row * rules.files + column) } else { None }
}

/// Implements `new` for each integer type, because a `const fn` cannot call the methods of a trait.
macro_rules! impl_tables {
    ($($bits:ty),*) => {$(
        impl Tables<$bits> {
            pub const fn new(rules: &Rules) -> Self {
                let mut tables = Self {
                    all_squares: 0,
                    square: [0; _],
                    empty_board_attacks: [[[0; _]; _]; _],
                    rays: [[0; _]; _],
                    relation: [[UNRELATED; _]; _],
                    far_ranks: [[0; _]; _],
                    file_of: [0; _],
                    near: [0; _],
                };
                const_for!(from < rules.files * rules.ranks => {
                    tables.square[from] = 1 << from;
                    tables.all_squares |= 1 << from;
                    tables.add_rays(rules, from);
                    tables.add_attacks(rules, from, Color::Black);
                    tables.add_attacks(rules, from, Color::White);
                    tables.add_near_squares(rules, from);
                    tables.add_to_far_ranks(rules, from);
                });
                tables
            }

            const fn add_rays(&mut self, rules: &Rules, from: usize) {
                const_for!(direction < DIRECTIONS.len() => {
                    let (rows, columns) = DIRECTIONS[direction];
                    let mut last = from;
                    while let Some(to) = shifted(rules, last, rows, columns) {
                        let first_relation = if last == from { 0 } else { DISTANT };
                        self.relation[from][to] = first_relation + direction as u8;
                        self.rays[from][direction] |= 1 << to;
                        last = to;
                    }
                });
                self.file_of[from] = self.rays[from][0] | self.rays[from][1] | (1 << from);
            }

            /// Fills in the attacks from one square. Its rays must be filled in already.
            const fn add_attacks(&mut self, rules: &Rules, from: usize, color: Color) {
                let attacks = &mut self.empty_board_attacks[color.index()][from];
                const_for!(index < MovePattern::COUNT => {
                    let pattern = MovePattern::ALL[index];
                    const_for!(step < steps(pattern).len() => {
                        let (forward, sideways) = steps(pattern)[step];
                        let rows = rows_down(forward, color);
                        if let Some(to) = shifted(rules, from, rows, sideways) {
                            attacks[pattern as usize] |= 1 << to;
                            if matches!(pattern, MovePattern::Knight) {
                                self.relation[from][to] = JUMP + color as u8;
                            }
                        }
                    });
                });
                let rays = &self.rays[from];
                let straight = rays[0] | rays[1] | rays[2] | rays[3];
                let diagonal = rays[4] | rays[5] | rays[6] | rays[7];
                attacks[MovePattern::Lance as usize] = rays[color.index()];
                attacks[MovePattern::Rook as usize] = straight;
                attacks[MovePattern::Bishop as usize] = diagonal;
                attacks[MovePattern::Dragon as usize] |= straight;
                attacks[MovePattern::Horse as usize] |= diagonal;
            }

            const fn add_near_squares(&mut self, rules: &Rules, center: usize) {
                let max_rows = if rules.copies(Kind::KNIGHT) > 0 { 3 } else { 2 };
                const_for!(other < rules.files * rules.ranks => {
                    let rows = (center / rules.files).abs_diff(other / rules.files);
                    let columns = (center % rules.files).abs_diff(other % rules.files);
                    if rows <= max_rows && columns <= 2 {
                        self.near[center] |= 1 << other;
                    }
                });
            }

            const fn add_to_far_ranks(&mut self, rules: &Rules, square: usize) {
                let row = square / rules.files;
                const_for!(depth < 4 => {
                    if row < depth {
                        self.far_ranks[Color::Black.index()][depth] |= 1 << square;
                    }
                    if row + depth >= rules.ranks {
                        self.far_ranks[Color::White.index()][depth] |= 1 << square;
                    }
                });
            }
        }
    )*};
}

impl_tables!(u32, u64, u128);
