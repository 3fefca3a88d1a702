//! Attack tables and hash keys, built at compile time.

use super::bitboard::Bits;
use super::piece::{GAITS, Gait, Kind, Piece};
use super::variant::Rules;

pub(crate) const MAX_SQUARES: usize = 81;

/// `for` is not allowed in a `const fn`.
macro_rules! each {
    ($index:ident < $end:expr => $body:block) => {
        let mut $index = 0;
        while $index < $end {
            $body
            $index += 1;
        }
    };
}

/// Each direction is followed by its opposite, and the first of a pair leads to lower indices.
/// The pairs are the file, the rank and the two diagonals.
const DIRECTIONS: [(isize, isize); 8] =
    [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)];

/// Single steps as (ranks forward, files aside).
const fn steps(gait: usize) -> &'static [(isize, isize)] {
    match gait {
        _ if gait == Gait::Pawn as usize => &[(1, 0)],
        _ if gait == Gait::Knight as usize => &[(2, -1), (2, 1)],
        _ if gait == Gait::Silver as usize => &[(1, -1), (1, 0), (1, 1), (-1, -1), (-1, 1)],
        _ if gait == Gait::Gold as usize => &[(1, -1), (1, 0), (1, 1), (0, -1), (0, 1), (-1, 0)],
        _ if gait >= Gait::King as usize => &DIRECTIONS,
        _ => &[],
    }
}

const DISTANT: u8 = 8;
const JUMP: u8 = 16;
const UNRELATED: u8 = 18;

/// By piece code: a bit for each relation of two squares that the piece spans on an empty board.
static SPANS: [u32; 32] = {
    let mut spans = [0; 32];
    let mut code = 0;
    while code < spans.len() {
        if let Some(piece) = Piece::from_code(code as u8) {
            spans[code] = relations_spanned(piece.kind().gait(), piece.color().index());
        }
        code += 1;
    }
    spans
};

const fn relations_spanned(gait: Gait, color: usize) -> u32 {
    let slides: u32 = match gait {
        Gait::Knight => return 1 << (JUMP as usize + color),
        Gait::Lance => 1 << color,
        Gait::Rook | Gait::Dragon => 0x0f,
        Gait::Bishop | Gait::Horse => 0xf0,
        _ => 0,
    };
    let mut relations = slides | slides << DISTANT;
    each!(step < steps(gait as usize).len() => {
        let (forward, aside) = steps(gait as usize)[step];
        each!(direction < 8 => {
            let (rows, columns) = DIRECTIONS[direction];
            if rows == [-forward, forward][color] && columns == aside {
                relations |= 1 << direction;
            }
        });
    });
    relations
}

type BySquare<T> = [T; MAX_SQUARES];

/// Sets of squares for one board size.
pub struct Tables<B> {
    pub board: B,
    pub square: BySquare<B>,
    /// By colour, square and gait: where the piece bears on an empty board, slides included.
    pub reach: [BySquare<[B; GAITS]>; 2],
    /// By square and direction, to the edge.
    pub rays: BySquare<[B; 8]>,
    /// How the second square lies from the first: a direction, plus [`DISTANT`] unless they touch;
    /// or [`JUMP`] plus the colour whose knight goes there; or [`UNRELATED`].
    /// A table of bitboards would not fit the first-level cache.
    relation: BySquare<BySquare<u8>>,
    /// By colour: the furthest 0, 1, 2 and 3 ranks.
    pub far_ranks: [[B; 4]; 2],
    pub file_of: BySquare<B>,
    /// The squares from which a step or a jump can reach a neighbour of this one, and a few more.
    pub near: BySquare<B>,
}

const fn shifted(rules: &Rules, from: usize, rows: isize, columns: isize) -> Option<usize> {
    let row = (from / rules.files).wrapping_add_signed(rows);
    let column = (from % rules.files).wrapping_add_signed(columns);
    if row < rules.ranks && column < rules.files { Some(row * rules.files + column) } else { None }
}

impl<B: Bits> Tables<B> {
    /// The squares strictly between two that share a line; otherwise none.
    #[inline]
    pub fn between(&self, from: usize, to: usize) -> B {
        let direction = usize::from(self.relation[from][to] % DISTANT);
        self.rays[from][direction] & self.rays[to][direction ^ 1]
    }

