//! [`Packer`]: packing the positions of a game, move by move.

use kifuset_core::{Color, PackedPosition};

use super::packed::{CODE_BITS, word_at};
use super::{Bits, Kind, Move, Origin, Packed, Piece, Position, Square, Variant};

/// A position that keeps its packed form up to date.
///
/// Each move edits the list of piece codes. That is several times faster than packing every
/// position from the beginning.
pub(crate) struct Packer<V: Variant> {
    position: Position<V>,
    codes: CodeList,
}

impl<V: Variant> Packer<V> {
    pub fn new(position: Position<V>) -> Self {
        let packed = Packed::new(&position);
        let tail = &packed.bytes()[Packed::<V>::HEAD_BYTES..];
        let mut padded_tail = [0; 32];
        padded_tail[..tail.len()].copy_from_slice(tail);
        let words = std::array::from_fn(|word| word_at(&padded_tail, 8 * word));
        Self { position, codes: CodeList(words) }
    }

    pub fn position(&self) -> &Position<V> {
        &self.position
    }

    #[inline(always)]
    pub fn packed(&self) -> Packed<V> {
        let tail = self.codes.0.map(u64::to_le_bytes);
        Packed::join(self.position.occupied().widen(), self.position.turn(), tail.as_flattened())
    }

    /// Plays a move. The move must be legal.
    #[inline(always)]
    pub fn play(&mut self, mv: Move<V>) {
        let us = self.position.turn();
        let to = mv.to();
        let captured = self.position.piece_on(to);
        let old_index = match mv.origin() {
            Origin::Board(from) => self.index_on_board(from),
            Origin::Hand(kind) => self.index_in_hand(us, kind),
        };
        self.codes.remove(old_index);

        self.position.play_unchecked(mv);
        let new_index = self.index_on_board(to);
        if captured.is_some() {
            self.codes.remove(new_index);
        }
        self.codes.insert(new_index, self.position.piece_on(to).map_or(0, Piece::code));
        if let Some(kind) = captured.map(|piece| piece.kind().unpromoted()) {
            self.codes.insert(self.index_in_hand(us, kind), Piece::new(us, kind).code());
        }
    }

    /// The index in the code list of the piece on `square`.
    #[inline(always)]
    fn index_on_board(&self, square: Square<V>) -> usize {
        let earlier_squares = square.bit().widen() - 1;
        (self.position.occupied().widen() & earlier_squares).count_ones() as usize
    }

    /// The index in the code list of the first piece of this kind in the hand of `color`.
    #[inline(always)]
    fn index_in_hand(&self, color: Color, kind: Kind) -> usize {
        // Each hand is one word, with a byte for the count of each slot.
        let [black, white] = self.position.hands().map(u64::from_le_bytes);
        let earlier_slots = (1 << (8 * kind.slot())) - 1;
        let earlier_counts = if color == Color::Black {
            black & earlier_slots
        } else {
            black + (white & earlier_slots)
        };
        // This multiplication adds up all the bytes in the top byte.
        let earlier_in_hand = earlier_counts.wrapping_mul(0x0101_0101_0101_0101) >> 56;
        self.position.occupied().count() as usize + earlier_in_hand as usize
    }
}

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

// In both methods, `% 64` only removes a bounds check.
impl CodeList {
    /// Removes a code, and shifts the later codes down.
    #[inline(always)]
    fn remove(&mut self, index: usize) {
        let old = self.0;
        let before = &CODES_BEFORE[index % 64];
        self.0 = std::array::from_fn(|word| {
            let from_next_word = old.get(word + 1).map_or(0, |next| next << (64 - CODE_BITS));
            let shifted_down = (old[word] >> CODE_BITS) | from_next_word;
            (old[word] & before[word]) | (shifted_down & !before[word])
        });
    }

    /// Inserts a code, and shifts the later codes up.
    #[inline(always)]
    fn insert(&mut self, index: usize, code: usize) {
        /// A list in which every code is 1.
        const ONES: [u64; 4] = [
            0x1084_2108_4210_8421,
            0x2108_4210_8421_0842,
            0x4210_8421_0842_1084,
            0x8421_0842_1084_2108,
        ];
        let old = self.0;
        let before = &CODES_BEFORE[index % 64];
        let before_next = &CODES_BEFORE[(index + 1) % 64];
        let mut carry = 0;
        self.0 = std::array::from_fn(|word| {
            let from_previous_word = if word > 0 { old[word - 1] >> (64 - CODE_BITS) } else { 0 };
            let shifted_up = (old[word] << CODE_BITS) | from_previous_word;
            // `ONES * code` has the new code at every index, and a mask keeps the wanted one.
            // This needs no branch for a code that lies across two words.
            let repeated = u128::from(ONES[word]) * code as u128 + carry;
            carry = repeated >> 64;
            let inserted = repeated as u64 & (before[word] ^ before_next[word]);
            (old[word] & before[word]) | inserted | (shifted_up & !before_next[word])
        });
    }
}
