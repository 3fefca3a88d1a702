//! Writing ones into a row of planes, so that an encoding is written once for bytes and for bits.

/// A zeroed row of planes. An index counts squares from the first square of the first plane.
pub trait PlaneWriter {
    fn set(&mut self, index: usize);

    /// Sets all `squares` of a plane. This is fastest if their number is a constant. It must be 17 or more.
    fn fill_plane(&mut self, plane: usize, squares: usize);
}

/// A row with one byte for each square.
pub struct ByteWriter<'a>(pub &'a mut [u8]);

impl PlaneWriter for ByteWriter<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index] = 1;
    }

    #[inline(always)]
    fn fill_plane(&mut self, plane: usize, squares: usize) {
        self.0[plane * squares..][..squares].fill(1);
    }
}

/// A row with one bit for each square. The first square is the highest bit of the first byte.
pub struct BitWriter<'a>(pub &'a mut [u8]);

impl PlaneWriter for BitWriter<'_> {
    #[inline]
    fn set(&mut self, index: usize) {
        self.0[index / 8] |= 0x80_u8.rotate_right(index as u32);
    }

    #[inline(always)]
    fn fill_plane(&mut self, plane: usize, squares: usize) {
        let first_square = plane * squares;
        let last_square = first_square + squares - 1;
        // The plane shares its first and its last byte with its neighbours. The number of bytes
        // between them differs by one from plane to plane, so the last of those is set alone.
        self.0[first_square / 8] |= 0xff >> (first_square % 8);
        self.0[first_square / 8 + 1..][..(squares - 1) / 8 - 1].fill(0xff);
        self.0[last_square / 8 - 1] = 0xff;
        self.0[last_square / 8] |= 0xff << (7 - last_square % 8);
    }
}
