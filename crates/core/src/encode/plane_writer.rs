//! Writing ones into a row of planes, so that an encoding is written once for bytes and for bits.

use std::ops::Range;

/// A zeroed row of planes. An index counts squares from the first square of the first plane.
pub trait PlaneWriter {
    fn set(&mut self, index: usize);

    /// Sets a range of squares, which must not be empty.
    fn fill(&mut self, range: Range<usize>);
}

/// A row with one byte for each square.
pub struct ByteWriter<'a>(pub &'a mut [u8]);

impl PlaneWriter for ByteWriter<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index] = 1;
    }

    #[inline]
    fn fill(&mut self, range: Range<usize>) {
        self.0[range].fill(1);
    }
}

/// A row with one bit for each square. The first square is the highest bit of the first byte.
pub struct BitWriter<'a>(pub &'a mut [u8]);

impl PlaneWriter for BitWriter<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index / 8] |= [0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1][index % 8];
    }

    #[inline]
    fn fill(&mut self, range: Range<usize>) {
        // Most ranges fit in 16 bytes. Those are set as one number, without a call to `memset`.
        if range.len() <= 120
            && let Some(window) = self.0[range.start / 8..].first_chunk_mut::<16>()
        {
            let ones = !(u128::MAX >> range.len()) >> (range.start % 8);
            *window = (u128::from_be_bytes(*window) | ones).to_be_bytes();
            return;
        }
        let last_square = range.end - 1;
        let first_mask = 0xff >> (range.start % 8);
        let last_mask = 0xff << (7 - last_square % 8);
        match &mut self.0[range.start / 8..=last_square / 8] {
            [first, middle @ .., last] => {
                *first |= first_mask;
                middle.fill(0xff);
                *last |= last_mask;
            }
            [only] => *only |= first_mask & last_mask,
            [] => {}
        }
    }
}
