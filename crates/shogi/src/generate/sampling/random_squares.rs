//! Drawing the squares of a candidate's pieces.

use std::marker::PhantomData;

use kifuset_core::Random;
use rand::Rng;

use crate::rules::variant_rules::MAX_SQUARES;
use crate::rules::{Bits, Setup, Square, Variant};

/// Draws the squares of each side's unpromoted pawns. `None` if two pawns get the same square.
///
/// Each pawn gets a file that its side has not used yet. With many pawns, a draw from all squares
/// would almost never be legal.
#[inline(always)]
pub(super) fn draw_pawns<V: Variant>(counts: [u8; 2], random: &mut Random) -> Option<[V::Bits; 2]> {
    let all_columns: [u8; Setup::MAX_SIDE] = std::array::from_fn(|column| column as u8);
    // When a side has placed `n` pawns, its free columns are those from index `n` on.
    let mut columns = [all_columns; 2];
    let mut pawns = [V::Bits::EMPTY; 2];
    let black_count = usize::from(counts[0]);
    let allowed_rows = V::RANKS - 1;
    // One loop serves both sides, with arithmetic on `side` in place of branches.
    for pawn in 0..black_count + usize::from(counts[1]) {
        let side = usize::from(pawn >= black_count);
        let placed = pawn - side * black_count;
        let (cell, _) = random_below((V::FILES - placed) * allowed_rows, random);
        let pick = placed + cell / allowed_rows;
        // Black's pawns cannot stand on the top row, and White's cannot stand on the bottom row.
        let row = cell % allowed_rows + 1 - side;
        let column = usize::from(columns[side][pick]);
        columns[side][pick] = columns[side][placed];
        pawns[side] |= Square::<V>::new(row * V::FILES + column).bit();
    }
    if (pawns[0] & pawns[1]).any() { None } else { Some(pawns) }
}

/// The squares that have no piece yet. Drawing them one by one is a Fisher-Yates shuffle.
pub(super) struct FreeSquares<V> {
    /// The free squares are those from index `used` on.
    squares: [u8; MAX_SQUARES],
    used: usize,
    variant: PhantomData<V>,
}

impl<V: Variant> FreeSquares<V> {
    /// All squares except those of `occupied`.
    #[inline(always)]
    pub fn without(occupied: V::Bits) -> Self {
        let mut free = Self {
            squares: std::array::from_fn(|index| index as u8),
            used: 0,
            variant: PhantomData,
        };
        // The squares come in ascending order, so each is still at its own index when it is
        // removed.
        for square in occupied.indices() {
            free.remove(square);
        }
        free
    }

    #[inline(always)]
    fn remove(&mut self, index: usize) -> Square<V> {
        let square = self.squares[index];
        self.squares[index] = self.squares[self.used];
        self.used += 1;
        Square::new(square.into())
    }

    /// Removes a random square. Returns it together with 32 spare random bits.
    #[inline(always)]
    pub fn draw(&mut self, random: &mut Random) -> (Square<V>, u32) {
        let (pick, spare_bits) = random_below(V::SQUARES - self.used, random);
        (self.remove(self.used + pick), spare_bits)
    }
}

/// Returns a random number below `end`, and 32 spare random bits.
///
/// This is Lemire's method. The high half of a product is the result, and the low half shows the
/// few draws that must be rejected so that there is no bias at all.
#[inline(always)]
fn random_below(end: usize, random: &mut Random) -> (usize, u32) {
    let end = end as u32;
    loop {
        let bits = random.next_u64();
        let product = (bits >> 32) * u64::from(end);
        let low_half = product as u32;
        // The threshold is 2^32 % `end`. The first test nearly always saves that division.
        if low_half >= end || low_half >= end.wrapping_neg() % end {
            return ((product >> 32) as usize, bits as u32);
        }
    }
}
