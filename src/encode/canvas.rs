//! The two forms of a row of planes, so that an encoding is written once for both.

use std::ops::Range;

/// A zeroed row. Indices count squares from the first of the first plane.
pub(super) trait Canvas {
    fn set(&mut self, index: usize);
    /// The range must not be empty.
    fn fill(&mut self, range: Range<usize>);
}

pub(super) struct Dense<'a>(pub &'a mut [u8]);

impl Canvas for Dense<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index] = 1;
    }

    #[inline]
    fn fill(&mut self, range: Range<usize>) {
        self.0[range].fill(1);
    }
}

/// The first square is the highest bit of the first byte.
pub(super) struct Bitmap<'a>(pub &'a mut [u8]);

impl Canvas for Bitmap<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index / 8] |= [0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1][index % 8];
    }

    #[inline]
    fn fill(&mut self, range: Range<usize>) {
        // Most runs fit in 16 bytes, which spares them a call to `memset`.
        let (skipped, length) = (range.start % 8, range.len());
        if let Some(window) =
            self.0[range.start / 8..].first_chunk_mut::<16>().filter(|_| length <= 120)
        {
            let ones = !(u128::MAX >> length) >> skipped;
            *window = (u128::from_be_bytes(*window) | ones).to_be_bytes();
            return;
        }
        let last = range.end - 1;
        let (head, tail) = (0xff >> (range.start % 8), 0xff << (7 - last % 8));
        match &mut self.0[range.start / 8..=last / 8] {
            [first, middle @ .., last] => {
                *first |= head;
                middle.fill(0xff);
                *last |= tail;
            }
            [only] => *only |= head & tail,
            [] => {}
        }
    }
}
