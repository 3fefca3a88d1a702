//! The rules by which `--dedup merge` combines one label column of the rows of a position.

/// The `eval` of a position in which the side to move mates.
pub const MATE_EVAL: f32 = 32000.0;
/// A score of at least this size is a mate. Engines write a mate in many ways: as 30000, as 32000
/// minus its length, as 100000, and so on. Only a job with `--to` keeps such scores as they are.
pub const MATE_THRESHOLD: f32 = 30000.0;
/// Numbers are summed as whole multiples of 2^-40, so the order of the rows cannot change a sum.
pub const FIXED_POINT_ONE: f64 = (1_u64 << 40) as f64;

pub(super) trait MergeRule<T>: Default {
    /// `rows` is how many rows the value stands for.
    fn add(&mut self, value: T, rows: u32);

    /// `first` is the value of the earliest row.
    fn merged(&self, first: T) -> T;
}

/// Keeps the value of the earliest row.
#[derive(Default)]
pub(super) struct First;

impl<T> MergeRule<T> for First {
    fn add(&mut self, _: T, _: u32) {}

    fn merged(&self, first: T) -> T {
        first
    }
}

/// True only if it is true in every row.
#[derive(Default)]
pub(super) struct All {
    saw_false: bool,
}

impl MergeRule<bool> for All {
    fn add(&mut self, value: bool, _: u32) {
        self.saw_false |= !value;
    }

    fn merged(&self, _: bool) -> bool {
        !self.saw_false
    }
}

/// The number of rows.
#[derive(Default)]
pub(super) struct RowCount(u32);

impl MergeRule<u32> for RowCount {
    fn add(&mut self, _: u32, rows: u32) {
        self.0 = self.0.saturating_add(rows);
    }

    fn merged(&self, _: u32) -> u32 {
        self.0
    }
}

/// The mean of the known values, or NaN if there is none.
#[derive(Default)]
pub(super) struct Mean {
    sum: i128,
    rows: u64,
}

impl MergeRule<f32> for Mean {
    #[inline]
    fn add(&mut self, value: f32, rows: u32) {
        if !value.is_nan() {
            let fixed_point = (f64::from(value) * FIXED_POINT_ONE).round() as i64;
            self.sum += i128::from(fixed_point) * i128::from(rows);
            self.rows += u64::from(rows);
        }
    }

    #[inline]
    fn merged(&self, _: f32) -> f32 {
        if self.rows == 0 {
            return f32::NAN;
        }
        (self.sum as f64 / self.rows as f64 / FIXED_POINT_ONE) as f32
    }
}

/// The mean of the ordinary scores. A mate score would swamp it, so mates count only if there is no
/// ordinary score. Then the side with more mates gets the mate score.
#[derive(Default)]
pub(super) struct MeanEval {
    ordinary: Mean,
    /// The mates for the side to move, minus the mates against it.
    mate_balance: i64,
}

impl MergeRule<f32> for MeanEval {
    #[inline]
    fn add(&mut self, eval: f32, rows: u32) {
        if eval.abs() >= MATE_THRESHOLD {
            self.mate_balance += eval.signum() as i64 * i64::from(rows);
        } else {
            self.ordinary.add(eval, rows);
        }
    }

    #[inline]
    fn merged(&self, first: f32) -> f32 {
        if self.ordinary.rows == 0 && self.mate_balance != 0 {
            let sign = self.mate_balance.signum() as f32;
            // The first row may have the length of its mate.
            return if first * sign > 0.0 { first } else { sign * MATE_EVAL };
        }
        self.ordinary.merged(first)
    }
}
