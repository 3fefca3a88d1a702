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
    pub count: u32,
    pub mate: i8,
    /// 0 if there is no move.
    pub move_code: u16,
    pub ply: u16,
    /// How many entries of the soft policy are this row's.
    pub soft_moves: u16,
    pub symmetry: u8,
    pub swappable: bool,
}

impl Labels {
    pub const UNKNOWN: Self = Self {
        game: NO_GAME,
        value: f32::NAN,
        eval: f32::NAN,
        count: 1,
        mate: 0,
        move_code: 0,
        ply: UNKNOWN_PLY,
        soft_moves: 0,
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

/// A move's part in a distribution over moves. The weights of a row need not add up to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SoftMove {
    pub code: u16,
    pub weight: f32,
}

/// Samples, with their soft policies one after another.
pub(crate) struct Rows<G: Game> {
    pub samples: Vec<Sample<G>>,
    pub soft: Vec<SoftMove>,
}

/// Some [`Rows`] in a row.
pub(crate) struct Block<'a, G: Game> {
    pub samples: &'a [Sample<G>],
    pub soft: &'a [SoftMove],
    /// The entries of soft policy that come before it in its shard.
    pub soft_before: u64,
}

impl<G: Game> Default for Rows<G> {
    fn default() -> Self {
        Self { samples: Vec::new(), soft: Vec::new() }
    }
}

impl<G: Game> Rows<G> {
    pub fn block(&self) -> Block<'_, G> {
        Block { samples: &self.samples, soft: &self.soft, soft_before: 0 }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Sample<G>, &[SoftMove])> {
        self.block().iter()
    }

    pub fn extend(&mut self, block: Block<G>) {
        self.samples.extend_from_slice(block.samples);
        self.soft.extend_from_slice(block.soft);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.samples.clear();
        self.soft.clear();
    }

    pub fn truncate(&mut self, rows: usize) {
        self.soft.truncate(self.block().take(rows).soft.len());
        self.samples.truncate(rows);
    }

    /// Keeps the rows that `keep` likes, which may change their labels but not their soft policy.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Sample<G>) -> bool) {
        let (mut read, mut written) = (0, 0);
        self.samples.retain_mut(|sample| {
            let (entries, is_kept) = (usize::from(sample.labels.soft_moves), keep(sample));
            if is_kept && entries > 0 {
                self.soft.copy_within(read..read + entries, written);
                written += entries;
            }
            read += entries;
            is_kept
        });
        self.soft.truncate(written);
    }

    #[inline]
    pub fn push_transformed(
        &mut self,
        sample: &Sample<G>,
        soft: &[SoftMove],
        symmetry: G::Symmetry,
        index: u8,
    ) {
        let mut sample = sample.transformed(symmetry, index);
        sample.labels.soft_moves = soft.len() as u16;
        self.samples.push(sample);
        self.soft.extend(
            soft.iter().map(|mv| SoftMove { code: G::transform_move(mv.code, symmetry), ..*mv }),
        );
    }
}

impl<'a, G: Game> Block<'a, G> {
    /// Takes up to `rows` rows off the front.
    pub fn take(&mut self, rows: usize) -> Self {
        let (samples, soft, soft_before);
        (samples, self.samples) = self.samples.split_at(rows.min(self.samples.len()));
        let entries = if self.soft.is_empty() {
            0
        } else {
            samples.iter().map(|row| usize::from(row.labels.soft_moves)).sum()
        };
        (soft, self.soft) = self.soft.split_at(entries);
        (soft_before, self.soft_before) = (self.soft_before, self.soft_before + entries as u64);
        Self { samples, soft, soft_before }
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a Sample<G>, &'a [SoftMove])> {
        let mut rest = self.soft;
        self.samples.iter().map(move |row| {
            (row, rest.split_off(..usize::from(row.labels.soft_moves)).unwrap_or_default())
        })
    }
}
