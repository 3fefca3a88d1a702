//! Packing the positions of a game, move by move.

use super::bitboard::Bits;
use super::packed::{CODE_BITS, word_at};
use super::{Kind, Move, Origin, Packed, Piece, Position, Square, Variant};
use kifuset_core::{Color, PackedPosition};

/// Edits the codes at each move, which is several times faster than packing each position anew.
pub(crate) struct Packer<V: Variant> {
    position: Position<V>,
    codes: Codes,
}

impl<V: Variant> Packer<V> {
    pub fn new(position: Position<V>) -> Self {
        let (packed, mut bytes) = (Packed::new(&position), [0; 32]);
        let tail = &packed.bytes()[Packed::<V>::HEAD..];
        bytes[..tail.len()].copy_from_slice(tail);
        Self { position, codes: Codes(std::array::from_fn(|word| word_at(&bytes, 8 * word))) }
    }

    pub fn position(&self) -> &Position<V> {
        &self.position
    }

    #[inline]
    pub fn packed(&self) -> Packed<V> {
        let bytes = self.codes.0.map(u64::to_le_bytes);
        Packed::join(self.position.occupied().widen(), self.position.turn(), bytes.as_flattened())
    }

    /// The move must be legal.
    #[inline]
    pub fn play(&mut self, mv: Move<V>) {
        let (us, to) = (self.position.turn(), mv.to());
        let captured = self.position.piece_on(to);
        self.codes.remove(match mv.origin() {
            Origin::Board(from) => self.place_of(from),
            Origin::Hand(kind) => self.place_in_hand(us, kind),
        });
        self.position.play_unchecked(mv);
        let place = self.place_of(to);
        if captured.is_some() {
            self.codes.remove(place);
        }
        self.codes.insert(place, self.position.piece_on(to).map_or(0, Piece::code));
        if let Some(kind) = captured.map(|piece| piece.kind().unpromoted()) {
            self.codes.insert(self.place_in_hand(us, kind), Piece::new(us, kind).code());
        }
    }

    #[inline]
    fn place_of(&self, square: Square<V>) -> usize {
        (self.position.occupied().widen() & (square.bit().widen() - 1)).count_ones() as usize
    }

    #[inline]
    fn place_in_hand(&self, color: Color, kind: Kind) -> usize {
        let [black, white] = self.position.hands().map(u64::from_le_bytes);
        let earlier = (1 << (8 * kind.slot())) - 1;
        let counts =
            if color == Color::Black { black & earlier } else { black + (white & earlier) };
        // The product's top byte is the sum of all bytes.
        self.position.occupied().count() as usize
            + (counts.wrapping_mul(u64::MAX / 255) >> 56) as usize
    }
}

/// The 5-bit codes as one long little-endian number.
struct Codes([u64; 4]);

/// For each place, the bits of the codes before it.
static BEFORE: [[u64; 4]; 64] = {
    let (mut masks, mut bit) = ([[0; 4]; 64], 0);
    while bit < 64 * 256 {
        let (place, at) = (bit / 256, bit % 256);
        masks[place][at / 64] |= ((at < place * CODE_BITS) as u64) << (at % 64);
        bit += 1;
    }
    masks
};

impl Codes {
    #[inline]
    fn remove(&mut self, place: usize) {
        let (old, kept) = (self.0, &BEFORE[place % 64]);
        self.0 = std::array::from_fn(|at| {
            let lowered =
                old[at] >> CODE_BITS | old.get(at + 1).map_or(0, |next| next << (64 - CODE_BITS));
            old[at] & kept[at] | lowered & !kept[at]
        });
    }

    #[inline]
    fn insert(&mut self, place: usize, code: usize) {
        /// A code of 1 in every place.
        const ONES: [u64; 4] = [
            0x1084_2108_4210_8421,
            0x2108_4210_8421_0842,
            0x4210_8421_0842_1084,
            0x8421_0842_1084_2108,
        ];
        let (old, kept, through) = (self.0, &BEFORE[place % 64], &BEFORE[(place + 1) % 64]);
        let mut carry = 0;
        self.0 = std::array::from_fn(|at| {
            let raised =
                old[at] << CODE_BITS | if at > 0 { old[at - 1] >> (64 - CODE_BITS) } else { 0 };
            let repeated = u128::from(ONES[at]) * code as u128 + carry;
            carry = repeated >> 64;
            old[at] & kept[at] | repeated as u64 & (kept[at] ^ through[at]) | raised & !through[at]
        });
    }
}
