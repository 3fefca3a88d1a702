//! Bitboards: sets of squares, each stored in the smallest integer that holds a variant's board.

use std::fmt::Debug;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

/// A bitboard. Bit `i` stands for the square with the row-major index `i`.
pub trait Bits:
    Copy
    + Eq
    + Debug
    + Send
    + Sync
    + 'static
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    const EMPTY: Self;

    fn widen(self) -> u128;

    fn count(self) -> u32;

    /// The lowest index in the set. The set must not be empty.
    fn lowest(self) -> usize;

    fn without_lowest(self) -> Self;

    /// The squares that a slider attacks on one line, up to and including the first piece each way.
    /// `below` and `above` are the parts of the line with lower and higher indices than the slider.
    fn slide(below: Self, above: Self, occupied: Self) -> Self;

    /// Whether the set has at least one square.
    #[inline]
    fn any(self) -> bool {
        self != Self::EMPTY
    }

    /// Whether the set has more than one square.
    #[inline]
    fn has_several(self) -> bool {
        self.without_lowest().any()
    }

    /// The indices of the squares, in ascending order.
    #[inline]
    fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            if !self.any() {
                return None;
            }
            let index = self.lowest();
            self = self.without_lowest();
            Some(index)
        })
    }
}

macro_rules! impl_bits {
    ($($integer:ty),*) => {$(
        impl Bits for $integer {
            const EMPTY: Self = 0;

            #[inline]
            fn widen(self) -> u128 {
                self.into()
            }

            #[inline]
            fn count(self) -> u32 {
                self.count_ones()
            }

            #[inline]
            fn lowest(self) -> usize {
                self.trailing_zeros() as usize
            }

            #[inline]
            fn without_lowest(self) -> Self {
                self & self.wrapping_sub(1)
            }

            #[inline]
            fn slide(below: Self, above: Self, occupied: Self) -> Self {
                // Bit 0 acts as the blocker when there is no piece below the slider.
                let nearest_below: Self = 1 << ((below & occupied) | 1).ilog2();
                let blockers_above = above & occupied;
                // The subtraction borrows from the nearest blocker above. So it changes exactly
                // the bits from one blocker to the other.
                let changed = blockers_above ^ blockers_above.wrapping_sub(nearest_below);
                (below | above) & changed
            }
        }
    )*};
}

impl_bits!(u32, u64, u128);
