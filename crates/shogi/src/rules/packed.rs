//! [`Packed`]: a position in a few bytes, as the `position` array stores it (see
//! `docs/dataset.md`).
//!
//! The *head* has one bit for each square, which is set if the square is occupied, and one bit for
//! the side to move. The *tail* is a list of 5-bit piece codes. It has one code for each occupied
//! square, then one for each piece in hand in ascending order, and then zeros.
//!
//! An index such as `next % 64` is always in range. The `%` only removes the bounds check.

use kifuset_core::{Color, PackedPosition, Symmetry, for_each_bit};

use super::setup::Hand;
use super::{Bits, Flip, Kind, Move, Piece, Position, Rules, Setup, Square, Variant};

pub(super) const CODE_BITS: usize = 5;
/// Codes are converted in groups of eight, because eight codes fill exactly five bytes.
const CODES_PER_GROUP: usize = 8;
const GROUP_BYTES: usize = 5;
/// The longest run of equal codes that is written at once: 18 pawns, rounded up to a power of two.
const MAX_RUN: usize = 32;
/// The length of a buffer that holds the 40 pieces of the largest set, and one run after them.
const CODE_BUFFER: usize = 40 + MAX_RUN;

const fn head_bytes(rules: &Rules) -> usize {
    (rules.files * rules.ranks + 1).div_ceil(8)
}

/// The number of bytes in a packed position of this variant.
pub(crate) const fn length(rules: &Rules) -> usize {
    head_bytes(rules) + (rules.pieces() * CODE_BITS).div_ceil(8)
}

/// A playable position, packed into bytes. Equal positions have equal bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Packed<V: Variant>(V::Bytes);

impl<V: Variant> Packed<V> {
    pub(super) const HEAD_BYTES: usize = head_bytes(V::RULES);
    const GROUPS: usize = V::RULES.pieces().div_ceil(CODES_PER_GROUP);

    #[inline]
    pub fn new(position: &Position<V>) -> Self {
        let code_on =
            |index| position.piece_on(Square::new(index)).map_or(0, |piece| piece.code() as u8);
        Self::assemble(position.occupied().widen(), code_on, position.hands(), position.turn())
    }

    /// Packs a playable position from the [`Piece::code`] of each square, which is 0 if it is empty.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    #[inline]
    pub fn from_codes(squares: &[u8; 96], occupied: u128, hands: &[Hand; 2], turn: Color) -> Self {
        use std::arch::x86_64::{_pdep_u64, _pext_u64};

        let mut codes = [0; CODE_BUFFER];
        let mut next = 0;
        // Each step closes the gaps between the pieces of eight squares.
        for (group, bits) in occupied.to_le_bytes().into_iter().enumerate().take(Self::HEAD_BYTES) {
            let occupied_bytes = _pdep_u64(bits.into(), 0x0101_0101_0101_0101) * 0xff;
            let pieces = _pext_u64(word_at(squares, 8 * group), occupied_bytes);
            codes[next % 64..][..8].copy_from_slice(&pieces.to_le_bytes());
            next += bits.count_ones() as usize;
        }
        Self::with_hands(occupied, &mut codes, next, hands, turn)
    }

    /// Unpacks bytes from a file. It accepts only the bytes that [`Packed::new`] can produce.
    pub fn checked_position(bytes: &[u8]) -> Result<Position<V>, String> {
        let name = V::RULES.name;
        if bytes.len() != length(V::RULES) {
            return Err(format!("a packed position of {name} does not have {} bytes", bytes.len()));
        }
        let packed = Self::from_row(bytes);
        let malformed = || format!("not a packed position of {name}");
        if packed.occupied().count_ones() as usize > V::RULES.pieces() {
            return Err(malformed());
        }
        let position = Position::from_setup(&packed.setup()).map_err(|fault| fault.to_string())?;
        if Self::new(&position) == packed { Ok(position) } else { Err(malformed()) }
    }

    /// Whether every code is a piece, and there are no more of any kind than the set has.
    pub fn has_only_pieces_of_set(&self) -> bool {
        // Each slot is counted in a byte of one word. A code that is no piece counts as three kings.
        const COUNTS: [u64; 32] = {
            let mut counts = [3; 32];
            counts[0] = 0;
            let mut kind = 1;
            while kind < 15 {
                counts[kind] = 1 << (8 * (kind % 8));
                counts[kind + 16] = counts[kind];
                kind += 1;
            }
            counts
        };
        let codes = &self.codes()[..Self::GROUPS * CODES_PER_GROUP];
        let counts: u64 = codes.iter().map(|&code| COUNTS[usize::from(code % 32)]).sum();
        // The top bit of a byte survives the subtraction unless the count is too large.
        let top_bits = 0x8080_8080_8080_8080;
        let fits_set =
            ((u64::from_le_bytes(V::RULES.set) | top_bits) - counts) & top_bits == top_bits;
        fits_set && self.occupied().count_ones() as usize <= V::RULES.pieces()
    }

