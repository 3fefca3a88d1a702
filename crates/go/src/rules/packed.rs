//! A position and the boards before it, packed as bits.
//!
//! A row of the `position` array is two bytes of state, then Black's stones, then White's.
//!
//! - The state is a little-endian number. Bit 0 is set when White is to move. The other bits hold
//!   1 plus the index of the ko point, or 0 if there is no ko.
//! - The stones of one colour are a bit for each point, in row-major order, padded to a whole
//!   number of 8-byte words. As in `numpy.packbits`, the first point of a byte is its highest bit.

use kifuset_core::{Color, GameId, GameName, GameSpec, PackedPosition, for_each_bit};
use twox_hash::XxHash3_64;

use super::line::PositionChange;
use super::{Dihedral, GoLine, Point, Size, Toggle};

/// How many boards a [`Packed`] holds: the present one and the seven before it.
pub(crate) const BOARDS: usize = 8;
pub(super) const STATE_BYTES: usize = 2;
/// Where the state starts. It ends the first word, so that it and the stones are one slice.
const STATE_START: usize = 8 - STATE_BYTES;
/// How many words the stones of one colour take on the largest board, 19x19.
const MAX_WORDS: usize = 6;
const MAX_BITS: usize = 64 * MAX_WORDS;

/// The `L` of a [`Packed`] whose `N` is `side`.
pub(crate) const fn packed_words(side: usize) -> usize {
    1 + 2 * BOARDS * (side * side).div_ceil(64)
}

/// The length of a row of the `position` array, for a board with this side.
pub(super) const fn row_bytes(side: usize) -> usize {
    STATE_BYTES + 2 * 8 * (side * side).div_ceil(64)
}

/// Converts the index of a point to the number of its bit in little-endian words, or back.
///
/// Points fill a byte from its highest bit, but bits are numbered from the lowest.
#[inline(always)]
pub(super) const fn reverse_in_byte(index: usize) -> usize {
    index ^ 7
}

#[inline]
pub(super) fn read_word(bytes: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*bytes)
}

/// A position on a board of side `N`, with its history, in `L` words of eight bytes.
///
/// The first word holds the state. The boards follow, with the newest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packed<const N: usize, const L: usize>([[u8; 8]; L]);

impl<const N: usize, const L: usize> PackedPosition for Packed<N, L> {
    type Symmetry = Dihedral;

    const SYMMETRIES: &'static [Dihedral] = &Dihedral::ALL;

    #[inline]
    fn from_row(row: &[u8]) -> Self {
        let mut packed = Self::EMPTY;
        packed.read_row(row);
        packed
    }

    #[inline]
    fn read_row(&mut self, row: &[u8]) {
        let bytes = &mut self.0.as_flattened_mut()[STATE_START..];
        if Self::SPEC.has_history(row.len()) {
            bytes.copy_from_slice(&row[..Self::STRIDE]);
        } else {
            bytes[..Self::ROW_BYTES].copy_from_slice(&row[..Self::ROW_BYTES]);
        }
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.row(Self::ROW_BYTES)
    }

    #[inline]
    fn row(&self, stride: usize) -> &[u8] {
        let length = if Self::SPEC.has_history(stride) { Self::STRIDE } else { Self::ROW_BYTES };
        &self.0.as_flattened()[STATE_START..][..length]
    }

    #[inline]
    fn turn_in(row: &[u8]) -> Color {
        Color::white_if(row[0] & 1 == 1)
    }

    #[inline]
    fn transformed(&self, symmetry: Dihedral) -> Self {
        self.transform_boards(symmetry)
    }

    #[inline]
    fn transform_move(code: u16, symmetry: Dihedral) -> u16 {
        let Some(mv) = Self::SIZE.move_of(code) else { return 0 };
        Self::SIZE.move_code(mv.map(|point| symmetry.point(point, Self::SIZE)))
    }

