//! The variants, each a short declaration.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::LazyLock;

use super::bitboard::Bits;
use super::legality::Unplayable;
use super::tables::Tables;
use super::{Kind, Piece, Position, Setup};
use kifuset_core::GameName;

/// All that tells one variant from another.
#[derive(Debug)]
pub struct Rules {
    pub name: GameName,
    pub files: usize,
    pub ranks: usize,
    /// The depth of the promotion zone.
    pub zone: usize,
    /// Both sides' pieces, in the order K P L N S B R G of [`Kind::slot`].
    pub set: [u8; 8],
    pub start: &'static str,
    /// Otherwise a repetition is a draw.
    pub repetition_loses_for_black: bool,
    /// Whether an entered king can win by the 27-point rule.
    pub has_declaration: bool,
}

impl Rules {
    pub fn of(game: GameName) -> Option<&'static Self> {
        Self::ALL.iter().copied().find(|rules| rules.name == game)
    }

    pub const fn copies(&self, kind: Kind) -> u8 {
        self.set[kind.slot()]
    }

    pub const fn has_sliders(&self) -> bool {
        self.copies(Kind::LANCE) + self.copies(Kind::BISHOP) + self.copies(Kind::ROOK) > 0
    }

    pub const fn pieces(&self) -> usize {
        let (mut total, mut slot) = (0, 0);
        while slot < self.set.len() {
            total += self.set[slot] as usize;
            slot += 1;
        }
        total
    }

    /// Whether `other` has the same board and at least the same pieces.
    pub fn is_part_of(&self, other: &Self) -> bool {
        (self.files, self.ranks) == (other.files, other.ranks)
            && self.set.iter().zip(other.set).all(|(&ours, theirs)| ours <= theirs)
    }

    /// The kinds of this variant that a hand can hold.
    pub fn hand_kinds(&self) -> impl Iterator<Item = Kind> {
        Kind::IN_HAND.into_iter().filter(|&kind| self.copies(kind) > 0)
    }
}

/// One of [`Shogi`], [`Gorogoro`], [`GorogoroPlus`], [`Minishogi`] and [`Judkins`].
/// It cannot be implemented outside this crate.
pub trait Variant: Geometry {}

/// The private side of [`Variant`].
#[doc(hidden)]
pub trait Geometry: Copy + Eq + Hash + Debug + Send + Sync + 'static {
    const RULES: &'static Rules;
    const FILES: usize = Self::RULES.files;
    const RANKS: usize = Self::RULES.ranks;
    const SQUARES: usize = Self::FILES * Self::RANKS;
    const EMPTY_BOARD: Self::Board;
    const ZERO_BYTES: Self::Bytes;

    type Bits: Bits;
    type Board: Array<Option<Piece>>;
    type Bytes: Array<u8>;

    fn tables() -> &'static Tables<Self::Bits>;
    fn start() -> &'static Position<Self>
    where
        Self: Variant;
}

/// An array whose length depends on the variant.
pub trait Array<T>: Copy + Eq + Debug + Send + Sync + AsRef<[T]> + AsMut<[T]> {}

impl<T: Copy + Eq + Debug + Send + Sync, const N: usize> Array<T> for [T; N] {}

macro_rules! variants {
    ($($(#[$doc:meta])* $name:ident: $bits:ty { $($field:ident: $value:expr,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $name {}

            impl Variant for $name {}

            impl Geometry for $name {
                const RULES: &'static Rules = &Rules { name: GameName::$name, $($field: $value,)* };
                const EMPTY_BOARD: Self::Board = [None; _];
                const ZERO_BYTES: Self::Bytes = [0; _];

                type Bits = $bits;
                type Board = [Option<Piece>; Self::SQUARES];
                type Bytes = [u8; super::packed::length(Self::RULES)];

                #[inline]
                fn tables() -> &'static Tables<$bits> {
                    static TABLES: Tables<$bits> = Tables::<$bits>::new($name::RULES);
                    &TABLES
                }

                fn start() -> &'static Position<Self> {
                    static START: LazyLock<Position<$name>> =
                        LazyLock::new(|| $name::RULES.start.parse().expect("the start is playable"));
                    &START
                }
            }
        )*

        impl Rules {
            /// Of two variants on one board, the one with the smaller set comes first.
            pub const ALL: &[&Rules] = &[$($name::RULES),*];

            pub(crate) fn fault(&self, setup: &Setup) -> Option<Unplayable> {
                $(if self.name == GameName::$name {
                    return Position::<$name>::from_setup(setup).err();
                })*
                None
            }
        }
    };
}

variants! {
    /// Standard shogi, 9x9.
    Shogi: u128 {
        files: 9,
        ranks: 9,
        zone: 3,
        set: [2, 18, 4, 4, 4, 2, 2, 4],
        start: "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1",
        repetition_loses_for_black: false,
        has_declaration: true,
    }
    /// Gorogoro shogi, 5 files by 6 ranks.
    Gorogoro: u32 {
        files: 5,
        ranks: 6,
        zone: 2,
        set: [2, 6, 0, 0, 4, 0, 0, 4],
        start: "sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1",
        repetition_loses_for_black: false,
        has_declaration: false,
    }
    /// Gorogoro with a knight and a lance in each hand.
    GorogoroPlus: u32 {
        files: 5,
        ranks: 6,
        zone: 2,
        set: [2, 6, 2, 2, 4, 0, 0, 4],
        start: "sgkgs/5/1ppp1/1PPP1/5/SGKGS b NLnl 1",
        repetition_loses_for_black: false,
        has_declaration: false,
    }
    /// Minishogi, 5x5.
    Minishogi: u32 {
        files: 5,
        ranks: 5,
        zone: 1,
        set: [2, 2, 0, 0, 2, 2, 2, 2],
        start: "rbsgk/4p/5/P4/KGSBR b - 1",
        repetition_loses_for_black: true,
        has_declaration: false,
    }
    /// Judkins shogi, 6x6.
    Judkins: u64 {
        files: 6,
        ranks: 6,
        zone: 2,
        set: [2, 2, 0, 2, 2, 2, 2, 2],
        start: "rbnsgk/5p/6/6/P5/KGSNBR b - 1",
        repetition_loses_for_black: false,
        has_declaration: false,
    }
}

/// Evaluates `Some($body)` with `$V` as the variant named `$name`, or `None` for another game.
macro_rules! with_variant {
    ($name:expr, $V:ident => $body:expr) => {
        $crate::rules::with_variant!(@each $name, $V => $body; Shogi Gorogoro GorogoroPlus Minishogi Judkins)
    };
    (@each $name:expr, $V:ident => $body:expr; $($variant:ident)*) => {
        match $name {
            $(kifuset_core::GameName::$variant => {
                type $V = $crate::rules::$variant;
                Some($body)
            })*
            _ => None,
        }
    };
}

pub(crate) use with_variant;
