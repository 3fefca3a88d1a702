//! `--dedup merge`: many rows of one position as one.

use crate::game::{Game, Labels, MATE_EVAL, Sample, SoftMove};

/// Numbers are summed as whole multiples of 2^-40, so the order of the rows cannot matter.
const UNIT: f64 = (1_u64 << 40) as f64;

#[derive(Default)]
struct Mean {
    sum: i128,
    rows: u64,
}

impl Mean {
    fn add(&mut self, number: f32, rows: u32) {
        if !number.is_nan() {
            self.sum += i128::from((f64::from(number) * UNIT).round() as i64) * i128::from(rows);
            self.rows += u64::from(rows);
        }
    }

    /// NaN if nothing was known.
    fn get(&self) -> f32 {
        if self.rows == 0 { f32::NAN } else { (self.sum as f64 / self.rows as f64 / UNIT) as f32 }
    }
}

#[derive(Default)]
pub(super) struct Merger {
    rows: u64,
    value: Mean,
    eval: Mean,
    /// Mates for the side to move, less mates against it.
    mate_balance: i64,
    has_unswappable: bool,
    /// Sorted by move.
    weights: Vec<(u16, u128)>,
}

impl Merger {
    /// `symmetry` turns the row into the frame of the earliest.
    pub fn add<G: Game>(&mut self, sample: &Sample<G>, soft: &[SoftMove], symmetry: G::Symmetry) {
        let Labels { value, eval, count, move_code, swappable, .. } =
            sample.transformed(symmetry, 0).labels;
        self.rows += u64::from(count);
        self.value.add(value, count);
        if eval.abs() >= MATE_EVAL {
            self.mate_balance += eval.signum() as i64 * i64::from(count);
        } else {
            self.eval.add(eval, count);
        }
        self.has_unswappable |= !(swappable || (value.is_nan() && eval.is_nan()));

        let total: f64 = soft.iter().map(|mv| f64::from(mv.weight)).sum();
        for mv in soft {
            let share =
                if total > 0.0 { f64::from(mv.weight) / total } else { 1.0 / soft.len() as f64 };
            self.vote(G::transform_move(mv.code, symmetry), share, count);
        }
        if soft.is_empty() && move_code != 0 {
            self.vote(move_code, 1.0, count);
        }
    }

    fn vote(&mut self, code: u16, share: f64, rows: u32) {
        let weight = u128::from((share * UNIT).round() as u64) * u128::from(rows);
        match self.weights.binary_search_by_key(&code, |entry| entry.0) {
            Ok(at) => self.weights[at].1 += weight,
            Err(at) => self.weights.insert(at, (code, weight)),
        }
    }

    /// Puts the merged labels in place of the earliest row's.
    pub fn finish(self, labels: &mut Labels, soft: &mut Vec<SoftMove>) {
        labels.count = self.rows.try_into().unwrap_or(u32::MAX);
        labels.value = self.value.get();
        labels.eval = match self.mate_balance.signum() {
            sign @ (1 | -1) if self.eval.rows == 0 => sign as f32 * MATE_EVAL,
            _ => self.eval.get(),
        };
        labels.swappable = !self.has_unswappable;
        let total = self.weights.iter().map(|entry| entry.1).sum::<u128>() as f64;
        labels.soft_moves = self.weights.len() as u16;
        soft.clear();
        soft.extend(
            self.weights
                .iter()
                .map(|&(code, weight)| SoftMove { code, weight: (weight as f64 / total) as f32 }),
        );
    }
}
