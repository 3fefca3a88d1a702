//! Judging random candidate positions. From the share that is reachable, the `count` command
//! estimates the number of reachable positions.

use std::ops::Range;
use std::sync::Arc;

use kifuset_core::{GameName, random_stream};
use serde::Serialize;

use crate::generate::sampling::{Candidates, Verdict};
use crate::rules::{Variant, with_variant};

/// Draws and judges the candidate positions of one variant's uniform sampler.
pub trait CandidateJudge: Send + Sync {
    /// The number of candidates with one side to move.
    fn total(&self) -> f64;

    /// Draws the candidates with these numbers, and judges each.
    fn judge(&self, seed: u64, draws: Range<u64>) -> Verdicts;
}

/// The number of candidates that got each verdict. The remaining candidates were illegal.
#[derive(Default, Serialize)]
pub struct Verdicts {
    pub candidates: u64,
    pub reachable: u64,
    /// The candidates that are legal, but not reachable.
    pub unreachable: u64,
    pub undecided: u64,
}

impl Verdicts {
    pub fn add(&mut self, other: &Self) {
        self.candidates += other.candidates;
        self.reachable += other.reachable;
        self.unreachable += other.unreachable;
        self.undecided += other.undecided;
    }
}

/// The judge for a variant. `None` for a game that is not shogi.
#[inline(never)]
pub fn candidate_judge(game: GameName) -> Option<Arc<dyn CandidateJudge>> {
    with_variant!(game, V => Arc::new(Candidates::<V>::default()) as Arc<dyn CandidateJudge>)
}

impl<V: Variant> CandidateJudge for Candidates<V> {
    fn total(&self) -> f64 {
        Candidates::total(self)
    }

    fn judge(&self, seed: u64, draws: Range<u64>) -> Verdicts {
        let mut verdicts = Verdicts { candidates: draws.end - draws.start, ..Verdicts::default() };
        let mut random = random_stream(seed, draws.start);
        for _ in draws {
            let Some(position) = self.draw(&mut random) else { continue };
            match position.reachability() {
                Verdict::Reachable => verdicts.reachable += 1,
                Verdict::Unreachable => verdicts.unreachable += 1,
                Verdict::Undecided => verdicts.undecided += 1,
            }
        }
        verdicts
    }
}
