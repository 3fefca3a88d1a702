//! Kinds of piece, their move patterns, and pieces with an owner.

use std::num::NonZeroU8;

use kifuset_core::Color;

/// A kind of piece, as a number from 1 to 14. Promotion adds 8.
/// These numbers are part of the dataset format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u8);

/// The way in which a piece moves. A promoted pawn, lance, knight or silver moves like a gold.
/// A position keeps one bitboard for each pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MovePattern {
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

impl MovePattern {
    pub const COUNT: usize = Self::ALL.len();

    pub const ALL: [Self; 10] = [
        Self::Pawn,
        Self::Lance,
        Self::Knight,
        Self::Silver,
        Self::Bishop,
        Self::Rook,
        Self::Gold,
        Self::King,
        Self::Horse,
        Self::Dragon,
    ];
}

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

    /// The kinds that a hand can hold, from pawn to rook. dlshogi's planes and the packed record
    /// formats use this order.
    pub(crate) const BY_VALUE: [Self; 7] =
        [Self::PAWN, Self::LANCE, Self::KNIGHT, Self::SILVER, Self::GOLD, Self::BISHOP, Self::ROOK];

    pub const fn from_index(index: usize) -> Option<Self> {
        if matches!(index, 1..=14) { Some(Self(index as u8)) } else { None }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (1..=14).map(Self)
    }

    /// The kind's number. The mask lets the compiler drop the bounds check of a table with 16
    /// entries.
    pub const fn index(self) -> usize {
        (self.0 & 15) as usize
    }

    /// The kind's index in a hand or a set. A promoted kind has the slot of its unpromoted kind,
    /// and the king has slot 0.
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

    /// The kind after promotion. A kind that cannot promote stays the same.
    pub const fn promoted(self) -> Self {
        if self.can_promote() { Self(self.0 + 8) } else { self }
    }

    pub const fn unpromoted(self) -> Self {
        // This maps 9..=14 to 1..=6. A plain `& 7` would also turn the king, 8, into 0.
        Self(((self.0 - 1) & 7) + 1)
    }

    pub(crate) const fn pattern(self) -> MovePattern {
        use MovePattern::*;
        // The entries 0 and 15 are never used.
        const BY_KIND: [MovePattern; 16] = [
            King, Pawn, Lance, Knight, Silver, Bishop, Rook, Gold, King, Gold, Gold, Gold, Gold,
            Horse, Dragon, King,
        ];
        BY_KIND[self.index()]
    }

    /// The number of far ranks on which a piece of this kind could never move again.
    pub const fn dead_ranks(self) -> usize {
        match self {
            Self::PAWN | Self::LANCE => 1,
            Self::KNIGHT => 2,
            _ => 0,
        }
    }

    /// The SFEN spelling for Black.
    pub fn symbol(self) -> &'static str {
        const SYMBOLS: [&str; 14] =
            ["P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R"];
        SYMBOLS[self.index() - 1]
    }

    /// The unpromoted kind with this SFEN letter.
    pub fn from_letter(upper_case: u8) -> Option<Self> {
        let index = b"PLNSBRGK".iter().position(|&letter| letter == upper_case)?;
        Some(Self(index as u8 + 1))
    }

    /// The one-character Japanese name.
    pub fn kanji(self) -> char {
        const KANJI: [char; 14] =
            ['歩', '香', '桂', '銀', '角', '飛', '金', '玉', 'と', '杏', '圭', '全', '馬', '龍'];
        KANJI[self.index() - 1]
    }

    /// The English name, for messages.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; 14] = [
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
        ];
        NAMES[self.index() - 1]
    }
}

/// A kind and its owner. Its *code* is the kind's number, plus 16 for White.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece(NonZeroU8);

impl Piece {
    pub const fn new(color: Color, kind: Kind) -> Self {
        match NonZeroU8::new(kind.0 | ((color as u8) << 4)) {
            Some(code) => Self(code),
            // No kind is 0. A dummy value costs less than a panic here.
            None => Self(NonZeroU8::MIN),
        }
    }

    pub const fn from_code(code: u8) -> Option<Self> {
        match Kind::from_index(code as usize & 15) {
            Some(kind) if code < 32 => Some(Self::new(Color::white_if(code >= 16), kind)),
            _ => None,
        }
    }

    /// The piece's code. The mask lets the compiler drop the bounds check of a table with 32
    /// entries.
    pub const fn code(self) -> usize {
        (self.0.get() & 31) as usize
    }

    pub const fn color(self) -> Color {
        Color::white_if(self.0.get() & 16 != 0)
    }

    pub const fn kind(self) -> Kind {
        Kind(self.0.get() & 15)
    }

    /// The promoted piece, if `promote` is true and the piece can promote.
    #[inline]
    pub fn promoted_if(self, promote: bool) -> Self {
        // The sampler passes a random `promote`, so this is written without a branch.
        let promotes = promote & self.kind().can_promote();
        Self(self.0 | (u8::from(promotes) << 3))
    }

    /// The other side's piece of the same kind, if `swap` is true.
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
