//! The options and the counts of writing rows as HCPE, HCPE3, PSV or `.pack`.

use std::ops::AddAssign;

use crate::Target;

#[derive(Clone, Copy)]
pub struct ExportOptions {
    pub target: Target,
    /// Keeps the result of a game that ended by time, a foul or a lost connection.
    pub all_results: bool,
    /// Skips the rows that have no eval.
    pub has_eval: bool,
}

/// What became of the rows. A skipped row is counted once, under the first cause that it has.
#[derive(Clone, Copy, Default)]
pub struct ExportCounts {
    pub written: u64,
    /// The part of `written` whose eval is unknown. The formats hold 0 for it.
    pub unknown_evals: u64,
    pub skipped_for_result: u64,
    pub skipped_for_move: u64,
    pub skipped_for_eval: u64,
    pub skipped_for_king: u64,
}

impl AddAssign for ExportCounts {
    fn add_assign(&mut self, other: Self) {
        self.written += other.written;
        self.unknown_evals += other.unknown_evals;
        self.skipped_for_result += other.skipped_for_result;
        self.skipped_for_move += other.skipped_for_move;
        self.skipped_for_eval += other.skipped_for_eval;
        self.skipped_for_king += other.skipped_for_king;
    }
}
