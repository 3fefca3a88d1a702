//! The four maps that keep the rules of shogi.

use crate::game::Symmetry;

/// A symmetry of shogi. Each is its own inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flip {
    Identity,
    /// The half turn, with the colours swapped.
    Rotate,
    /// Left to right.
    Mirror,
    RotateMirror,
}

impl Flip {
    pub const ALL: [Self; 4] = [Self::Identity, Self::Rotate, Self::Mirror, Self::RotateMirror];

    /// Where the square with this row-major index goes.
    #[inline]
    pub fn index(self, index: usize, files: usize, ranks: usize) -> usize {
        let mirrored = || index + files - 1 - 2 * (index % files);
        match self {
            Self::Identity => index,
            Self::Rotate => files * ranks - 1 - index,
            Self::Mirror => mirrored(),
            Self::RotateMirror => files * ranks - 1 - mirrored(),
        }
    }
}

impl Symmetry for Flip {
    const IDENTITY: Self = Self::Identity;

    fn name(self) -> &'static str {
        ["identity", "rotate", "mirror", "rotate-mirror"][self as usize]
    }

    #[inline]
    fn swaps_colors(self) -> bool {
        matches!(self, Self::Rotate | Self::RotateMirror)
    }
}
