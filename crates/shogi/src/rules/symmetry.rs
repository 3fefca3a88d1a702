//! [`Flip`]: the four symmetries under which the rules of shogi stay the same.

use kifuset_core::{Error, QUARTER_TURN_NOTE, Result, Symmetry, SymmetryChoice, name_of};

/// A symmetry of shogi. Each is its own inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flip {
    Identity,
    /// The board is turned by 180 degrees, and the colours are swapped.
    Rotate,
    /// Left and right are swapped.
    Mirror,
    RotateMirror,
}

impl Flip {
    pub const ALL: [Self; 4] = [Self::Identity, Self::Rotate, Self::Mirror, Self::RotateMirror];

    /// The symmetries that `--symmetry` stands for, without the identity.
    pub fn chosen(choice: SymmetryChoice) -> Result<&'static [Self]> {
        match choice {
            SymmetryChoice::Rotate | SymmetryChoice::Rot180 => Ok(&[Self::Rotate]),
            SymmetryChoice::Mirror => Ok(&[Self::Mirror]),
            SymmetryChoice::RotateMirror => Ok(&[Self::RotateMirror]),
            SymmetryChoice::All => Ok(&Self::ALL[1..]),
            SymmetryChoice::Rot90 | SymmetryChoice::Rot270 => {
                Err(Error::usage(format!("`{}` is for Go\n{QUARTER_TURN_NOTE}", name_of(&choice))))
            }
        }
    }

    /// The row-major index to which the square with this `index` moves.
    #[inline]
    pub fn index(self, index: usize, files: usize, ranks: usize) -> usize {
        // Mirroring replaces the column `c` with `files - 1 - c`.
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
        match self {
            Self::Identity => "identity",
            Self::Rotate => "rotate",
            Self::Mirror => "mirror",
            Self::RotateMirror => "rotate-mirror",
        }
    }

    #[inline]
    fn swaps_colors(self) -> bool {
        matches!(self, Self::Rotate | Self::RotateMirror)
    }
}
