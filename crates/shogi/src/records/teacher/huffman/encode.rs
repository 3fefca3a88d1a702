//! Writing one position as 256 bits.

use kifuset_core::{Color, PackedPosition, with_fast_instructions};

use super::codes::{CodeTables, HEAD_BITS, HuffmanCode, Location};
use crate::records::teacher::family::Family;
use crate::rules::file_major::file_major_index;
use crate::rules::{Kind, Packed, Piece, Shogi, VariantData};

const SQUARES: usize = 81;
/// No code is longer than eight bits, so the codes of seven squares fit in a [`Segment`].
const SQUARES_PER_SEGMENT: usize = 7;
/// Stands for the square of a piece that is not on the board.
const NO_SQUARE: u8 = u8::MAX;

/// `None` if a king is missing, which the format cannot express.
#[inline(never)]
pub(crate) fn encode(position: &Packed<Shogi>, family: Family) -> Option<[u8; 32]> {
    with_fast_instructions(
        #[inline(always)]
        || encode_inlined(position, &CodeTables::of(family).codes),
    )
}

#[inline(always)]
fn encode_inlined(position: &Packed<Shogi>, codes: &[[HuffmanCode; 32]; 3]) -> Option<[u8; 32]> {
    // The last segment is padded with kings, which take no bits.
    let mut board = [0; SQUARES.next_multiple_of(SQUARES_PER_SEGMENT)];
    board[SQUARES..].fill(Kind::KING.index() as u8);
    let mut square_of_piece = [NO_SQUARE; 32];
    // Each `% 32` only removes a bounds check.
    let hands = position.visit(|square, piece| {
        let index = file_major_index(square);
        board[index] = piece;
        square_of_piece[usize::from(piece % 32)] = index as u8;
    });
    let kings = Color::BOTH.map(|color| square_of_piece[Piece::new(color, Kind::KING).code()]);
    if kings.contains(&NO_SQUARE) {
        return None;
    }

    let mut stream = StreamWriter { bytes: [0; _], length: 0, pending: 0 };
    let head = position.turn() as u64 | u64::from(kings[0]) << 1 | u64::from(kings[1]) << 8;
    stream.append(Segment { bits: head, length: HEAD_BITS as u32 });
    for pieces in board.as_chunks::<SQUARES_PER_SEGMENT>().0 {
        let mut segment = Segment::default();
        for &piece in pieces {
            segment.push(codes[Location::Board as usize][usize::from(piece % 32)]);
        }
        stream.append(segment);
    }
    for color in Color::BOTH {
        stream.append_hand(&codes[Location::Hand as usize], color, &hands[color.index()]);
    }
    // The whole set fills the stream, so the rest is the pieces that are out of play.
    if stream.length < 256 {
        let mut missing = Shogi::RULES.set;
        for &piece in board[..SQUARES].iter().filter(|&&piece| piece != 0) {
            missing[usize::from(piece % 8)] -= 1;
        }
        for (slot, count) in missing.iter_mut().enumerate() {
            *count -= hands[0][slot] + hands[1][slot];
        }
        stream.append_hand(&codes[Location::OutOfPlay as usize], Color::Black, &missing);
    }
    Some(std::array::from_fn(|index| stream.bytes[index]))
}

struct StreamWriter {
    /// Eight bytes are written at a time, so this has eight more than the stream.
    bytes: [u8; 32 + 8],
    length: u32,
    /// The bits that do not fill a byte yet.
    pending: u64,
}

impl StreamWriter {
    #[inline(always)]
    fn append(&mut self, segment: Segment) {
        self.pending |= segment.bits << (self.length % 8);
        // The `min` only removes the bounds check.
        let first_byte = (self.length as usize / 8).min(32);
        self.bytes[first_byte..][..8].copy_from_slice(&self.pending.to_le_bytes());
        // `& !7` rounds down to whole bytes.
        self.pending >>= (self.length % 8 + segment.length) & !7;
        self.length += segment.length;
    }

    /// `counts` are indexed by [`Kind::slot`].
    #[inline(always)]
    fn append_hand(&mut self, codes: &[HuffmanCode; 32], color: Color, counts: &[u8; 8]) {
        // The pieces of each of these ranges fit in a segment.
        for kinds in [0..1, 1..3, 3..5, 5..7] {
            let mut segment = Segment::default();
            for &kind in &Kind::BY_VALUE[kinds] {
                segment.push_run(codes[Piece::new(color, kind).code()], counts[kind.slot()]);
            }
            self.append(segment);
        }
    }
}

/// A part of the stream, of up to 56 bits.
#[derive(Clone, Copy, Default)]
struct Segment {
    bits: u64,
    length: u32,
}

impl Segment {
    #[inline(always)]
    fn push(&mut self, code: HuffmanCode) {
        self.bits |= u64::from(code.bits) << self.length;
        self.length += u32::from(code.length);
    }

    /// Appends the code of a piece off the board, which has 3, 5 or 7 bits, `count` times. A loop
    /// over the count would be mispredicted.
    #[inline(always)]
    fn push_run(&mut self, code: HuffmanCode, count: u8) {
        /// For each length of a code, a 1 at the start of each copy.
        const STARTS: [u64; 8] =
            [0, 0, 0, 0x1249_2492_4924_9249, 0, 0x0084_2108_4210_8421, 0, 0x0102_0408_1020_4081];
        let length = u32::from(code.length) * u32::from(count);
        let run = STARTS[usize::from(code.length) % 8] * u64::from(code.bits);
        self.bits |= (run & ((1 << length) - 1)) << self.length;
        self.length += length;
    }
}
