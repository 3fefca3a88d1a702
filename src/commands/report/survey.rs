//! One pass over a dataset's rows. Symmetric copies are left out, because they would hide any bias.

use std::collections::BTreeMap;

use kifuset_core::{Labels, MATE_EVAL, Result, Rows, UNKNOWN_PLY};

use super::calibration::Scores;
use super::histogram::Counts;
use crate::dataset::{Dataset, RowCheck, ShardEntry, ShardReader};

#[derive(Default)]
pub(super) struct Survey {
    pub positions: u64,
    pub plies: Counts,
    /// Without the mate scores.
    pub evals: Counts,
    pub mates: u64,
    /// The wins, draws, losses and unknown results of the side to move.
    pub results: [u64; 4],
    pub scores: Scores,
    /// In how many positions the pieces were counted.
    pub mapped_positions: u64,
    /// For each side and kind of piece, how often it stands on each square.
    pub pieces: BTreeMap<(usize, &'static str), Vec<u64>>,
}

impl Survey {
    /// The pieces are counted in one of every `interval` positions.
    pub fn of_shard(dataset: &Dataset, entry: &ShardEntry, interval: u64) -> Result<Self> {
        let game = dataset.game();
        let [ranks, files] = game.spec().board;
        let shard = ShardReader::open(dataset, entry, true)?;
        let mut survey = Self::default();
        let mut one = Rows::new(game.spec().position_bytes);
        for row in (0..entry.rows as usize).filter(|&row| shard.is_original(row)) {
            if survey.positions % interval == 0 {
                one.clear();
                shard.read_row(row, RowCheck::Position, &mut one)?;
                survey.mapped_positions += 1;
                for piece in game.pieces(one.position(0)) {
                    let squares = survey.pieces.entry((piece.color.index(), piece.name));
                    squares.or_insert_with(|| vec![0; ranks * files])[piece.square] += 1;
                }
            }
            survey.count_labels(&shard.labels(row));
        }
        Ok(survey)
    }

    fn count_labels(&mut self, labels: &Labels) {
        self.positions += 1;
        if labels.ply != UNKNOWN_PLY {
            *self.plies.entry(labels.ply.into()).or_default() += 1;
        }
        let result = match labels.value {
            0.0 => 1,
            0.0.. => 0,
            ..0.0 => 2,
            _ => 3,
        };
        self.results[result] += 1;
        if labels.eval.abs() >= MATE_EVAL {
            self.mates += 1;
        } else if !labels.eval.is_nan() {
            let eval = labels.eval.round() as i64;
            *self.evals.entry(eval).or_default() += 1;
            if !labels.value.is_nan() {
                let sum = self.scores.entry(eval).or_default();
                sum.rows += 1;
                sum.score += f64::from(labels.value + 1.0) / 2.0;
            }
        }
    }

    pub fn add(&mut self, part: Self) {
        self.positions += part.positions;
        self.mates += part.mates;
        self.mapped_positions += part.mapped_positions;
        add_each(&mut self.results, &part.results);
        for (all, more) in [(&mut self.plies, part.plies), (&mut self.evals, part.evals)] {
            for (number, count) in more {
                *all.entry(number).or_default() += count;
            }
        }
        for (eval, more) in part.scores {
            let sum = self.scores.entry(eval).or_default();
            sum.rows += more.rows;
            sum.score += more.score;
        }
        for (piece, squares) in part.pieces {
            add_each(self.pieces.entry(piece).or_insert_with(|| vec![0; squares.len()]), &squares);
        }
    }
}

fn add_each(sums: &mut [u64], counts: &[u64]) {
    for (sum, count) in sums.iter_mut().zip(counts) {
        *sum += count;
    }
}
