//! A shogi position in 256 bits: HCP and PackedSfen.
//!
//! The stream is the turn, both kings' squares, a code for each other square, the hands, and the
//! pieces that are out of play.

use std::sync::LazyLock;

use super::{Family, file_major, square_at};

use crate::rules::{Geometry, Kind, Move, Origin, Packed, Piece, Setup, Shogi, Square};
use kifuset_core::{Color, PackedPosition};

/// By family: on the board, in hand and out of play, in the order of the hands in the stream.
/// `c` is the colour and `p` the promotion.
const SPELLINGS: [[[&str; 7]; 3]; 2] = [
    [
        ["10cp", "1100cp", "1110cp", "1101cp", "11110c", "111110cp", "111111cp"],
        ["00c", "1000c", "1100c", "1010c", "1110c", "111110c", "111111c"],
        ["010", "10010", "11010", "10110", "10111", "1111000", "1111010"],
    ],
    [
        ["10pc", "1100pc", "1101pc", "1110pc", "11110c", "111110pc", "111111pc"],
        ["00c", "1000c", "1010c", "1100c", "1110c", "111100c", "111110c"],
        ["010", "10010", "10110", "11010", "11011", "1111010", "1111110"],
    ],
];
const BOARD: usize = 0;
const HAND: usize = 1;
const BOX: usize = 2;

#[derive(Clone, Copy, Default)]
struct Code {
    bits: u8,
    length: u8,
}

struct Codes {
    /// By place and [`Piece::code`]. A king's code is empty, and code 0 is an empty square.
    of_piece: [[Code; 32]; 3],
    /// On the board and off it, by the next eight bits: the place, the piece and the length.
    of_bits: [[Option<(u8, Piece, u8)>; 256]; 2],
}

static CODES: LazyLock<[Codes; 2]> = LazyLock::new(|| SPELLINGS.map(Codes::new));

impl Codes {
    fn new(spellings: [[&str; 7]; 3]) -> Self {
        let mut codes = Self { of_piece: [[Code::default(); _]; _], of_bits: [[None; _]; _] };
        codes.of_piece[BOARD][0] = Code { bits: 0, length: 1 };
        for (place, spellings) in spellings.into_iter().enumerate() {
            for piece in (0..32)
                .filter_map(Piece::from_code)
                .filter(|piece| place == BOARD || piece.kind().can_be_held())
            {
                let Some(at) =
                    Kind::BY_VALUE.iter().position(|&kind| kind == piece.kind().unpromoted())
                else {
                    continue;
                };
                let bit = |letter| match letter {
                    b'c' => piece.color() == Color::White,
                    b'p' => piece.kind().is_promoted(),
                    digit => digit == b'1',
                };
                let bits = spellings[at]
                    .bytes()
                    .rev()
                    .fold(0, |bits, letter| bits << 1 | u8::from(bit(letter)));
                let length = spellings[at].len() as u8;
                codes.of_piece[place][piece.code()] = Code { bits, length };
                for next in (usize::from(bits)..256).step_by(1 << length) {
                    codes.of_bits[usize::from(place != BOARD)][next] =
                        Some((place as u8, piece, length));
                }
            }
        }
        codes
    }
}

/// Up to 56 bits of the stream.
#[derive(Clone, Copy, Default)]
struct Run {
    bits: u64,
    length: u32,
}

impl Run {
    #[inline(always)]
    fn then(self, code: Code) -> Self {
        Self {
            bits: self.bits | u64::from(code.bits) << self.length,
            length: self.length + u32::from(code.length),
        }
    }
}

/// No code is longer than eight bits.
const SQUARES_PER_RUN: usize = 7;
const BOARD_RUNS: usize = 81_usize.div_ceil(SQUARES_PER_RUN);
/// A hand is four runs. These are their parts of `Kind::BY_VALUE`.
const HAND_RUNS: [std::ops::Range<usize>; 4] = [0..1, 1..3, 3..5, 5..7];

/// A position as the runs of its stream. A move changes at most three of them.
pub(super) struct Coder {
    codes: &'static [[Code; 32]; 3],
    turn: Color,
    kings: [u8; 2],
    /// Piece codes, by file. Past the last square stand kings, which take no bits.
    board: [u8; BOARD_RUNS * SQUARES_PER_RUN],
    /// By [`Kind::slot`]: Black's hand, White's, and the pieces out of play.
    held: [[u8; 8]; 3],
    runs: [Run; BOARD_RUNS + 3 * HAND_RUNS.len()],
}

