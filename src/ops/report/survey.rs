//! One pass over a dataset's rows. Symmetric copies are left out, as they would hide every bias.

use std::collections::BTreeMap;

use super::calibration::Scores;
use super::histogram::Counts;
use crate::error::Result;
use crate::game::{Color, MATE_EVAL, Rows, UNKNOWN_PLY};
use crate::pipeline::{Supported, stored_sample};
use crate::store::{Columns, Dataset, ShardEntry};

#[derive(Default)]
pub(super) struct Survey {
    pub positions: u64,
    pub plies: Counts,
    pub evals: Counts,
    pub mates: u64,
    /// Wins, draws, losses and unknown results, for the side to move.
    pub results: [u64; 4],
    pub scores: Scores,
    /// How many positions `pieces` is from.
    pub mapped: u64,
    /// By side and name, how often the piece stands on each square.
    pub pieces: BTreeMap<(usize, &'static str), Vec<u64>>,
}

impl Survey {
    /// Pieces are counted in one of every `stride` positions.
    pub fn of_shard<G: Supported>(
        dataset: &Dataset,
        shard: &ShardEntry,
        stride: u64,
    ) -> Result<Self> {
        let (columns, mut survey, mut one) =
            (Columns::open(dataset, shard, true)?, Self::default(), Rows::<G>::default());
        for row in (0..shard.rows as usize).filter(|&row| columns.is_identity(row)) {
            one.clear();
            let labels = columns.row(row, &mut one.soft)?.1;
            if labels.ply != UNKNOWN_PLY {
                *survey.plies.entry(labels.ply.into()).or_default() += 1;
            }
            survey.results[match labels.value {
                0.0 => 1,
                0.0.. => 0,
                ..0.0 => 2,
                _ => 3,
            }] += 1;
            survey.mates += u64::from(labels.eval.abs() >= MATE_EVAL);
            if labels.eval.abs() < MATE_EVAL {
                let eval = labels.eval.round() as i64;
                *survey.evals.entry(eval).or_default() += 1;
                if !labels.value.is_nan() {
                    let (rows, score) = survey.scores.entry(eval).or_default();
                    (*rows, *score) = (*rows + 1, *score + f64::from(labels.value + 1.0) / 2.0);
                }
            }
            if survey.positions % stride == 0 {
                stored_sample(&columns, row, false, &mut one)?;
                survey.mapped += 1;
                G::for_each_piece(&one.samples[0].position, |square, figure| {
                    let squares = survey.pieces.entry((Color::index(figure.color), figure.name));
                    squares.or_insert_with(|| vec![0; G::BOARD[0] * G::BOARD[1]])[square] += 1;
                });
            }
            survey.positions += 1;
        }
        Ok(survey)
    }

    pub fn absorb(&mut self, part: Self) {
        self.positions += part.positions;
        self.mates += part.mates;
        self.mapped += part.mapped;
        self.results = std::array::from_fn(|at| self.results[at] + part.results[at]);
        for (all, more) in [(&mut self.plies, part.plies), (&mut self.evals, part.evals)] {
            more.into_iter().for_each(|(number, count)| *all.entry(number).or_default() += count);
        }
        for (eval, (rows, score)) in part.scores {
            let sums = self.scores.entry(eval).or_default();
            *sums = (sums.0 + rows, sums.1 + score);
        }
        for (piece, squares) in part.pieces {
            let all = self.pieces.entry(piece).or_insert_with(|| vec![0; squares.len()]);
            all.iter_mut().zip(squares).for_each(|(all, more)| *all += more);
        }
    }
}
