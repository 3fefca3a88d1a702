//! A shogi position in 256 bits: HCP and PackedSfen.
//!
//! The stream is the turn, both kings' squares, a code for each other square, the hands, and the
//! pieces that are out of play.

use std::sync::LazyLock;

use super::{Family, file_major, square_at};
use crate::game::Color;
use crate::shogi::{Kind, Packed, Piece, Setup, Shogi, Variant};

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
    /// By place and [`Piece::code`]. A king's code is empty.
    of_piece: [[Code; 32]; 3],
    /// On the board and off it, by the next eight bits: the place, the piece and the length.
    of_bits: [[Option<(u8, Piece, u8)>; 256]; 2],
}

static CODES: LazyLock<[Codes; 2]> = LazyLock::new(|| SPELLINGS.map(Codes::new));

impl Codes {
    fn new(spellings: [[&str; 7]; 3]) -> Self {
        let mut codes = Self { of_piece: [[Code::default(); _]; _], of_bits: [[None; _]; _] };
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

/// `None` if a king is missing.
#[inline]
pub(super) fn encode<V: Variant>(position: &Packed<V>, family: Family) -> Option<[u8; 32]> {
    let codes = &CODES[family as usize].of_piece;
    let (mut board, mut occupied, mut used, mut squares) =
        ([0; 128], [0_u64; 2], [0; 8], [u8::MAX; 32]);
    let hands = position.visit(|square, code| {
        let index = file_major(square) % 128;
        board[index] = code;
        occupied[index / 64] |= 1 << (index % 64);
        used[usize::from(code % 8)] += 1;
        squares[usize::from(code % 32)] = index as u8;
    });
    let [black, white] =
        Color::BOTH.map(|color| u64::from(squares[Piece::new(color, Kind::KING).code()]));
    if black.max(white) > 80 {
        return None;
    }
    let mut words = [position.turn() as u64 | black << 1 | white << 8, 0, 0, 0, 0];
    let mut put = |at: usize, code: Code| {
        let wide = u128::from(code.bits) << (at % 64);
        words[at / 64 % 4] |= wide as u64;
        words[at / 64 % 4 + 1] |= (wide >> 64) as u64;
        usize::from(code.length)
    };
    // An empty square is one zero bit, so only the pieces need to be written.
    let mut ahead = 15;
    for (half, mut bits) in occupied.into_iter().enumerate() {
        while bits != 0 {
            let index = 64 * half + bits.trailing_zeros() as usize;
            ahead =
                ahead + put(index + ahead, codes[BOARD][usize::from(board[index % 128] % 32)]) - 1;
            bits &= bits - 1;
        }
    }
    let mut at = 81 + ahead;
    for (color, kind) in Color::BOTH.into_iter().flat_map(|color| KINDS.map(|kind| (color, kind))) {
        for _ in 0..hands[color.index()][kind.slot()] {
            at += put(at, codes[HAND][Piece::new(color, kind).code()]);
        }
    }
    for kind in KINDS {
        for _ in
            used[kind.slot()] + hands[0][kind.slot()] + hands[1][kind.slot()]..V::RULES.copies(kind)
        {
            at += put(at, codes[BOX][kind.index()]);
        }
    }
    Some(std::array::from_fn(|byte| words[byte / 8].to_le_bytes()[byte % 8]))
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