    pub fn position(&self) -> Position<V> {
        let mut position = Position::empty(self.turn());
        let hands = self.visit(|square, code| {
            if let Some(piece) = Piece::from_code(code) {
                position.put(square, piece);
            }
        });
        for color in Color::BOTH {
            for kind in V::RULES.hand_kinds() {
                position.add_to_hand(color, kind, hands[color.index()][kind.slot()]);
            }
        }
        position
    }

    pub fn setup(&self) -> Setup {
        let mut setup = Setup::empty(V::FILES, V::RANKS);
        setup.hands =
            self.visit(|square, code| setup.board[square.index()] = Piece::from_code(code));
        Setup { turn: self.turn(), ..setup }
    }

    /// Calls `on_board` with each occupied square and its [`Piece::code`], and returns the hands.
    #[inline(always)]
    pub fn visit(&self, on_board: impl FnMut(Square<V>, u8)) -> [Hand; 2] {
        // Each hand is counted in one word, with a byte for each slot.
        let mut hands = [0_u64; 2];
        for code in self.visit_board(on_board) {
            hands[usize::from((code >> 4) & 1)] += 1 << (8 * (code & 7));
        }
        hands.map(u64::to_le_bytes)
    }

    /// The same, but it returns the code of each piece in hand.
    #[inline(always)]
    pub fn visit_board(&self, mut on_board: impl FnMut(Square<V>, u8)) -> HeldCodes {
        let codes = self.codes();
        let mut next = 0;
        for_each_square::<V>(self.occupied(), |index| {
            on_board(Square::new(index), codes[next % 64]);
            next += 1;
        });
        HeldCodes { codes, next }
    }

    #[inline]
    pub fn flipped(&self, flip: Flip) -> Self {
        let swap = flip.swaps_colors();
        let mut board = [0; 128];
        let mut occupied = V::Bits::EMPTY;
        let mut hands = self.visit(|square, code| {
            let to = square.flipped(flip);
            // Bit 4 of a code is the colour.
            board[to.index() % 128] = code ^ (u8::from(swap) << 4);
            occupied |= to.bit();
        });
        if swap {
            hands.reverse();
        }
        let turn = self.turn().swapped_if(swap);
        Self::assemble(occupied.widen(), |index| board[index], &hands, turn)
    }

    #[inline]
    pub fn occupied(&self) -> u128 {
        let mut head = [0; 16];
        head[..Self::HEAD_BYTES].copy_from_slice(&self.bytes()[..Self::HEAD_BYTES]);
        u128::from_le_bytes(head) & ((1 << V::SQUARES) - 1)
    }

    /// The codes of the tail, one in each byte.
    #[inline(always)]
    fn codes(&self) -> [u8; 64] {
        let bytes = self.bytes();
        let mut codes = [0; 64];
        for group in 0..Self::GROUPS {
            // The last load starts early, so that it ends with the position.
            let start = Self::HEAD_BYTES + group * GROUP_BYTES;
            let early = (start + 8).saturating_sub(bytes.len());
            let loaded =
                u64::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[start - early..][..8]));
            let word = expand_codes(loaded >> (8 * early));
            codes[group * CODES_PER_GROUP..][..CODES_PER_GROUP]
                .copy_from_slice(&word.to_le_bytes());
        }
        codes
    }

    /// Packs the parts of a position. `code_on` gives the code of the piece on an occupied square.
    #[inline(always)]
    fn assemble(
        occupied: u128,
        code_on: impl Fn(usize) -> u8,
        hands: &[Hand; 2],
        turn: Color,
    ) -> Self {
        let mut codes = [0; CODE_BUFFER];
        let mut next = 0;
        for_each_square::<V>(occupied, |index| {
            codes[next % 64] = code_on(index);
            next += 1;
        });
        Self::with_hands(occupied, &mut codes, next, hands, turn)
    }

    /// The same, if `codes` starts with those of the `on_board` pieces.
    #[inline(always)]
    fn with_hands(
        occupied: u128,
        codes: &mut [u8; CODE_BUFFER],
        on_board: usize,
        hands: &[Hand; 2],
        turn: Color,
    ) -> Self {
        // In every variant, no kind has more pieces than the pawns.
        let run = const { (V::RULES.copies(Kind::PAWN) as usize).next_power_of_two() };
        let mut next = on_board;
        // Each kind writes a run of constant length, which needs no loop over its count. The next
        // run overwrites the extra codes.
        for (color, hand) in hands.iter().enumerate() {
            for slot in (1..8).filter(|&slot| V::RULES.set[slot] > 0) {
                codes[next..][..run].fill(((color << 4) | slot) as u8);
                next += usize::from(hand[slot]);
            }
        }
        codes[next..][..MAX_RUN].fill(0);

        let mut tail = [0; 40];
        for group in 0..Self::GROUPS {
            let word = compress_codes(word_at(codes, group * CODES_PER_GROUP));
            tail[group * GROUP_BYTES..][..8].copy_from_slice(&word.to_le_bytes());
        }
        Self::join(occupied, turn, &tail)
    }

    /// Joins a head and a tail. Extra bytes at the end of `padded_tail` are ignored.
    #[inline(always)]
    pub(super) fn join(occupied: u128, turn: Color, padded_tail: &[u8]) -> Self {
        let mut packed = V::ZERO_BYTES;
        let (head, tail) = packed.as_mut().split_at_mut(Self::HEAD_BYTES);
        let head_bits = occupied | ((turn as u128) << V::SQUARES);
        head.copy_from_slice(&head_bits.to_le_bytes()[..Self::HEAD_BYTES]);
        tail.copy_from_slice(&padded_tail[..tail.len()]);
        Self(packed)
    }
}

