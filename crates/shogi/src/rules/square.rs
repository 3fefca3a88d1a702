//! [`Square`]: a square of a variant's board.

use std::fmt;
use std::marker::PhantomData;

use kifuset_core::{Color, MoveName};

use super::{Flip, Variant};

/// A square, stored as its row-major index. Index 0 is the top left of a printed board.
///
/// Rows and columns count from 0, from the top left. Ranks and files count from 1, from the top
/// right, as they do in records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Square<V>(u8, PhantomData<V>);

impl<V: Variant> Square<V> {
    #[inline]
    pub fn new(index: usize) -> Self {
        debug_assert!(index < V::SQUARES);
        Self(index as u8, PhantomData)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..V::SQUARES).map(Self::new)
    }

    /// The square on this file and rank. `None` if it is not on the board.
    #[inline]
    pub fn at(file: u8, rank: u8) -> Option<Self> {
        let file = usize::from(file);
        let rank = usize::from(rank);
        if (1..=V::FILES).contains(&file) && (1..=V::RANKS).contains(&rank) {
            Some(Self::new((rank - 1) * V::FILES + V::FILES - file))
        } else {
            None
        }
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    #[inline]
    pub fn row(self) -> usize {
        self.index() / V::FILES
    }

    #[inline]
    pub fn column(self) -> usize {
        self.index() % V::FILES
    }

    pub fn file(self) -> u8 {
        (V::FILES - self.column()) as u8
    }

    pub fn rank(self) -> u8 {
        self.row() as u8 + 1
    }

    /// The number of ranks in front of a piece of `color` that stands here.
    #[inline]
    pub fn ranks_ahead(self, color: Color) -> usize {
        match color {
            Color::Black => self.row(),
            Color::White => V::RANKS - 1 - self.row(),
        }
    }

    /// Whether a piece of `color` is in its promotion zone here.
    #[inline]
    pub fn in_zone_of(self, color: Color) -> bool {
        self.ranks_ahead(color) < V::RULES.zone
    }

    #[inline]
    pub fn flipped(self, flip: Flip) -> Self {
        Self::new(flip.index(self.index(), V::FILES, V::RANKS))
    }

    /// The bitboard with only this square.
    #[inline]
    pub(crate) fn bit(self) -> V::Bits {
        V::tables().square[self.index()]
    }

    /// The square in USI, such as `7g`.
    pub(crate) fn name(self) -> MoveName {
        let mut name = MoveName::new();
        self.push_name(&mut name);
        name
    }

    #[inline]
    pub(super) fn push_name(self, name: &mut MoveName) {
        name.push(char::from(b'0' + self.file()));
        name.push(char::from(b'a' + self.row() as u8));
    }
}

impl<V: Variant> fmt::Display for Square<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name())
    }
}
