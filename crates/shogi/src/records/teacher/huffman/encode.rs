//! Writing the positions of a game as 256 bits each.
//!
//! The stream is kept in *segments*, each for a few squares or a part of a hand. A move changes at
//! most three segments, so only those are encoded again.

use std::ops::Range;

use kifuset_core::{Color, PackedPosition};

use super::codes::{CodeTables, HEAD_BITS, HuffmanCode, Location};
use crate::records::teacher::family::Family;
use crate::rules::file_major::file_major_index;
use crate::rules::{Kind, Move, Origin, Packed, Piece, Shogi, Square, VariantData};

const SQUARES: usize = 81;
/// No code is longer than eight bits, so the codes of seven squares fit in a segment.
const SQUARES_PER_SEGMENT: usize = 7;
const BOARD_SEGMENTS: usize = SQUARES.div_ceil(SQUARES_PER_SEGMENT);

/// The encoder has three hands: Black's, White's, and this one for the pieces that are out of play.
const OUT_OF_PLAY: usize = 2;
const HANDS: usize = 3;
const SEGMENTS_PER_HAND: usize = 4;
/// The kinds in each segment of a hand, as ranges of [`Kind::BY_VALUE`].
const KINDS_IN_SEGMENT: [Range<usize>; SEGMENTS_PER_HAND] = [0..1, 1..3, 3..5, 5..7];
/// The inverse of [`KINDS_IN_SEGMENT`]: the segment of each kind, indexed by [`Kind::slot`].
const SEGMENT_OF_KIND: [usize; 8] = [0, 0, 1, 1, 2, 3, 3, 2];

/// Stands for the square of a piece that is not on the board.
const NO_SQUARE: u8 = u8::MAX;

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

/// A position with the segments of its stream.
///
/// Pieces are kept as their [`Piece::code`], which is the kind's index, plus 16 for White. A
/// promoted kind's index is 8 more than the unpromoted one's.
pub(crate) struct HuffmanEncoder {
    codes: &'static [[HuffmanCode; 32]; 3],
    turn: Color,
    /// The squares of Black's king and of White's.
    kings: [u8; 2],
    /// The piece on each square, or 0. The last segment is padded with kings, which take no bits.
    board: [u8; BOARD_SEGMENTS * SQUARES_PER_SEGMENT],
    /// The number of pieces in each hand, indexed by [`Kind::slot`].
    hands: [[u8; 8]; HANDS],
    segments: [Segment; BOARD_SEGMENTS + HANDS * SEGMENTS_PER_HAND],
    /// The later segments are empty, because no piece is out of play.
    used_segments: usize,
}

impl HuffmanEncoder {
    /// Encodes a position. `None` if a king is missing, which the format cannot express.
    #[inline(always)]
    pub fn new(position: &Packed<Shogi>, family: Family) -> Option<Self> {
        let mut board = [0; _];
        let mut square_of_piece = [NO_SQUARE; 32];
        // This starts as the full set, and each piece that is found is taken from it.
        let mut out_of_play = [0_u8; 8];
        for kind in Kind::BY_VALUE {
            out_of_play[kind.slot()] = Shogi::RULES.copies(kind);
        }
        let [black_hand, white_hand] = position.visit(|square, piece| {
            let index = file_major_index(Square::<Shogi>::new(square.index()));
            board[index] = piece;
            // A code is below 32. The `% 32` only removes the bounds check.
            square_of_piece[usize::from(piece % 32)] = index as u8;
            let slot = usize::from(piece % 8);
            out_of_play[slot] = out_of_play[slot].saturating_sub(1);
        });
        for (slot, count) in out_of_play.iter_mut().enumerate() {
            *count = count.saturating_sub(black_hand[slot] + white_hand[slot]);
        }
        let kings = Color::BOTH.map(|color| square_of_piece[Piece::new(color, Kind::KING).code()]);
        if kings.contains(&NO_SQUARE) {
            return None;
        }

        let mut encoder = Self {
            codes: &CodeTables::of(family).codes,
            turn: position.turn(),
            kings,
            board,
            hands: [black_hand, white_hand, out_of_play],
            segments: [Segment::default(); _],
            used_segments: 0,
        };
        encoder.board[SQUARES..].fill(Kind::KING.index() as u8);
        for index in 0..BOARD_SEGMENTS {
            encoder.encode_board_segment(index);
        }
        let hands_in_use = if out_of_play == [0; 8] { HANDS - 1 } else { HANDS };
        encoder.used_segments = BOARD_SEGMENTS + hands_in_use * SEGMENTS_PER_HAND;
        for hand in 0..hands_in_use {
            for index in 0..SEGMENTS_PER_HAND {
                encoder.encode_hand_segment(hand, index);
            }
        }
        Some(encoder)
    }