impl<V: Variant> PackedPosition for Packed<V> {
    type Symmetry = Flip;

    const SYMMETRIES: &'static [Flip] = &Flip::ALL;

    #[inline]
    fn from_row(row: &[u8]) -> Self {
        let mut bytes = V::ZERO_BYTES;
        bytes.as_mut().copy_from_slice(row);
        Self(bytes)
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    #[inline]
    fn turn_in(row: &[u8]) -> Color {
        let byte = row[V::SQUARES / 8];
        Color::white_if((byte >> (V::SQUARES % 8)) & 1 == 1)
    }

    #[inline]
    fn transformed(&self, flip: Flip) -> Self {
        self.flipped(flip)
    }

    #[inline]
    fn transform_move(code: u16, flip: Flip) -> u16 {
        Move::<V>::from_code(code).map_or(0, |mv| mv.flipped(flip).code())
    }

    #[inline(always)]
    fn symmetric_hash(&self) -> u64 {
        self.hash_of_symmetric_copies()
    }
}

/// The codes of the pieces in hand, in ascending order.
pub(crate) struct HeldCodes {
    codes: [u8; 64],
    next: usize,
}

impl Iterator for HeldCodes {
    type Item = u8;

    #[inline(always)]
    fn next(&mut self) -> Option<u8> {
        let code = self.codes.get(self.next).copied().filter(|&code| code != 0)?;
        self.next += 1;
        Some(code)
    }
}

/// Calls `visit` with the index of each square of a bitboard.
/// It works on one 64-bit word at a time, which is twice as fast as working on the `u128`.
#[inline(always)]
fn for_each_square<V: Variant>(bits: u128, mut visit: impl FnMut(usize)) {
    for_each_bit([bits as u64], &mut visit);
    if V::SQUARES > 64 {
        for_each_bit([(bits >> 64) as u64], |index| visit(index + 64));
    }
}

/// The little-endian word that starts at byte `at`.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|offset| bytes[at + offset]))
}

/// Converts eight codes from one byte each to five bits each.
///
/// Each step closes the gaps between neighbours: it makes four pairs of 10 bits, then two groups of
/// 20 bits, and then one of 40 bits.
#[inline(always)]
fn compress_codes(word: u64) -> u64 {
    let pairs = (word & 0x001F_001F_001F_001F) | ((word & 0x1F00_1F00_1F00_1F00) >> 3);
    let fours = (pairs & 0x0000_03FF_0000_03FF) | ((pairs & 0x03FF_0000_03FF_0000) >> 6);
    (fours & 0xF_FFFF) | ((fours >> 32) << 20)
}

/// The inverse of [`compress_codes`]. Bits above the first 40 are ignored.
#[inline(always)]
fn expand_codes(word: u64) -> u64 {
    let fours = (word & 0xF_FFFF) | (((word >> 20) & 0xF_FFFF) << 32);
    let pairs = (fours & 0x0000_03FF_0000_03FF) | ((fours & 0x000F_FC00_000F_FC00) << 6);
    (pairs & 0x001F_001F_001F_001F) | ((pairs & 0x03E0_03E0_03E0_03E0) << 3)
}
