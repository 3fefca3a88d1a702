//! Sets of squares, in the narrowest integer that holds a variant's board.

use std::fmt::Debug;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

/// Bit `i` is the square with row-major index `i`.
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
    /// The set must not be empty.
    fn lowest(self) -> usize;
    fn without_lowest(self) -> Self;

    /// The squares that a slider reaches on a line, up to and including the first blocker each way.
    /// `below` and `above` are the halves of the line on either side of the slider.
    fn slide(below: Self, above: Self, occupied: Self) -> Self;

    #[inline]
    fn any(self) -> bool {
        self != Self::EMPTY
    }

    #[inline]
    fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            self.any().then(|| {
                let index = self.lowest();
                self = self.without_lowest();
                index
            })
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
                // Subtracting the nearest lower blocker borrows up to the nearest upper one.
                let nearest_below: Self = 1 << (below & occupied | 1).ilog2();
                let blockers_above = above & occupied;
                (below | above) & (blockers_above ^ blockers_above.wrapping_sub(nearest_below))
            }
        }
    )*};
}

impl_bits!(u32, u64, u128);

/// Runs `work` with the instructions that count and find bits, if the processor has them. The
/// baseline of x86-64 lacks them. Only what is inlined into `work` gains.
#[allow(unsafe_code)]
#[inline(always)]
pub(crate) fn with_bit_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "popcnt,bmi1,lzcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("popcnt") & has!("bmi1") & has!("lzcnt") {
            // SAFETY: the processor has just reported all three features.
            return unsafe { enabled(work) };
        }
    }
    work()
}