    #[inline(always)]
    fn encode_board_segment(&mut self, index: usize) {
        let pieces = self.board.as_chunks::<SQUARES_PER_SEGMENT>().0[index];
        let mut segment = Segment::default();
        for &piece in &pieces {
            // The `% 32` only removes the bounds check.
            segment.push(self.codes[Location::Board as usize][usize::from(piece % 32)]);
        }
        self.segments[index] = segment;
    }

    #[inline(always)]
    fn encode_hand_segment(&mut self, hand: usize, index: usize) {
        let location = if hand == OUT_OF_PLAY { Location::OutOfPlay } else { Location::Hand };
        let color = Color::white_if(hand == Color::White.index());
        let mut segment = Segment::default();
        for &kind in &Kind::BY_VALUE[KINDS_IN_SEGMENT[index].clone()] {
            let code = self.codes[location as usize][Piece::new(color, kind).code()];
            segment.push_run(code, self.hands[hand][kind.slot()]);
        }
        self.segments[BOARD_SEGMENTS + hand * SEGMENTS_PER_HAND + index] = segment;
    }

    /// Puts a piece, or 0, on a square, and returns what was there.
    #[inline(always)]
    fn replace_piece(&mut self, square: usize, piece: u8) -> u8 {
        let old_piece = std::mem::replace(&mut self.board[square], piece);
        self.encode_board_segment(square / SQUARES_PER_SEGMENT);
        old_piece
    }

    /// Adds `change` to the number of pieces of a kind in the mover's hand.
    #[inline(always)]
    fn change_hand(&mut self, kind: Kind, change: i8) {
        let hand = self.turn.index();
        let count = &mut self.hands[hand][kind.slot()];
        *count = count.wrapping_add_signed(change);
        self.encode_hand_segment(hand, SEGMENT_OF_KIND[kind.slot()]);
    }

    /// Plays a move, which must be legal.
    #[inline(always)]
    pub fn play(&mut self, mv: Move<Shogi>) {
        let to = file_major_index(mv.to());
        let piece = match mv.origin() {
            Origin::Board(from) => {
                let moved = self.replace_piece(file_major_index(from), 0);
                moved + 8 * u8::from(mv.promotes())
            }
            Origin::Hand(kind) => {
                self.change_hand(kind, -1);
                Piece::new(self.turn, kind).code() as u8
            }
        };
        if let Some(captured) = Piece::from_code(self.replace_piece(to, piece)) {
            self.change_hand(captured.kind(), 1);
        }
        let kind_index = usize::from(piece % 16);
        if kind_index == Kind::KING.index() {
            self.kings[self.turn.index()] = to as u8;
        }
        self.turn = !self.turn;
    }

    /// Joins the segments into the 32 bytes of the position.
    #[inline(always)]
    pub fn bytes(&self) -> [u8; 32] {
        let [black_king, white_king] = self.kings.map(u64::from);
        let head = self.turn as u64 | (black_king << 1) | (white_king << 8);
        // Eight bytes are written at a time, so the buffer has eight more than the result.
        let mut buffer = [0; 32 + 8];
        buffer[0] = head as u8;
        // `at` counts the bits so far. `pending` holds those of them that do not fill a byte yet.
        let mut at = HEAD_BITS as u32;
        let mut pending = head >> 8;
        for segment in &self.segments[..self.used_segments] {
            pending |= segment.bits << (at % 8);
            // The `min` only removes the bounds check.
            let first_byte = (at as usize / 8).min(32);
            buffer[first_byte..][..8].copy_from_slice(&pending.to_le_bytes());
            // `& !7` rounds down to whole bytes.
            let finished_bits = (at % 8 + segment.length) & !7;
            pending >>= finished_bits;
            at += segment.length;
        }
        std::array::from_fn(|index| buffer[index])
    }
}
