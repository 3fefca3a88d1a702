//! Squares of a variant's board.

use std::fmt;
use std::marker::PhantomData;

use super::{Flip, Variant};
use kifuset_core::Color;

/// A square by its row-major index: 0 is the top left of a printed board.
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

    /// Files and ranks count from 1, as in records.
    #[inline]
    pub fn at(file: u8, rank: u8) -> Option<Self> {
        let (file, rank) = (usize::from(file), usize::from(rank));
        ((1..=V::FILES).contains(&file) && (1..=V::RANKS).contains(&rank))
            .then(|| Self::new((rank - 1) * V::FILES + V::FILES - file))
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

    /// How many ranks lie ahead of a piece of `color` that stands here.
    #[inline]
    pub fn ranks_ahead(self, color: Color) -> usize {
        match color {
            Color::Black => self.row(),
            Color::White => V::RANKS - 1 - self.row(),
        }
    }

    #[inline]
    pub fn in_zone_of(self, color: Color) -> bool {
        self.ranks_ahead(color) < V::RULES.zone
    }

    #[inline]
    pub fn flipped(self, flip: Flip) -> Self {
        Self::new(flip.index(self.index(), V::FILES, V::RANKS))
    }

    #[inline]
    pub(crate) fn bit(self) -> V::Bits {
        V::tables().square[self.index()]
    }
}

/// The USI name, such as `7g`.
impl<V: Variant> fmt::Display for Square<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.file(), char::from(b'a' + self.row() as u8))
    }
}
