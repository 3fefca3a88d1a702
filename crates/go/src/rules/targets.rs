//! The labels that only Go has: the komi, the score and the ownership.

use kifuset_core::{Color, PackedPosition, Rows};

use super::{AreaCount, Dihedral, Packed};

/// What all rows of one game share, as Black sees it.
pub(crate) struct GameTargets<'a> {
    /// The points that White gets.
    pub komi: Option<f64>,
    /// The points by which Black has won.
    pub lead: Option<f64>,
    /// See [`Board::owners`](super::Board::owners).
    pub owners: Option<&'a [i8]>,
}

impl<'a> GameTargets<'a> {
    /// `count` is `None` for a game that was stopped before its end.
    pub fn of_count(komi: f64, count: Option<&'a AreaCount>) -> Self {
        Self {
            komi: Some(komi),
            lead: count.map(|count| count.lead),
            owners: count.map(|count| &count.owners[..]),
        }
    }

    /// Labels the rows from `first_row` on, each for its side to move.
    pub fn add_to<const N: usize, const L: usize>(&self, rows: &mut Rows, first_row: usize) {
        let komis = for_each_side(self.komi.map(|komi| -komi));
        let scores = for_each_side(self.lead);
        let ownership = Packed::<N, L>::SPEC.ownership_at(rows.stride()).zip(self.owners);
        for row in first_row..rows.len() {
            let mover = Packed::<N, L>::turn_in(rows.position(row));
            let labels = &mut rows.labels_mut()[row];
            labels.komi = komis[mover.index()];
            labels.score = scores[mover.index()];
            if let Some((start, owners)) = ownership {
                let out = &mut rows.position_mut(row)[start..];
                let sign = if mover == Color::Black { 1 } else { -1 };
                out[0] = 1;
                for (point, owner) in out[1..].iter_mut().zip(owners) {
                    *point = (sign * owner).cast_unsigned();
                }
            }
        }
    }
}

/// Black's points as Black sees them, and as White does.
fn for_each_side(points: Option<f64>) -> [f32; 2] {
    // Adding 0 turns -0 into 0.
    points.map_or([f32::NAN; 2], |points| [points as f32 + 0.0, -points as f32 + 0.0])
}

/// Gives the last `count` rows of `out` their ownership, if they have room for it.
/// `copies` has the row that each of them is a copy of, and the copy's symmetry.
#[inline]
pub(crate) fn turn_ownership<'a, const N: usize, const L: usize>(
    copies: impl Iterator<Item = (&'a [u8], u8)>,
    count: usize,
    out: &mut Rows,
) {
    let Some(start) = Packed::<N, L>::SPEC.ownership_at(out.stride()) else { return };
    for (row, (original, symmetry)) in (out.len() - count..).zip(copies) {
        let (&is_known, owners) = original[start..].split_first().unwrap_or((&0, &[]));
        if is_known == 0 {
            continue;
        }
        let copy = &mut out.position_mut(row)[start..];
        copy[0] = is_known;
        let sources = &Packed::<N, L>::SOURCE_POINTS[usize::from(symmetry)];
        for (point, &source) in copy[1..].iter_mut().zip(sources.as_flattened()) {
            *point = owners[usize::from(source)];
        }
    }
}

impl<const N: usize, const L: usize> Packed<N, L> {
    /// The index of the point that each symmetry moves to each point, indexed `[symmetry][y][x]`.
    const SOURCE_POINTS: &'static [[[u16; N]; N]; 8] = &{
        let mut sources = [[[0; N]; N]; 8];
        let mut entry = 0;
        while entry < 8 * N * N {
            let index = entry / 8;
            let symmetry = entry % 8;
            let target = Dihedral::ALL[symmetry].point(Self::SIZE.point(index), Self::SIZE);
            sources[symmetry][target.y as usize][target.x as usize] = index as u16;
            entry += 1;
        }
        sources
    };
}
