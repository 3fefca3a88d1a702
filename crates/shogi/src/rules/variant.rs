//! [`Variant`]: the type parameter that selects a board and a set of pieces at compile time.

use std::fmt::Debug;
use std::hash::Hash;

use super::tables::Tables;
use super::{Bits, Piece, Position, Rules};

/// A variant of shogi: [`Shogi`], [`Gorogoro`], [`GorogoroPlus`], [`Minishogi`] or [`Judkins`].
/// This trait cannot be implemented outside this crate.
///
/// [`Shogi`]: crate::Shogi
/// [`Gorogoro`]: crate::Gorogoro
/// [`GorogoroPlus`]: crate::GorogoroPlus
/// [`Minishogi`]: crate::Minishogi
/// [`Judkins`]: crate::Judkins
pub trait Variant: VariantData {}

/// The private part of [`Variant`]: its rules, and the types whose size depends on them.
#[doc(hidden)]
pub trait VariantData: Copy + Eq + Hash + Debug + Send + Sync + 'static {
    const RULES: &'static Rules;
    const FILES: usize = Self::RULES.files;
    const RANKS: usize = Self::RULES.ranks;
    const SQUARES: usize = Self::FILES * Self::RANKS;
    const EMPTY_BOARD: Self::Board;
    const ZERO_BYTES: Self::Bytes;

    /// A bitboard.
    type Bits: Bits;
    /// The piece on each square.
    type Board: Array<Option<Piece>>;
    /// The bytes of a packed position.
    type Bytes: Array<u8>;

    fn tables() -> &'static Tables<Self::Bits>;

    /// The position in which an even game starts.
    fn start() -> &'static Position<Self>
    where
        Self: Variant;
}

/// An array whose length depends on the variant.
pub trait Array<T>: Copy + Eq + Debug + Send + Sync + AsRef<[T]> + AsMut<[T]> {}

impl<T: Copy + Eq + Debug + Send + Sync, const N: usize> Array<T> for [T; N] {}
