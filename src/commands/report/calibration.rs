//! How well evals predict results.

use std::collections::BTreeMap;

use serde::Serialize;

/// For each eval, the rows that also have a result.
pub(super) type Scores = BTreeMap<i64, ScoreSum>;

#[derive(Clone, Copy, Default)]
pub(super) struct ScoreSum {
    pub rows: u64,
    /// A win adds 1, and a draw adds one half.
    pub score: f64,
}

const BINS_A_SIDE: i64 = 12;

#[derive(Debug, Serialize)]
pub(crate) struct Calibration {
    /// The likeliest `scale` in `win rate = 1 / (1 + exp(-eval / scale))`, if there is one.
    pub scale: Option<f64>,
    pub bins: Vec<Bin>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Bin {
    /// The mean eval of the bin's rows.
    pub eval: f64,
    pub rows: u64,
    /// A draw is half a win.
    pub win_rate: f64,
}

pub(super) fn win_rate(eval: f64, scale: f64) -> f64 {
    1.0 / (1.0 + (-eval / scale).exp())
}

impl Calibration {
    pub(super) fn new(scores: &Scores) -> Self {
        let scale = fit(scores);
        let width = (scale.unwrap_or(600.0) / 3.0).max(1.0);
        // Each bin holds sums at first, and gets its means at the end.
        let mut bins = BTreeMap::new();
        for (&eval, sum) in scores {
            let index = ((eval as f64 / width).round() as i64).clamp(-BINS_A_SIDE, BINS_A_SIDE);
            let bin = bins.entry(index).or_insert(Bin { eval: 0.0, rows: 0, win_rate: 0.0 });
            bin.rows += sum.rows;
            bin.eval += eval as f64 * sum.rows as f64;
            bin.win_rate += sum.score;
        }
        for bin in bins.values_mut() {
            bin.eval /= bin.rows as f64;
            bin.win_rate /= bin.rows as f64;
        }
        Self { scale, bins: bins.into_values().collect() }
    }
}

/// The most likely scale. The slope of the likelihood rises with the scale, so bisection finds its zero.
fn fit(scores: &Scores) -> Option<f64> {
    let slope = |scale: f64| -> f64 {
        let terms = scores.iter().map(|(&eval, &ScoreSum { rows, score })| {
            eval as f64 * (score - rows as f64 * win_rate(eval as f64, scale))
        });
        terms.sum()
    };
    let mut low = 1.0_f64;
    let mut high = 1e6;
    if slope(low) >= 0.0 || slope(high) <= 0.0 {
        return None;
    }
    while high / low > 1.0 + 1e-7 {
        let middle = (low * high).sqrt();
        if slope(middle) < 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    Some(low)
}
