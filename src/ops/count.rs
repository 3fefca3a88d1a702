//! `count`: an estimate of how many positions can arise in a game.
//!
//! It is the number of the uniform sampler's candidates, times the share of a random sample of them
//! that is legal and reachable.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::catalog::with_shogi;
use crate::error::{Error, Result};
use crate::game::{GameName, random_stream};
use crate::pipeline::Workers;
use crate::shogi::{Candidates, Variant, Verdict};

/// The interval is three standard errors either way.
const DEVIATIONS: f64 = 3.0;
const CONFIDENCE: f64 = 0.997;
const CANDIDATES_PER_TASK: u64 = 4096;

/// Positions are counted as by Ishii and Tanaka: Black to move, and mirror images as one.
#[derive(Serialize)]
pub(crate) struct Count {
    pub game: GameName,
    /// From the positions that were shown to be reachable.
    pub estimate: f64,
    /// As if no undecided position were reachable.
    pub low: f64,
    /// As if all were.
    pub high: f64,
    pub confidence: f64,
    #[serde(flatten)]
    pub sample: Verdicts,
}

#[derive(Default, Serialize)]
pub(crate) struct Verdicts {
    pub candidates: u64,
    pub reachable: u64,
    /// Legal, but not reachable.
    pub unreachable: u64,
    pub undecided: u64,
}

impl Verdicts {
    fn add(&mut self, other: Self) {
        self.candidates += other.candidates;
        self.reachable += other.reachable;
        self.unreachable += other.unreachable;
        self.undecided += other.undecided;
    }
}

pub(crate) fn count(
    game: GameName,
    candidates: u64,
    seed: u64,
    workers: &Workers,
) -> Result<Count> {
    with_shogi!(game, V => Ok(count_variant::<V>(candidates, seed, workers)), Err(Error::usage("count is for shogi and its variants")))
}

fn count_variant<V: Variant>(draws: u64, seed: u64, workers: &Workers) -> Count {
    let candidates = Arc::new(Candidates::<V>::default());
    let (mut sample, mut queue) = (Verdicts::default(), workers.queue(4));
    for first in (0..draws).step_by(CANDIDATES_PER_TASK as usize) {
        let (candidates, range) =
            (candidates.clone(), first..draws.min(first.saturating_add(CANDIDATES_PER_TASK)));
        sample.add(queue.push(move || judge(&candidates, seed, range)).unwrap_or_default());
    }
    std::iter::from_fn(|| queue.pop()).for_each(|part| sample.add(part));

    // The positions that are their own mirror image are far too few to show in the interval.
    let classes = candidates.total() / 2.0;
    Count {
        game: V::RULES.name,
        estimate: classes * sample.reachable as f64 / draws as f64,
        low: classes * wilson_bound(sample.reachable, draws, -DEVIATIONS),
        high: classes * wilson_bound(sample.reachable + sample.undecided, draws, DEVIATIONS),
        confidence: CONFIDENCE,
        sample,
    }
}

fn judge<V: Variant>(candidates: &Candidates<V>, seed: u64, draws: Range<u64>) -> Verdicts {
    let mut verdicts = Verdicts { candidates: draws.end - draws.start, ..Verdicts::default() };
    let mut random = random_stream(seed, draws.start);
    for position in draws.filter_map(|_| candidates.draw(&mut random)) {
        match position.reachability() {
            Verdict::Reachable => verdicts.reachable += 1,
            Verdict::Unreachable => verdicts.unreachable += 1,
            Verdict::Undecided => verdicts.undecided += 1,
        }
    }
    verdicts
}

/// One end of Wilson's interval for a share, which holds for few hits too.
fn wilson_bound(hits: u64, trials: u64, deviations: f64) -> f64 {
    let (hits, trials, square) = (hits as f64, trials as f64, deviations * deviations);
    let spread = (hits * (trials - hits) / trials + square / 4.0).sqrt();
    ((hits + square / 2.0 + deviations * spread) / (trials + square)).clamp(0.0, 1.0)
}
