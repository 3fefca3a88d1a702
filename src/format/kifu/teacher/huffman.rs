//! A shogi position in 256 bits: HCP and PackedSfen.
//!
//! The stream is the turn, both kings' squares, a code for each other square, the hands, and the
//! pieces that are out of play.

use std::sync::LazyLock;

use super::{Family, file_major, square_at};
use crate::game::Color;
use crate::shogi::{Kind, Packed, Piece, Setup, Shogi, Square, Variant};

/// The order of the codes below, and of the hands in the stream.
const KINDS: [Kind; 7] =
    [Kind::PAWN, Kind::LANCE, Kind::KNIGHT, Kind::SILVER, Kind::GOLD, Kind::BISHOP, Kind::ROOK];

/// By family: on the board, in hand and out of play. `c` is the colour and `p` the promotion.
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
                let Some(at) = KINDS.iter().position(|&kind| kind == piece.kind().unpromoted())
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

/// The stream so far. Up to seven codes may be put between two flushes.
struct Stream {
    bytes: [u8; 64 + 8],
    length: usize,
    pending: u64,
    pending_bits: u32,
}

impl Stream {
    #[inline(always)]
    fn put(&mut self, code: Code) {
        self.pending |= u64::from(code.bits) << self.pending_bits;
        self.pending_bits += u32::from(code.length);
    }

    #[inline(always)]
    fn flush(&mut self) {
        self.bytes[self.length % 64..][..8].copy_from_slice(&self.pending.to_le_bytes());
        self.length += self.pending_bits as usize / 8;
        self.pending >>= self.pending_bits & !7;
        self.pending_bits %= 8;
    }

    #[inline(always)]
    fn repeat(&mut self, code: Code, times: u8) {
        for _ in 0..times {
            self.put(code);
            self.flush();
        }
    }
}

/// `None` if a king is missing.
#[inline]
pub(super) fn encode<V: Variant>(position: &Packed<V>, family: Family) -> Option<[u8; 32]> {
    let codes = &CODES[family as usize].of_piece;
    let (mut board, mut squares) = ([0; 128], [u8::MAX; 32]);
    let hands = position.visit(|square, code| {
        board[square.index() % 128] = code;
        squares[usize::from(code % 32)] = square.index() as u8;
    });
    let king = |color| {
        let index = usize::from(squares[Piece::new(color, Kind::KING).code()]);
        (index < 81).then(|| file_major(Square::<Shogi>::new(index)) as u64)
    };
    let head = position.turn() as u64 | king(Color::Black)? << 1 | king(Color::White)? << 8;
    let mut stream = Stream { bytes: [0; _], length: 0, pending: head, pending_bits: 15 };
    for column in (0..9).rev() {
        for row in 0..9 {
            if row % 5 == 0 {
                stream.flush();
            }
            stream.put(codes[BOARD][usize::from(board[9 * row + column] % 32)]);
        }
    }
    stream.flush();
    for color in Color::BOTH {
        for kind in KINDS {
            stream.repeat(
                codes[HAND][Piece::new(color, kind).code()],
                hands[color.index()][kind.slot()],
            );
        }
    }
    if stream.length < 32 {
        let material = position.setup().material();
        for kind in KINDS {
            stream.repeat(
                codes[BOX][kind.index()],
                V::RULES.copies(kind) - material[kind.slot()] as u8,
            );
        }
    }
    stream.bytes.first_chunk().copied()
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
