//! The small fixed-size row that flows through the pipeline.

use super::{Game, Symmetry};

/// The `eval` of a position in which the side to move mates.
pub(crate) const MATE_EVAL: f32 = 32000.0;
pub(crate) const UNKNOWN_PLY: u16 = u16::MAX;
pub(crate) const NO_GAME: i64 = -1;

/// A position with its labels. Planes are made from it at the last moment.
pub(crate) struct Sample<G: Game> {
    pub position: G::Packed,
    pub labels: Labels,
}

/// The arrays of the same names, for one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Labels {
    pub game: i64,
    pub value: f32,
    pub eval: f32,
    /// 0 if there is no move.
    pub move_code: u16,
    pub ply: u16,
    pub symmetry: u8,
    pub swappable: bool,
}

impl Labels {
    pub const UNKNOWN: Self = Self {
        game: NO_GAME,
        value: f32::NAN,
        eval: f32::NAN,
        move_code: 0,
        ply: UNKNOWN_PLY,
        symmetry: 0,
        swappable: true,
    };
}

impl<G: Game> Sample<G> {
    /// The twin under `symmetry`, which is number `index` of the dataset's symmetries.
    pub fn transformed(&self, symmetry: G::Symmetry, index: u8) -> Self {
        let mut labels = Labels { symmetry: index, ..self.labels };
        if symmetry == G::Symmetry::IDENTITY {
            return Self { position: self.position, labels };
        }
        if labels.move_code != 0 {
            labels.move_code = G::transform_move(labels.move_code, symmetry);
        }
        if symmetry.swaps_colors() && !labels.swappable {
            (labels.value, labels.eval) = (f32::NAN, f32::NAN);
        }
        Self { position: G::transform(&self.position, symmetry), labels }
    }
}

impl<G: Game> Clone for Sample<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G: Game> Copy for Sample<G> {}