    fn symmetric_hash(&self) -> u64 {
        // Symmetric copies have the same eight hashes in another order, so they have the same sum.
        let mixed = self.hashes_of_copies().map(|hash| XxHash3_64::oneshot(&hash.to_le_bytes()));
        mixed.into_iter().fold(0, u64::wrapping_add)
    }
}

impl<const N: usize, const L: usize> Packed<N, L> {
    pub const SIZE: Size = Size::square(N);
    /// How many words the stones of one colour take.
    pub const WORDS: usize = (N * N).div_ceil(64);
    pub const ROW_BYTES: usize = row_bytes(N);
    pub const HISTORY_BYTES: usize = (BOARDS - 1) * 2 * 8 * Self::WORDS;
    /// The length of a position with its history.
    pub const STRIDE: usize = Self::ROW_BYTES + Self::HISTORY_BYTES;
    pub const SPEC: GameSpec = GameSpec {
        id: GameId { name: GameName::Go, size: Some(N as u8) },
        board: [N, N],
        position_bytes: Self::ROW_BYTES,
        history_bytes: Self::HISTORY_BYTES,
        ownership_bytes: 1 + N * N,
    };
    const EMPTY: Self = Self([[0; 8]; L]);

    /// The bit to which each symmetry moves each bit of the stones, indexed `[symmetry][bit]`.
    const TARGET_BITS: &'static [[u16; MAX_BITS]; 8] = &{
        let mut targets = [[0; MAX_BITS]; 8];
        let mut entry = 0;
        while entry < 8 * N * N {
            let index = entry / 8;
            let symmetry = entry % 8;
            let point = Dihedral::ALL[symmetry].point(Self::SIZE.point(index), Self::SIZE);
            let target = reverse_in_byte(Self::SIZE.index(point));
            targets[symmetry][reverse_in_byte(index)] = target as u16;
            entry += 1;
        }
        targets
    };

    /// The hash of a black stone after each symmetry has moved it, indexed `[bit][symmetry]`.
    const STONE_HASHES: &'static [[u64; 8]; MAX_BITS] = &{
        let mut hashes = [[0; 8]; MAX_BITS];
        let mut entry = 0;
        while entry < 8 * N * N {
            let index = entry / 8;
            let symmetry = entry % 8;
            let point = Dihedral::ALL[symmetry].point(Self::SIZE.point(index), Self::SIZE);
            hashes[reverse_in_byte(index)][symmetry] = Toggle { point, color: Color::Black }.hash();
            entry += 1;
        }
        hashes
    };

    /// Visits each position of a line, the last one included, with its ply.
    /// The line's board must have the side `N`.
    #[inline]
    pub fn for_each_position(line: &GoLine, mut visit: impl FnMut(usize, &Self)) {
        let mut packed = Self::EMPTY;
        for (ply, change) in line.changes().enumerate() {
            packed.advance(&change);
            visit(ply, &packed);
        }
    }

    /// Goes on to the next position. Each board becomes one move older, and the oldest is dropped.
    #[inline(always)]
    pub fn advance(&mut self, change: &PositionChange) {
        self.0.copy_within(1..L - 2 * Self::WORDS, 1 + 2 * Self::WORDS);
        for &Toggle { point, color } in change.toggles {
            let index = Self::SIZE.index(point);
            self.stones_mut(0, color).as_flattened_mut()[index / 8] ^= 0x80 >> (index % 8);
        }
        self.set_state(change.turn, change.ko);
    }

    /// The position of a line after `ply` moves.
    pub fn at_ply(line: &GoLine, ply: usize) -> Self {
        let mut found = Self::EMPTY;
        Self::for_each_position(line, |this_ply, packed| {
            if this_ply == ply {
                found = *packed;
            }
        });
        found
    }

    #[inline]
    fn set_state(&mut self, turn: Color, ko: Option<Point>) {
        let ko_code = ko.map_or(0, |point| Self::SIZE.move_code(Some(point)));
        let state = turn as u16 | (ko_code << 1);
        self.0[0][STATE_START..].copy_from_slice(&state.to_le_bytes());
    }

    #[inline]
    fn ko(&self) -> Option<Point> {
        let state = u16::from_le_bytes([self.0[0][STATE_START], self.0[0][STATE_START + 1]]);
        Self::SIZE.move_of(state >> 1)?
    }

    /// The first word of one colour's stones, `age` moves ago.
    #[inline(always)]
    fn first_word(age: usize, color: Color) -> usize {
        1 + (2 * age + color.index()) * Self::WORDS
    }

    /// The stones of one colour, `age` moves ago.
    #[inline]
    fn stones(&self, age: usize, color: Color) -> &[[u8; 8]] {
        &self.0[Self::first_word(age, color)..][..Self::WORDS]
    }

    #[inline]
    pub fn stones_mut(&mut self, age: usize, color: Color) -> &mut [[u8; 8]] {
        &mut self.0[Self::first_word(age, color)..][..Self::WORDS]
    }

    /// The bytes of [`Self::stones`], with one unrelated byte in front.
    /// That byte lets an encoder read each stone byte together with the byte before it.
    #[inline]
    pub fn stones_with_byte_before(&self, age: usize, color: Color) -> &[u8] {
        let start = 8 * Self::first_word(age, color) - 1;
        &self.0.as_flattened()[start..][..1 + 8 * Self::WORDS]
    }

    /// The bytes of the seven earlier boards.
    pub fn history(&self) -> &[u8] {
        self.0[1 + 2 * Self::WORDS..].as_flattened()
    }

    /// Visits the row-major index of each stone of one colour.
    pub fn for_each_stone(&self, color: Color, mut visit: impl FnMut(usize)) {
        let words = self.stones(0, color).iter().map(read_word);
        for_each_bit(words, |bit| visit(reverse_in_byte(bit)));
    }

    /// The position and its history under a symmetry.
    ///
    /// Boards differ little from one move to the next, so only the differences are transformed.
    fn transform_boards(&self, symmetry: Dihedral) -> Self {
        let targets = &Self::TARGET_BITS[symmetry as usize];
        let mut copy = Self::EMPTY;
        copy.set_state(self.turn(), self.ko().map(|point| symmetry.point(point, Self::SIZE)));
        let boards = if self.history() == Self::EMPTY.history() { 1 } else { BOARDS };
        for color in Color::BOTH {
            let mut newer = Self::EMPTY.stones(0, color);
            // Six words are enough. With eight, the `% 8` below removes the bounds check.
            let mut words = [0_u64; 8];
            for age in 0..boards {
                let stones = self.stones(age, color);
                let differences =
                    stones.iter().zip(newer).map(|(old, new)| read_word(old) ^ read_word(new));
                for_each_bit(differences, |bit| {
                    words[usize::from(targets[bit] / 64) % 8] ^= 1 << (targets[bit] % 64);
                });
                for (bytes, word) in copy.stones_mut(age, color).iter_mut().zip(&words) {
                    *bytes = word.to_le_bytes();
                }
                newer = stones;
            }
        }
        copy
    }

    /// A hash of each of the eight symmetric copies of the position, without its history.
    fn hashes_of_copies(&self) -> [u64; 8] {
        let mut hashes = [self.turn() as u64; 8];
        let add_point = |hashes: &mut [u64; 8], bit: usize| {
            for (hash, stone_hash) in hashes.iter_mut().zip(&Self::STONE_HASHES[bit]) {
                *hash ^= stone_hash;
            }
        };
        if let Some(point) = self.ko() {
            add_point(&mut hashes, reverse_in_byte(Self::SIZE.index(point)));
        }
        for color in Color::BOTH {
            // The ko and both colours share one table. Rotating the bits tells the three apart.
            hashes = hashes.map(|hash| hash.rotate_left(21));
            let words = self.stones(0, color).iter().map(read_word);
            for_each_bit(words, |bit| add_point(&mut hashes, bit));
        }
        hashes
    }
}
