//! A position with the boards before it, as bits.
//!
//! A row of `position` is two bytes of state, then Black's stones, then White's. The state is a
//! little-endian number: bit 0 is set when White is to move, and the rest is 1 plus the index of
//! the ko, or 0. Stones are row-major in the order of `numpy.packbits`, padded to eight bytes.

use super::{Board, Dihedral, Line, Point, Position, Size, Toggle};
use kifuset_core::{Color, PackedPosition, for_each_bit};
use twox_hash::XxHash3_64;

/// The present board and the seven before it.
pub(crate) const BOARDS: usize = 8;
/// The state has the last two bytes of the first word, so that the row is one slice.
const STATE: usize = 6;
/// Of one colour's stones on 19x19.
const MAX_WORDS: usize = 6;
const MAX_BITS: usize = 64 * MAX_WORDS;

/// The `L` of a [`Packed`] whose `N` is `side`.
pub(crate) const fn packed_words(side: usize) -> usize {
    1 + 2 * BOARDS * (side * side).div_ceil(64)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packed<const N: usize, const L: usize>([[u8; 8]; L]);

impl<const N: usize, const L: usize> PackedPosition for Packed<N, L> {
    type Symmetry = Dihedral;

    const SYMMETRIES: &'static [Dihedral] = &Dihedral::ALL;

    #[inline]
    fn from_row(row: &[u8]) -> Self {
        let mut packed = Self::EMPTY;
        let bytes = &mut packed.0.as_flattened_mut()[STATE..];
        if row.len() == bytes.len() {
            bytes.copy_from_slice(row);
        } else {
            bytes[..Self::ROW_BYTES].copy_from_slice(row);
        }
        packed
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.row(Self::ROW_BYTES)
    }

    #[inline]
    fn row(&self, stride: usize) -> &[u8] {
        &self.0.as_flattened()[STATE..][..stride]
    }

    #[inline]
    fn turn(&self) -> Color {
        Color::white_if(self.0[0][STATE] & 1 == 1)
    }

    #[inline]
    fn transformed(&self, symmetry: Dihedral) -> Self {
        self.mapped(symmetry)
    }

    #[inline]
    fn transform_move(code: u16, symmetry: Dihedral) -> u16 {
        let Some(mv) = Self::SIZE.move_of(code) else { return 0 };
        Self::SIZE.move_code(mv.map(|point| symmetry.point(point, Self::SIZE)))
    }

    fn symmetric_hash(&self) -> u64 {
        let mixed = self.hashes_of_copies().map(|hash| XxHash3_64::oneshot(&hash.to_le_bytes()));
        mixed.into_iter().fold(0, u64::wrapping_add)
    }
}

impl<const N: usize, const L: usize> Packed<N, L> {
    pub const SIZE: Size = Size::square(N);
    /// Of one colour's stones.
    pub const WORDS: usize = (N * N).div_ceil(64);
    pub const ROW_BYTES: usize = 2 + 16 * Self::WORDS;
    pub const HISTORY_BYTES: usize = (BOARDS - 1) * 16 * Self::WORDS;
    const EMPTY: Self = Self([[0; 8]; L]);

    /// For each symmetry, where each bit of a plane's little-endian words goes.
    const MAPS: &'static [[u16; MAX_BITS]; 8] = &{
        let (mut maps, mut at) = ([[0; MAX_BITS]; 8], 0);
        while at < 8 * N * N {
            let image = Dihedral::ALL[at % 8].point(Self::SIZE.point(at / 8), Self::SIZE);
            maps[at % 8][(at / 8) ^ 7] = (Self::SIZE.index(image) ^ 7) as u16;
            at += 1;
        }
        maps
    };

    /// For each such bit, the hash of a black stone there under each symmetry.
    const HASHES: &'static [[u64; 8]; MAX_BITS] = &{
        let (mut hashes, mut at) = ([[0; 8]; MAX_BITS], 0);
        while at < 8 * N * N {
            let point = Dihedral::ALL[at % 8].point(Self::SIZE.point(at / 8), Self::SIZE);
            hashes[(at / 8) ^ 7][at % 8] = Toggle { point, color: Color::Black }.hash();
            at += 1;
        }
        hashes
    };

    /// Visits each position of a line on this board, the last included, with its ply.
    #[inline]
    pub fn along(line: &Line, mut visit: impl FnMut(usize, &Self)) {
        let mut packed = Self::EMPTY;
        for (ply, (toggles, turn, ko)) in line.steps().enumerate() {
            packed.0.copy_within(1..L - 2 * Self::WORDS, 1 + 2 * Self::WORDS);
            for &Toggle { point, color } in toggles {
                let index = Self::SIZE.index(point);
                packed.stones_mut(0, color).as_flattened_mut()[index / 8] ^= 0x80 >> (index % 8);
            }
            packed.set_state(turn, ko);
            visit(ply, &packed);
        }
    }

    pub fn after(line: &Line, ply: usize) -> Self {
        let mut found = Self::EMPTY;
        Self::along(line, |at, packed| found = if at == ply { *packed } else { found });
        found
    }

    #[inline]
    fn set_state(&mut self, turn: Color, ko: Option<Point>) {
        let state = turn as u16 | ko.map_or(0, |point| Self::SIZE.move_code(Some(point))) << 1;
        self.0[0][STATE..].copy_from_slice(&state.to_le_bytes());
    }

    #[inline]
    fn ko(&self) -> Option<Point> {
        Self::SIZE.move_of(u16::from_le_bytes([self.0[0][STATE], self.0[0][STATE + 1]]) >> 1)?
    }

    /// One colour's stones, `age` moves ago.
    #[inline]
    fn stones(&self, age: usize, color: Color) -> &[[u8; 8]] {
        &self.0[1 + (2 * age + color.index()) * Self::WORDS..][..Self::WORDS]
    }

    /// The same as bytes, after one byte that is not theirs.
    #[inline]
    pub fn stones_after_a_byte(&self, age: usize, color: Color) -> &[u8] {
        &self.0.as_flattened()[7 + 8 * (2 * age + color.index()) * Self::WORDS..]
            [..1 + 8 * Self::WORDS]
    }

    #[inline]
    pub fn stones_mut(&mut self, age: usize, color: Color) -> &mut [[u8; 8]] {
        &mut self.0[1 + (2 * age + color.index()) * Self::WORDS..][..Self::WORDS]
    }

    pub fn history(&self) -> &[u8] {
        self.0[1 + 2 * Self::WORDS..].as_flattened()
    }

    /// Visits the row-major index of each stone of one colour.
    pub fn for_each_stone(&self, color: Color, mut visit: impl FnMut(usize)) {
        for_each_bit(self.stones(0, color).iter().map(little), |bit| visit(bit ^ 7));
    }

    /// Boards differ little from one move to the next, so only their differences are mapped.
    fn mapped(&self, symmetry: Dihedral) -> Self {
        let (map, mut image) = (&Self::MAPS[symmetry as usize], Self::EMPTY);
        image.set_state(self.turn(), self.ko().map(|point| symmetry.point(point, Self::SIZE)));
        let boards = if self.history() == Self::EMPTY.history() { 1 } else { BOARDS };
        for color in Color::BOTH {
            let (mut later, mut words) = (Self::EMPTY.stones(0, color), [0_u64; 8]);
            for age in 0..boards {
                let stones = self.stones(age, color);
                for_each_bit(stones.iter().zip(later).map(|(a, b)| little(a) ^ little(b)), |bit| {
                    words[usize::from(map[bit] / 64) % 8] ^= 1 << (map[bit] % 64);
                });
                let turned = image.stones_mut(age, color).iter_mut();
                turned.zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
                later = stones;
            }
        }
        image
    }

    /// A hash of the row under each symmetry. A symmetry of the position only reorders them.
    fn hashes_of_copies(&self) -> [u64; 8] {
        let mut hashes = [self.turn() as u64; 8];
        let add = |hashes: &mut [u64; 8], bit: usize| {
            hashes.iter_mut().zip(&Self::HASHES[bit]).for_each(|(hash, stone)| *hash ^= stone);
        };
        self.ko().inspect(|&point| add(&mut hashes, Self::SIZE.index(point) ^ 7));
        for color in Color::BOTH {
            hashes = hashes.map(|hash| hash.rotate_left(21));
            for_each_bit(self.stones(0, color).iter().map(little), |bit| add(&mut hashes, bit));
        }
        hashes
    }
}

