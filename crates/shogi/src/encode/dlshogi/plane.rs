//! [`Plane`]: the 81 bits of one plane.

/// One plane, stored as two words.
///
/// The compiler combines two such planes with one vector instruction, where a `u128` would need two
/// instructions.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Plane([u64; 2]);

impl Plane {
    #[inline(always)]
    pub fn new(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    #[inline(always)]
    pub fn bits(self) -> u128 {
        u128::from(self.0[0]) | (u128::from(self.0[1]) << 64)
    }

    /// Adds the squares of `other` to this plane.
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.0 = [self.0[0] | other.0[0], self.0[1] | other.0[1]];
    }

    /// The squares that are in both planes.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}
