//! A position in a few bytes: the `position` array, as `docs/dataset.md` lays it out.
//!
//! First come one bit for each square and one for the turn. Then come 5-bit piece codes: one for
//! each occupied square, then one for each piece in hand in ascending order, then zeros.

use super::bitboard::Bits;
use super::setup::Hand;
use super::{Flip, Move, Piece, Position, Rules, Setup, Square, Variant};
use kifuset_core::{Color, PackedPosition, Symmetry, for_each_bit};

pub(crate) const CODE_BITS: usize = 5;
/// Codes are squeezed eight at a time, into five bytes.
const GROUP: usize = 8;
/// Room for the largest set, and for a hand to be written in one store past its end.
const CODES: usize = 40 + LONGEST_RUN;
const LONGEST_RUN: usize = 32;

const fn head_length(rules: &Rules) -> usize {
    (rules.files * rules.ranks + 1).div_ceil(8)
}

pub(crate) const fn length(rules: &Rules) -> usize {
    head_length(rules) + (rules.pieces() * CODE_BITS).div_ceil(8)
}

/// A playable position. Equal positions have equal bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Packed<V: Variant>(V::Bytes);

impl<V: Variant> Packed<V> {
    pub(crate) const HEAD: usize = head_length(V::RULES);
    const GROUPS: usize = V::RULES.pieces().div_ceil(GROUP);

    #[inline]
    pub fn new(position: &Position<V>) -> Self {
        let code_on = |index| position.piece_on(Square::new(index)).map_or(0, |p| p.code() as u8);
        Self::assemble(position.occupied().widen(), code_on, position.hands(), position.turn())
    }

    /// Unpacks bytes from a file. It accepts exactly the bytes that [`Packed::new`] can give.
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

    pub fn position(&self) -> Position<V> {
        let mut position = Position::empty(self.turn());
        let hands = self.visit(|square, code| {
            if let Some(piece) = Piece::from_code(code) {
                position.put(square, piece);
            }
        });
        for color in Color::BOTH {
            for kind in V::RULES.hand_kinds() {
                position.give(color, kind, hands[color.index()][kind.slot()]);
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
    pub fn visit(&self, mut on_board: impl FnMut(Square<V>, u8)) -> [Hand; 2] {
        let codes = self.codes();
        let mut next = 0;
        each_index::<V>(self.occupied(), |index| {
            on_board(Square::new(index), codes[next % 64]);
            next += 1;
        });
        let mut hands = [0_u64; 2];
        for &code in codes[next..].iter().take_while(|&&code| code != 0) {
            hands[usize::from(code >> 4 & 1)] += 1 << (8 * (code & 7));
        }
        hands.map(u64::to_le_bytes)
    }

    #[inline]
    pub fn flipped(&self, flip: Flip) -> Self {
        let swap = flip.swaps_colors();
        let (mut board, mut occupied) = ([0; 128], V::Bits::EMPTY);
        let mut hands = self.visit(|square, code| {
            let to = square.flipped(flip);
            board[to.index() % 128] = code ^ u8::from(swap) << 4;
            occupied |= to.bit();
        });
        if swap {
            hands.reverse();
        }
        Self::assemble(occupied.widen(), |index| board[index], &hands, self.turn().swapped_if(swap))
    }

    #[inline]
    fn occupied(&self) -> u128 {
        let mut head = [0; 16];
        head[..Self::HEAD].copy_from_slice(&self.bytes()[..Self::HEAD]);
        u128::from_le_bytes(head) & ((1 << V::SQUARES) - 1)
    }

    #[inline]
    fn codes(&self) -> [u8; 64] {
        let (mut squeezed, mut codes) = ([0; 32], [0; 64]);
        let tail = &self.bytes()[Self::HEAD..];
        squeezed[..tail.len()].copy_from_slice(tail);
        for group in 0..Self::GROUPS {
            let word = spread(word_at(&squeezed, group * CODE_BITS));
            codes[group * GROUP..][..GROUP].copy_from_slice(&word.to_le_bytes());
        }
        codes
    }

    #[inline(always)]
    fn assemble(
        occupied: u128,
        code_on: impl Fn(usize) -> u8,
        hands: &[Hand; 2],
        turn: Color,
    ) -> Self {
        let (mut codes, mut next) = ([0; CODES], 0);
        each_index::<V>(occupied, |index| {
            codes[next % 64] = code_on(index);
            next += 1;
        });
        for (color, hand) in hands.iter().enumerate() {
            for slot in (1..8).filter(|&slot| V::RULES.set[slot] > 0) {
                let run = usize::from(V::RULES.set[slot]).next_power_of_two();
                codes[next..][..run].fill((color << 4 | slot) as u8);
                next += usize::from(hand[slot]);
            }
        }
        codes[next..][..LONGEST_RUN].fill(0);

        let mut bytes = [0; 40];
        for group in 0..Self::GROUPS {
            let word = squeeze(word_at(&codes, group * GROUP));
            bytes[group * CODE_BITS..][..8].copy_from_slice(&word.to_le_bytes());
        }
        Self::join(occupied, turn, &bytes)
    }

    #[inline(always)]
    pub(crate) fn join(occupied: u128, turn: Color, codes: &[u8]) -> Self {
        let mut packed = V::ZERO_BYTES;
        let (head, tail) = packed.as_mut().split_at_mut(Self::HEAD);
        head.copy_from_slice(
            &(occupied | (turn as u128) << V::SQUARES).to_le_bytes()[..Self::HEAD],
        );
        tail.copy_from_slice(&codes[..tail.len()]);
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
    fn turn(&self) -> Color {
        Color::white_if(self.bytes()[V::SQUARES / 8] >> (V::SQUARES % 8) & 1 == 1)
    }

    #[inline]
    fn transformed(&self, flip: Flip) -> Self {
        self.flipped(flip)
    }

    #[inline]
    fn transform_move(code: u16, flip: Flip) -> u16 {
        Move::<V>::from_code(code).map_or(0, |mv| mv.flipped(flip).code())
    }

    #[inline]
    fn symmetric_hash(&self) -> u64 {
        self.hash_of_copies()
    }
}

/// Visits the squares of a bitboard one word at a time, which is twice as fast as walking a `u128`.
#[inline(always)]
fn each_index<V: Variant>(bits: u128, mut visit: impl FnMut(usize)) {
    for_each_bit([bits as u64], &mut visit);
    if V::SQUARES > 64 {
        for_each_bit([(bits >> 64) as u64], |index| visit(index + 64));
    }
}

#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|offset| bytes[at + offset]))
}

/// Eight bytes below 32 to 40 bits.
#[inline(always)]
fn squeeze(word: u64) -> u64 {
    let pairs = word & 0x001F_001F_001F_001F | (word & 0x1F00_1F00_1F00_1F00) >> 3;
    let fours = pairs & 0x0000_03FF_0000_03FF | (pairs & 0x03FF_0000_03FF_0000) >> 6;
    fours & 0xF_FFFF | fours >> 32 << 20
}

/// The inverse of [`squeeze`]. Bits above the first 40 are ignored.
#[inline(always)]
fn spread(word: u64) -> u64 {
    let fours = word & 0xF_FFFF | (word >> 20 & 0xF_FFFF) << 32;
    let pairs = fours & 0x0000_03FF_0000_03FF | (fours & 0x000F_FC00_000F_FC00) << 6;
    pairs & 0x001F_001F_001F_001F | (pairs & 0x03E0_03E0_03E0_03E0) << 3
}
