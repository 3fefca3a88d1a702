//! Kinds of piece, and pieces with an owner.

use std::num::NonZeroU8;

use kifuset_core::Color;

/// A kind of piece, 1 to 14. Promotion adds 8. The numbers are part of the dataset format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u8);

/// The ways to move. A position keeps one bitboard for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gait {
    Pawn,
    Lance,
    Knight,
    Silver,
    Bishop,
    Rook,
    Gold,
    King,
    Horse,
    Dragon,
}

pub(crate) const GAITS: usize = 10;

impl Kind {
    pub const PAWN: Self = Self(1);
    pub const LANCE: Self = Self(2);
    pub const KNIGHT: Self = Self(3);
    pub const SILVER: Self = Self(4);
    pub const BISHOP: Self = Self(5);
    pub const ROOK: Self = Self(6);
    pub const GOLD: Self = Self(7);
    pub const KING: Self = Self(8);

    /// The kinds that a hand can hold, in the order of SFEN and of the planes.
    pub const IN_HAND: [Self; 7] =
        [Self::ROOK, Self::BISHOP, Self::GOLD, Self::SILVER, Self::KNIGHT, Self::LANCE, Self::PAWN];

    /// The same the other way round, as dlshogi's planes and the packed formats have them.
    pub(crate) const BY_VALUE: [Self; 7] =
        [Self::PAWN, Self::LANCE, Self::KNIGHT, Self::SILVER, Self::GOLD, Self::BISHOP, Self::ROOK];

    pub const fn from_index(index: usize) -> Option<Self> {
        if matches!(index, 1..=14) { Some(Self(index as u8)) } else { None }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (1..=14).map(Self)
    }

    pub const fn index(self) -> usize {
        (self.0 & 15) as usize
    }

    /// The place in a hand or a set: that of the unpromoted kind, and 0 for the king.
    pub const fn slot(self) -> usize {
        (self.0 & 7) as usize
    }

    pub const fn can_promote(self) -> bool {
        self.0 < Self::GOLD.0
    }

    pub const fn is_promoted(self) -> bool {
        self.0 > Self::KING.0
    }

    pub const fn can_be_held(self) -> bool {
        self.0 < Self::KING.0
    }

    /// Golds, kings and promoted kinds stay as they are.
    pub const fn promoted(self) -> Self {
        if self.can_promote() { Self(self.0 + 8) } else { self }
    }

    pub const fn unpromoted(self) -> Self {
        Self(((self.0 - 1) & 7) + 1)
    }

    pub(crate) const fn gait(self) -> Gait {
        use Gait::*;
        const BY_KIND: [Gait; 16] = [
            King, Pawn, Lance, Knight, Silver, Bishop, Rook, Gold, King, Gold, Gold, Gold, Gold,
            Horse, Dragon, King,
        ];
        BY_KIND[self.index()]
    }

    /// How many of the furthest ranks leave this kind without a move.
    pub const fn dead_ranks(self) -> usize {
        match self {
            Self::PAWN | Self::LANCE => 1,
            Self::KNIGHT => 2,
            _ => 0,
        }
    }

    /// The SFEN spelling for Black.
    pub fn symbol(self) -> &'static str {
        ["P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R"]
            [self.index() - 1]
    }

    pub fn from_letter(upper_case: u8) -> Option<Self> {
        b"PLNSBRGK".iter().position(|&letter| letter == upper_case).map(|at| Self(at as u8 + 1))
    }

    /// The one-character Japanese name.
    pub fn kanji(self) -> char {
        ['歩', '香', '桂', '銀', '角', '飛', '金', '玉', 'と', '杏', '圭', '全', '馬', '龍']
            [self.index() - 1]
    }

    pub fn name(self) -> &'static str {
        [
            "pawn",
            "lance",
            "knight",
            "silver",
            "bishop",
            "rook",
            "gold",
            "king",
            "promoted pawn",
            "promoted lance",
            "promoted knight",
            "promoted silver",
            "horse",
            "dragon",
        ][self.index() - 1]
    }
}

/// A kind and its owner: the kind's number, plus 16 for White.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece(NonZeroU8);

impl Piece {
    pub const fn new(color: Color, kind: Kind) -> Self {
        match NonZeroU8::new(kind.0 | (color as u8) << 4) {
            Some(code) => Self(code),
            None => Self(NonZeroU8::MIN),
        }
    }

    pub const fn from_code(code: u8) -> Option<Self> {
        match Kind::from_index(code as usize & 15) {
            Some(kind) if code < 32 => Some(Self::new(Color::white_if(code >= 16), kind)),
            _ => None,
        }
    }

    /// Below 32.
    pub const fn code(self) -> usize {
        (self.0.get() & 31) as usize
    }

    pub const fn color(self) -> Color {
        Color::white_if(self.0.get() & 16 != 0)
    }

    pub const fn kind(self) -> Kind {
        Kind(self.0.get() & 15)
    }

    /// Golds, kings and promoted pieces stay as they are.
    #[inline]
    pub fn promoted_if(self, promote: bool) -> Self {
        Self(self.0 | u8::from(promote & self.kind().can_promote()) << 3)
    }

    pub fn swapped_if(self, swap: bool) -> Self {
        Self::new(self.color().swapped_if(swap), self.kind())
    }

    /// The SFEN spelling.
    pub fn symbol(self) -> &'static str {
        const WHITE: [&str; 14] =
            ["p", "l", "n", "s", "b", "r", "g", "k", "+p", "+l", "+n", "+s", "+b", "+r"];
        match self.color() {
            Color::Black => self.kind().symbol(),
            Color::White => WHITE[self.kind().index() - 1],
        }
    }
}
