//! [`Packer`]: packing the positions of a game, move by move.
//!
//! An index such as `index % 64` is always in range. The `%` only removes the bounds check.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use kifuset_core::{Color, PackedPosition};

use super::packed::{CODE_BITS, word_at};
use super::{Bits, Move, Packed, Position, Variant};

/// An index at which no square lies. A drop comes from there.
const NO_SQUARE: usize = 127;

/// A position that keeps its packed form up to date.
///
/// Each move edits the list of piece codes. That is several times faster than packing every
/// position from the beginning.
pub(crate) struct Packer<V: Variant> {
    /// The [`Piece::code`](super::Piece::code) on each square, or 0.
    board: [u8; 128],
    occupied: u128,
    /// Each hand is one word, with a byte for the count of each slot.
    hands: [u64; 2],
    turn: Color,
    codes: CodeList,
    variant: PhantomData<V>,
}

impl<V: Variant> Packer<V> {
    pub fn new(position: &Position<V>) -> Self {
        let packed = Packed::new(position);
        let tail = &packed.bytes()[Packed::<V>::HEAD_BYTES..];
        let mut padded_tail = [0; 32];
        padded_tail[..tail.len()].copy_from_slice(tail);
        let mut board = [0; 128];
        for (square, piece) in position.pieces() {
            board[square.index()] = piece.code() as u8;
        }
        Self {
            board,
            occupied: position.occupied().widen(),
            hands: position.hands().map(u64::from_le_bytes),
            turn: position.turn(),
            codes: CodeList(std::array::from_fn(|word| word_at(&padded_tail, 8 * word))),
            variant: PhantomData,
        }
    }

    #[inline(always)]
    pub fn packed(&self) -> Packed<V> {
        Packed::join(self.occupied, self.turn, self.codes.0.map(u64::to_le_bytes).as_flattened())
    }

    /// Plays a move, which must be legal. The processor cannot predict drops and captures, so every
    /// move takes the same steps.
    #[inline(always)]
    pub fn play(&mut self, mv: Move<V>) {
        let us = self.turn.index();
        // Bit 4 of a code is the colour, and bit 3 the promotion.
        let color_bit = (us as u8) << 4;
        let is_drop = mv.is_drop();
        let from = select_unpredictable(is_drop, NO_SQUARE, mv.origin_index()) % 128;
        let to = mv.to().index() % 128;
        let captured = self.board[to];
        let is_capture = captured != 0;
        let held =
            (select_unpredictable(is_drop, mv.origin_index() as u8, captured) % 8) | color_bit;
        let placed =
            select_unpredictable(is_drop, held, self.board[from]) | (u8::from(mv.promotes()) << 3);

        // For a drop, this counts all pieces on the board.
        let earlier_on_board = (self.occupied & SQUARES_BEFORE[from]).count_ones() as usize;
        let earlier_in_hands = self.held_before(held);
        self.codes.remove(earlier_on_board + earlier_in_hands * usize::from(is_drop));
        self.occupied &= !(SQUARES_BEFORE[from] + 1);

        let new_index = (self.occupied & SQUARES_BEFORE[to]).count_ones() as usize;
        let index_in_hand = self.occupied.count_ones() as usize + earlier_in_hands;
        self.codes.insert_zero(select_unpredictable(is_capture, index_in_hand, new_index));
        self.codes.toggle(index_in_hand, held * u8::from(is_capture));
        self.codes.toggle(new_index, captured ^ placed);

        self.occupied |= SQUARES_BEFORE[to] + 1;
        self.board[from] = 0;
        self.board[to] = placed;
        let change = i64::from(is_capture) - i64::from(is_drop);
        self.hands[us] = self.hands[us].wrapping_add_signed(change << (8 * (held % 8)));
        self.turn = !self.turn;
    }

    /// How many pieces in the hands have a lower code.
    #[inline(always)]
    fn held_before(&self, code: u8) -> usize {
        let [black, white] = self.hands;
        let earlier_slots = (1 << (8 * (code % 8))) - 1;
        let counts =
            select_unpredictable(code < 16, black & earlier_slots, black + (white & earlier_slots));
        // This multiplication adds up all the bytes in the top byte.
        (counts.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
    }
}

/// For each index of a square, the bitboard of the squares before it.
static SQUARES_BEFORE: [u128; 128] = {
    let mut masks = [0; 128];
    let mut index = 0;
    while index < masks.len() {
        masks[index] = (1 << index) - 1;
        index += 1;
    }
    masks
};

/// A list of 5-bit piece codes, stored as one little-endian number of 256 bits.
struct CodeList([u64; 4]);

/// For each index in a [`CodeList`], a mask of the codes before that index.
static CODES_BEFORE: [[u64; 4]; 64] = {
    let mut masks = [[0; 4]; 64];
    let mut index = 0;
    while index < masks.len() {
        let mut bit = 0;
        while bit < index * CODE_BITS && bit < 256 {
            masks[index][bit / 64] |= 1 << (bit % 64);
            bit += 1;
        }
        index += 1;
    }
    masks
};

/// For each code, a list that has it at every index.
static REPEATED: [[u64; 4]; 32] = {
    let mut lists = [[0; 4]; 32];
    let mut entry = 0;
    while entry < 32 * 256 {
        let code = entry / 256;
        let bit = entry % 256;
        lists[code][bit / 64] |= ((code as u64 >> (bit % CODE_BITS)) & 1) << (bit % 64);
        entry += 1;
    }
    lists
};

impl CodeList {
    /// Removes a code, and shifts the later codes down.
    #[inline(always)]
    fn remove(&mut self, index: usize) {
        let old = self.0;
        let next_words = [old[1], old[2], old[3], 0];
        let before = &CODES_BEFORE[index % 64];
        self.0 = std::array::from_fn(|word| {
            let shifted_down = (old[word] >> CODE_BITS) | (next_words[word] << (64 - CODE_BITS));
            (old[word] & before[word]) | (shifted_down & !before[word])
        });
    }

    /// Inserts the code 0, and shifts the later codes up.
    #[inline(always)]
    fn insert_zero(&mut self, index: usize) {
        let before = &CODES_BEFORE[index % 64];
        let later: [u64; 4] = std::array::from_fn(|word| self.0[word] & !before[word]);
        let previous_words = [0, later[0], later[1], later[2]];
        self.0 = std::array::from_fn(|word| {
            let shifted_up =
                (later[word] << CODE_BITS) | (previous_words[word] >> (64 - CODE_BITS));
            (self.0[word] & before[word]) | shifted_up
        });
    }

    /// Flips the bits of `code` in the code at `index`.
    #[inline(always)]
    fn toggle(&mut self, index: usize, code: u8) {
        let repeated = &REPEATED[usize::from(code % 32)];
        let before = &CODES_BEFORE[index % 64];
        let before_next = &CODES_BEFORE[(index + 1) % 64];
        self.0 = std::array::from_fn(|word| {
            self.0[word] ^ (repeated[word] & (before[word] ^ before_next[word]))
        });
    }
}
