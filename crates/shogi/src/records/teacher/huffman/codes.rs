//! The Huffman code of each piece, as tables for encoding and for decoding.

use std::sync::LazyLock;

use kifuset_core::Color;

use crate::records::teacher::family::Family;
use crate::rules::{Kind, Piece};

/// How many bits the side to move and the two kings take at the start of the stream.
pub(crate) const HEAD_BITS: usize = 15;

/// Where a piece is. A piece has a different code in each location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Location {
    Board,
    Hand,
    OutOfPlay,
}

/// The codes of a family, indexed by [`Location`] and then in the order of [`Kind::BY_VALUE`].
///
/// Each is written in the order of the stream. `c` stands for a bit that is 1 for a piece of White,
/// and `p` for a bit that is 1 for a promoted piece.
type Patterns = [[&'static str; 7]; 3];

const APERY_PATTERNS: Patterns = [
    ["10cp", "1100cp", "1110cp", "1101cp", "11110c", "111110cp", "111111cp"],
    ["00c", "1000c", "1100c", "1010c", "1110c", "111110c", "111111c"],
    ["010", "10010", "11010", "10110", "10111", "1111000", "1111010"],
];
const YANEURAOU_PATTERNS: Patterns = [
    ["10pc", "1100pc", "1101pc", "1110pc", "11110c", "111110pc", "111111pc"],
    ["00c", "1000c", "1010c", "1100c", "1110c", "111100c", "111110c"],
    ["010", "10010", "10110", "11010", "11011", "1111010", "1111110"],
];

/// One code. Its lowest bit comes first in the stream.
#[derive(Clone, Copy, Default)]
pub(crate) struct HuffmanCode {
    pub bits: u8,
    pub length: u8,
}

impl HuffmanCode {
    pub const EMPTY_SQUARE: Self = Self { bits: 0, length: 1 };

    fn of_pattern(pattern: &str, piece: Piece) -> Self {
        let mut bits = 0;
        for (index, letter) in pattern.bytes().enumerate() {
            let is_set = match letter {
                b'c' => piece.color() == Color::White,
                b'p' => piece.kind().is_promoted(),
                digit => digit == b'1',
            };
            bits |= u8::from(is_set) << index;
        }
        Self { bits, length: pattern.len() as u8 }
    }
}

/// What a code stands for, and how long it is.
#[derive(Clone, Copy)]
pub(crate) struct DecodedPiece {
    pub location: Location,
    pub piece: Piece,
    pub length: u8,
}

pub(crate) struct CodeTables {
    /// The codes, indexed by [`Location`] and then by [`Piece::code`], where 0 is an empty square.
    /// A king's code has no bits.
    pub codes: [[HuffmanCode; 32]; 3],
    /// The piece on the board that the next eight bits start with. `None` for an empty square.
    pub on_board: [Option<DecodedPiece>; 256],
    /// The piece in a hand or out of play that the next eight bits start with.
    pub off_board: [Option<DecodedPiece>; 256],
}

impl CodeTables {
    #[inline]
    pub fn of(family: Family) -> &'static Self {
        static TABLES: LazyLock<[CodeTables; 2]> =
            LazyLock::new(|| [APERY_PATTERNS, YANEURAOU_PATTERNS].map(CodeTables::new));
        &TABLES[family as usize]
    }

    fn new(patterns: Patterns) -> Self {
        let mut tables = Self {
            codes: [[HuffmanCode::default(); _]; _],
            on_board: [None; _],
            off_board: [None; _],
        };
        tables.codes[Location::Board as usize][0] = HuffmanCode::EMPTY_SQUARE;
        for location in [Location::Board, Location::Hand, Location::OutOfPlay] {
            for piece in (0..32).filter_map(Piece::from_code) {
                if location != Location::Board && !piece.kind().can_be_held() {
                    continue;
                }
                let unpromoted = piece.kind().unpromoted();
                // The king is not in this list, and has no pattern.
                if let Some(index) = Kind::BY_VALUE.iter().position(|&kind| kind == unpromoted) {
                    tables.add(location, piece, patterns[location as usize][index]);
                }
            }
        }
        tables
    }

    fn add(&mut self, location: Location, piece: Piece, pattern: &str) {
        let code = HuffmanCode::of_pattern(pattern, piece);
        self.codes[location as usize][piece.code()] = code;
        let decoding_table =
            if location == Location::Board { &mut self.on_board } else { &mut self.off_board };
        // Every byte whose low bits are this code decodes to the piece.
        for byte in (usize::from(code.bits)..256).step_by(1 << code.length) {
            decoding_table[byte] = Some(DecodedPiece { location, piece, length: code.length });
        }
    }
}