    /// The line from `from` through `through` to the edge, if they share one. If they do not, it is
    /// some other line from `from`.
    #[inline]
    pub fn ray(&self, from: usize, through: usize) -> B {
        self.rays[from][usize::from(self.relation[from][through] % DISTANT)]
    }

    /// Whether the piece bears on `to` when nothing is in the way.
    #[inline]
    pub fn spans(&self, piece: Piece, from: usize, to: usize) -> bool {
        SPANS[piece.code()] >> self.relation[from][to] & 1 == 1
    }

    /// Whether the piece bears on `to` whatever else is on the board.
    #[inline]
    pub fn touches(&self, piece: Piece, from: usize, to: usize) -> bool {
        (SPANS[piece.code()] & !(0xff << DISTANT)) >> self.relation[from][to] & 1 == 1
    }
}

macro_rules! impl_tables {
    ($($bits:ty),*) => {$(
        impl Tables<$bits> {
            pub const fn new(rules: &Rules) -> Self {
                let mut tables = Self {
                    board: 0,
                    square: [0; _],
                    reach: [[[0; _]; _]; _],
                    rays: [[0; _]; _],
                    relation: [[UNRELATED; _]; _],
                    far_ranks: [[0; _]; _],
                    file_of: [0; _],
                    near: [0; _],
                };
                each!(from < rules.files * rules.ranks => {
                    tables.square[from] = 1 << from;
                    tables.board |= 1 << from;
                    tables.add_lines(rules, from);
                    tables.add_reach(rules, from, 0);
                    tables.add_reach(rules, from, 1);
                    let row = from / rules.files;
                    each!(other < rules.files * rules.ranks => {
                        let rows = row.abs_diff(other / rules.files);
                        let columns = (from % rules.files).abs_diff(other % rules.files);
                        let jumps = (rules.copies(Kind::KNIGHT) > 0) as usize;
                        tables.near[from] |= ((rows <= 2 + jumps && columns <= 2) as $bits) << other;
                    });
                    each!(depth < 4 => {
                        tables.far_ranks[0][depth] |= ((row < depth) as $bits) << from;
                        tables.far_ranks[1][depth] |= ((row + depth >= rules.ranks) as $bits) << from;
                    });
                });
                tables
            }

            const fn add_lines(&mut self, rules: &Rules, from: usize) {
                each!(direction < 8 => {
                    let (rows, columns) = DIRECTIONS[direction];
                    let mut last = from;
                    while let Some(to) = shifted(rules, last, rows, columns) {
                        self.relation[from][to] = direction as u8 + if last == from { 0 } else { DISTANT };
                        self.rays[from][direction] |= 1 << to;
                        last = to;
                    }
                });
                self.file_of[from] = self.rays[from][0] | self.rays[from][1] | 1 << from;
            }

            const fn add_reach(&mut self, rules: &Rules, from: usize, color: usize) {
                let (rays, reach) = (&self.rays[from], &mut self.reach[color][from]);
                each!(gait < GAITS => {
                    each!(step < steps(gait).len() => {
                        let (forward, aside) = steps(gait)[step];
                        let rows = if color == 0 { -forward } else { forward };
                        if let Some(to) = shifted(rules, from, rows, aside) {
                            reach[gait] |= 1 << to;
                            if gait == Gait::Knight as usize {
                                self.relation[from][to] = JUMP + color as u8;
                            }
                        }
                    });
                });
                reach[Gait::Lance as usize] = rays[color];
                reach[Gait::Rook as usize] = rays[0] | rays[1] | rays[2] | rays[3];
                reach[Gait::Bishop as usize] = rays[4] | rays[5] | rays[6] | rays[7];
                reach[Gait::Dragon as usize] |= reach[Gait::Rook as usize];
                reach[Gait::Horse as usize] |= reach[Gait::Bishop as usize];
            }
        }
    )*};
}

impl_tables!(u32, u64, u128);

/// Hash keys by square and piece code. The row after the last square is for pieces in hand.
pub(crate) static KEYS: [[u64; 32]; MAX_SQUARES + 1] = {
    let mut keys = [[0; 32]; MAX_SQUARES + 1];
    each!(index < 32 * keys.len() => {
        let mut key = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        each!(round < 3 => {
            key = (key ^ key >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        });
        // Bit 0 is left for the side to move.
        keys[index / 32][index % 32] = (key ^ key >> 32) << 1;
    });
    keys
};