impl Coder {
    /// `None` if a king is missing.
    pub fn new(position: &Packed<Shogi>, family: Family) -> Option<Self> {
        let (mut board, mut squares, mut spare) = ([0; _], [u8::MAX; 32], [0_u8; 8]);
        Kind::BY_VALUE.iter().for_each(|&kind| spare[kind.slot()] = Shogi::RULES.copies(kind));
        let hands = position.visit(|square, code| {
            let at = file_major(Square::<Shogi>::new(square.index()));
            (board[at], squares[usize::from(code % 32)]) = (code, at as u8);
            spare[usize::from(code % 8)] = spare[usize::from(code % 8)].saturating_sub(1);
        });
        let spare =
            std::array::from_fn(|slot| spare[slot].saturating_sub(hands[0][slot] + hands[1][slot]));
        let mut coder = Self {
            codes: &CODES[family as usize].of_piece,
            turn: position.turn(),
            kings: Color::BOTH.map(|color| squares[Piece::new(color, Kind::KING).code()]),
            board,
            held: [hands[0], hands[1], spare],
            runs: [Run::default(); _],
        };
        coder.board[81..].fill(Kind::KING.index() as u8);
        (0..BOARD_RUNS).for_each(|run| coder.code_board(run));
        (0..3 * HAND_RUNS.len()).for_each(|run| coder.code_held(run));
        (!coder.kings.contains(&u8::MAX)).then_some(coder)
    }

    #[inline]
    fn code_board(&mut self, run: usize) {
        let squares = self.board.as_chunks::<SQUARES_PER_RUN>().0[run];
        let codes = squares.iter().map(|&piece| self.codes[BOARD][usize::from(piece % 32)]);
        self.runs[run] = codes.fold(Run::default(), Run::then);
    }

    #[inline]
    fn code_held(&mut self, run: usize) {
        let owner = run / HAND_RUNS.len();
        let (place, color) = (if owner == 2 { BOX } else { HAND }, Color::white_if(owner == 1));
        let codes =
            Kind::BY_VALUE[HAND_RUNS[run % HAND_RUNS.len()].clone()].iter().flat_map(|&kind| {
                let code = self.codes[place][Piece::new(color, kind).code()];
                std::iter::repeat_n(code, self.held[owner][kind.slot()].into())
            });
        self.runs[BOARD_RUNS + run] = codes.fold(Run::default(), Run::then);
    }

    #[inline]
    fn put(&mut self, at: usize, piece: u8) -> u8 {
        let old = std::mem::replace(&mut self.board[at], piece);
        self.code_board(at / SQUARES_PER_RUN);
        old
    }

    #[inline]
    fn hold(&mut self, kind: Kind, change: i8) {
        /// By [`Kind::slot`], among `HAND_RUNS`.
        const RUN: [usize; 8] = [0, 0, 1, 1, 2, 3, 3, 2];
        let count = &mut self.held[self.turn.index()][kind.slot()];
        *count = count.wrapping_add_signed(change);
        self.code_held(self.turn.index() * HAND_RUNS.len() + RUN[kind.slot()]);
    }

    /// The move must be legal.
    #[inline]
    pub fn play(&mut self, mv: Move<Shogi>) {
        let to = file_major(mv.to());
        let piece = match mv.origin() {
            Origin::Board(from) => self.put(file_major(from), 0) + 8 * u8::from(mv.promotes()),
            Origin::Hand(kind) => {
                self.hold(kind, -1);
                Piece::new(self.turn, kind).code() as u8
            }
        };
        if let Some(captured) = Piece::from_code(self.put(to, piece)) {
            self.hold(captured.kind(), 1);
        }
        if usize::from(piece % 16) == Kind::KING.index() {
            self.kings[self.turn.index()] = to as u8;
        }
        self.turn = !self.turn;
    }

    #[inline]
    pub fn bytes(&self) -> [u8; 32] {
        let head = self.turn as u64 | u64::from(self.kings[0]) << 1 | u64::from(self.kings[1]) << 8;
        let (mut bytes, mut pending, mut at) = ([0; 40], head >> 8, 15_u32);
        bytes[0] = head as u8;
        for run in &self.runs {
            pending |= run.bits << (at % 8);
            bytes[(at as usize / 8).min(32)..][..8].copy_from_slice(&pending.to_le_bytes());
            pending >>= (at % 8 + run.length) & !7;
            at += run.length;
        }
        std::array::from_fn(|at| bytes[at])
    }
}

/// Hands and pieces out of play may come in any order. `None` if the bits are not a position.
pub(super) fn decode(bytes: &[u8; 32], family: Family) -> Option<Setup> {
    let codes = &CODES[family as usize].of_bits;
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
    let next = |at: usize| {
        usize::from(u16::from_le_bytes([byte(at / 8), byte(at / 8 + 1)]) >> (at % 8) & 0xff)
    };
    let mut setup = Setup { turn: Color::white_if(bytes[0] & 1 == 1), ..Setup::empty(9, 9) };
    let kings = [next(1) & 0x7f, next(8) & 0x7f];
    if kings[0] == kings[1] || kings[0].max(kings[1]) > 80 {
        return None;
    }
    let mut at = 15;
    for index in 0..81 {
        let (piece, length) = match kings.iter().position(|&king| king == index) {
            Some(side) => (Some(Piece::new(Color::BOTH[side], Kind::KING)), 0),
            None => {
                codes[0][next(at)].map_or((None, 1), |(_, piece, length)| (Some(piece), length))
            }
        };
        setup.board[square_at::<Shogi>(index)?.index()] = piece;
        at += usize::from(length);
    }
    while at < 256 {
        let (place, piece, length) = codes[1][next(at)]?;
        setup.give(piece.color(), piece.kind(), u8::from(usize::from(place) == HAND));
        at += usize::from(length);
    }
    (at == 256).then_some(setup)
}
