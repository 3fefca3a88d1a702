//! The eight symmetries of a Go board.

use kifuset_core::{Error, Result, Symmetry, SymmetryChoice};

use super::{Point, Size};

/// A rotation or a reflection of the board.
///
/// Rotations are counter-clockwise. A `Mirror...` swaps left and right first, and then rotates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dihedral {
    Identity,
    Rot90,
    Rot180,
    Rot270,
    Mirror,
    MirrorRot90,
    /// This one swaps top and bottom.
    MirrorRot180,
    MirrorRot270,
}

use Dihedral::*;

impl Dihedral {
    pub const ALL: [Self; 8] =
        [Identity, Rot90, Rot180, Rot270, Mirror, MirrorRot90, MirrorRot180, MirrorRot270];

    /// The symmetries that `--symmetry` stands for, without the identity.
    pub fn chosen(choice: SymmetryChoice) -> &'static [Self] {
        match choice {
            SymmetryChoice::Rot90 => &[Rot90],
            SymmetryChoice::Rot180 => &[Rot180],
            SymmetryChoice::Rot270 => &[Rot270],
            SymmetryChoice::Rotate => &Self::ALL[1..4],
            SymmetryChoice::Mirror => &[Mirror],
            // As in shogi, this is the half turn of the mirror image.
            SymmetryChoice::RotateMirror => &[MirrorRot180],
            SymmetryChoice::All => &Self::ALL[1..],
        }
    }

    /// The symmetry that `--symmetry` stands for. It is an error if there are several.
    pub fn one_chosen(choice: SymmetryChoice) -> Result<Self> {
        match Self::chosen(choice) {
            &[symmetry] => Ok(symmetry),
            _ => Err(Error::usage("show takes one symmetry at a time, such as rot90")),
        }
    }

    pub fn inverse(self) -> Self {
        match self {
            Rot90 => Rot270,
            Rot270 => Rot90,
            other => other,
        }
    }

    /// Whether columns become rows.
    pub fn swaps_axes(self) -> bool {
        // The rotations by 90 and 270 degrees have the odd numbers.
        self as u8 % 2 == 1
    }

    /// The size of a board after the symmetry.
    pub fn size(self, size: Size) -> Size {
        if self.swaps_axes() { Size { columns: size.rows, rows: size.columns } } else { size }
    }

    /// The point to which the symmetry moves a point of a board of `size`.
    #[inline]
    pub const fn point(self, Point { x, y }: Point, size: Size) -> Point {
        let from_right = size.columns - 1 - x;
        let from_bottom = size.rows - 1 - y;
        match self {
            Identity => Point { x, y },
            Rot90 => Point { x: y, y: from_right },
            Rot180 => Point { x: from_right, y: from_bottom },
            Rot270 => Point { x: from_bottom, y: x },
            Mirror => Point { x: from_right, y },
            MirrorRot90 => Point { x: y, y: x },
            MirrorRot180 => Point { x, y: from_bottom },
            MirrorRot270 => Point { x: from_bottom, y: from_right },
        }
    }
}

impl Symmetry for Dihedral {
    const IDENTITY: Self = Identity;

    fn name(self) -> &'static str {
        match self {
            Identity => "identity",
            Rot90 => "rot90",
            Rot180 => "rot180",
            Rot270 => "rot270",
            Mirror => "mirror",
            MirrorRot90 => "mirror-rot90",
            MirrorRot180 => "mirror-rot180",
            MirrorRot270 => "mirror-rot270",
        }
    }

    /// No symmetry of Go swaps the colours, because only White gets komi.
    fn swaps_colors(self) -> bool {
        false
    }
}
