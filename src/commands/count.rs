//! `count`: an estimate of how many positions can arise in a game.
//!
//! The uniform sampler knows how many candidate positions it has. A random sample of them shows which
//! share is legal and reachable, and the estimate is the product of the two.

use kifuset_core::{Error, GameName, Result};
use kifuset_shogi::{Verdicts, candidate_judge};
use serde::Serialize;

use crate::exec::{Observer, ThreadPool};

/// The interval reaches three standard errors to either side.
const DEVIATIONS: f64 = 3.0;
const CONFIDENCE: f64 = 0.997;
const CANDIDATES_PER_TASK: u64 = 4096;

/// Positions are counted as Ishii and Tanaka do: with Black to move, and mirror images as one.
#[derive(Serialize)]
pub(crate) struct Estimate {
    pub game: GameName,
    /// This counts only the positions that were shown to be reachable.
    pub estimate: f64,
    /// The lower end of the interval, as if no undecided position were reachable.
    pub low: f64,
    /// The upper end, as if all undecided positions were reachable.
    pub high: f64,
    pub confidence: f64,
    #[serde(flatten)]
    pub sample: Verdicts,
}

pub(crate) fn count(
    game: GameName,
    draws: u64,
    seed: u64,
    pool: &ThreadPool,
    observer: &mut dyn Observer,
) -> Result<Estimate> {
    let judge =
        candidate_judge(game).ok_or_else(|| Error::usage("count is for shogi and its variants"))?;
    let tasks = (0..draws).step_by(CANDIDATES_PER_TASK as usize).map(|first| {
        let judge = judge.clone();
        move || judge.judge(seed, first..draws.min(first.saturating_add(CANDIDATES_PER_TASK)))
    });
    let mut sample = Verdicts::default();
    pool.in_order(tasks, |verdicts| {
        sample.add(&verdicts);
        observer.stage_progress("judging", sample.candidates, draws)
    })?;

    // The positions that are their own mirror image are far too few to show in the interval.
    let candidates = judge.total() / 2.0;
    Ok(Estimate {
        game,
        estimate: candidates * sample.reachable as f64 / draws as f64,
        low: candidates * wilson_bound(sample.reachable, draws, -DEVIATIONS),
        high: candidates * wilson_bound(sample.reachable + sample.undecided, draws, DEVIATIONS),
        confidence: CONFIDENCE,
        sample,
    })
}

/// One end of Wilson's interval for a share. That interval also holds when there are few hits.
fn wilson_bound(hits: u64, trials: u64, deviations: f64) -> f64 {
    let hits = hits as f64;
    let trials = trials as f64;
    let square = deviations * deviations;
    let spread = (hits * (trials - hits) / trials + square / 4.0).sqrt();
    ((hits + square / 2.0 + deviations * spread) / (trials + square)).clamp(0.0, 1.0)
}
