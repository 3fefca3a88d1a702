//! The eight maps that keep the rules of Go.

use super::{Point, Size};
use kifuset_core::{Error, Result};
use kifuset_core::{Symmetry, SymmetryChoice};

/// Turns are counter-clockwise, and come after the left-right mirror.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dihedral {
    Identity,
    Rot90,
    Rot180,
    Rot270,
    Mirror,
    MirrorRot90,
    /// Top to bottom.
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
            SymmetryChoice::RotateMirror => &[MirrorRot180],
            SymmetryChoice::All => &Self::ALL[1..],
        }
    }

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
    pub fn is_quarter(self) -> bool {
        self as u8 % 2 == 1
    }

    pub fn size(self, size: Size) -> Size {
        if self.is_quarter() { Size { columns: size.rows, rows: size.columns } } else { size }
    }

    /// Where a point of a board of `size` goes.
    #[inline]
    pub const fn point(self, Point { x, y }: Point, size: Size) -> Point {
        let (from_right, from_bottom) = (size.columns - 1 - x, size.rows - 1 - y);
        let (x, y) = match self {
            Identity => (x, y),
            Rot90 => (y, from_right),
            Rot180 => (from_right, from_bottom),
            Rot270 => (from_bottom, x),
            Mirror => (from_right, y),
            MirrorRot90 => (y, x),
            MirrorRot180 => (x, from_bottom),
            MirrorRot270 => (from_bottom, from_right),
        };
        Point { x, y }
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

    /// Komi belongs to White.
    fn swaps_colors(self) -> bool {
        false
    }
}
