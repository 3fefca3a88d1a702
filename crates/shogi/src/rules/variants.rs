//! The five variants. Each is a short declaration.

use std::sync::LazyLock;

use kifuset_core::GameName;

use super::tables::Tables;
use super::{Piece, Position, Rules, Variant, VariantData, packed};

/// Declares a type for each variant, from its bitboard type and the fields of its [`Rules`].
macro_rules! variants {
    ($($(#[$doc:meta])* $name:ident: $bits:ty { $($field:ident: $value:expr,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $name {}

            impl Variant for $name {}

            impl VariantData for $name {
                const RULES: &'static Rules = &Rules { name: GameName::$name, $($field: $value,)* };
                const EMPTY_BOARD: Self::Board = [None; _];
                const ZERO_BYTES: Self::Bytes = [0; _];

                type Bits = $bits;
                type Board = [Option<Piece>; Self::SQUARES];
                type Bytes = [u8; packed::length(Self::RULES)];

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
            /// The rules of all variants. If two have the same board, the smaller set comes first.
            pub const ALL: &[&Rules] = &[$($name::RULES),*];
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

/// Turns a `GameName` into a type: evaluates `Some($body)` with `$V` as the variant named `$name`.
/// The result is `None` for a game that is not shogi.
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
