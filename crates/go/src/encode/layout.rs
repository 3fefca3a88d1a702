//! Which plane shows what, in each of Go's encodings.

use kifuset_core::{Color, Encoding, View};

use crate::rules::{BOARDS, Dihedral};

/// Room for the largest encoding as bits: eighteen planes of 19x19, rounded up to whole words.
pub(super) const MAX_ROW_BYTES: usize = 816;
/// Leela Zero counts the rows from the bottom, so its planes and its moves are upside down.
pub(super) const UPSIDE_DOWN: Dihedral = Dihedral::MirrorRot180;

/// The order of the planes. The planes of stones come first, then those for the side to move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PlaneLayout {
    Pieces,
    Alphazero,
    Leela,
}

/// What a plane of stones shows.
pub(super) struct StonePlane {
    /// How many moves ago the board stood.
    pub age: usize,
    /// Whether the stones are White's or, in the mover's view, the opponent's.
    pub is_second_side: bool,
}

impl PlaneLayout {
    /// The layout of an encoding. `None` for an encoding of another game.
    pub fn of(encoding: Encoding) -> Option<Self> {
        match encoding {
            Encoding::Pieces => Some(Self::Pieces),
            Encoding::Alphazero => Some(Self::Alphazero),
            Encoding::Leela => Some(Self::Leela),
            _ => None,
        }
    }

    pub fn plane_names(self, view: View) -> Vec<String> {
        let [first, second] =
            if view == View::Mover { ["mover", "opponent"] } else { ["black", "white"] };
        let mut names = Vec::new();
        for plane in 0..self.stone_plane_count() {
            let StonePlane { age, is_second_side } = self.stone_plane(plane);
            let side = if is_second_side { second } else { first };
            if age == 0 {
                names.push(format!("{side} stones"));
            } else {
                names.push(format!("{side} stones -{age}"));
            }
        }
        for side in self.turn_planes() {
            names.push(format!("{} to move", side.key()));
        }
        names
    }

    #[inline]
    pub fn stone_plane_count(self) -> usize {
        if self == Self::Pieces { 2 } else { 2 * BOARDS }
    }

    /// What the plane of stones with this index shows.
    #[inline]
    pub fn stone_plane(self, plane: usize) -> StonePlane {
        match self {
            Self::Leela => StonePlane { age: plane % BOARDS, is_second_side: plane >= BOARDS },
            Self::Pieces | Self::Alphazero => {
                StonePlane { age: plane / 2, is_second_side: plane % 2 == 1 }
            }
        }
    }

    /// The sides that have a plane of ones when they are to move.
    #[inline]
    pub fn turn_planes(self) -> &'static [Color] {
        match self {
            Self::Leela => &Color::BOTH,
            Self::Alphazero => &[Color::Black],
            Self::Pieces => &[Color::White],
        }
    }
}