#[inline]
fn little(bytes: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*bytes)
}

/// Checks a row of `position`, whose length tells the board's size.
pub(crate) fn unpack(row: &[u8]) -> Result<Position, String> {
    let has_length =
        |side: &u8| 2 + 16 * Size::square((*side).into()).area().div_ceil(64) == row.len();
    let side = kifuset_core::GO_SIZES
        .into_iter()
        .find(has_length)
        .ok_or("no Go position has this length")?;
    let mut board = Board::new(Size::square(side.into()));
    let (size, state) = (board.size(), u16::from_le_bytes([row[0], row[1]]));
    for (color, stones) in Color::BOTH.into_iter().zip(row[2..].chunks(row.len() / 2 - 1)) {
        let mut is_sound = true;
        for_each_bit(stones.as_chunks().0.iter().map(little), |bit| {
            let point = size.point(bit ^ 7);
            match size.contains(point) && board.get(point).is_none() {
                true => board.toggle(Toggle { point, color }),
                false => is_sound = false,
            }
        });
        if !is_sound {
            return Err("a stone is off the board, or on another".into());
        }
    }
    let ko = size.move_of(state >> 1).flatten().filter(|&point| board.get(point).is_none());
    if ko.is_none() && state > 1 {
        return Err("the ko is not an empty point".into());
    }
    Ok(Position { board, turn: Color::white_if(state & 1 == 1), ko })
}
