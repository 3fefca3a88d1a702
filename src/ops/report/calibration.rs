//! How well evals foretell results.

use std::collections::BTreeMap;

use serde::Serialize;

/// For each eval, the rows that also have a result, and the sum of their scores from 0 to 1.
pub(super) type Scores = BTreeMap<i64, (u64, f64)>;

const BINS_A_SIDE: i64 = 12;

#[derive(Debug, Serialize)]
pub(crate) struct Calibration {
    /// The likeliest `scale` in `win rate = 1 / (1 + exp(-eval / scale))`, if there is one.
    pub scale: Option<f64>,
    pub bins: Vec<Bin>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Bin {
    /// The mean of its rows.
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
        let mut sums = BTreeMap::<i64, (u64, f64, f64)>::new();
        for (&eval, &(rows, score)) in scores {
            let bin = sums
                .entry(((eval as f64 / width).round() as i64).clamp(-BINS_A_SIDE, BINS_A_SIDE))
                .or_default();
            *bin = (bin.0 + rows, bin.1 + eval as f64 * rows as f64, bin.2 + score);
        }
        let bin = |(rows, evals, score): (u64, f64, f64)| Bin {
            eval: evals / rows as f64,
            rows,
            win_rate: score / rows as f64,
        };
        Self { scale, bins: sums.into_values().map(bin).collect() }
    }
}

/// The likelihood's slope rises with the scale, so its zero is found by halving.
fn fit(scores: &Scores) -> Option<f64> {
    let slope = |scale: f64| -> f64 {
        let terms = scores.iter().map(|(&eval, &(rows, score))| {
            eval as f64 * (score - rows as f64 * win_rate(eval as f64, scale))
        });
        terms.sum()
    };
    let (mut low, mut high) = (1.0_f64, 1e6);
    (slope(low) < 0.0 && slope(high) > 0.0).then(|| {
        while high / low > 1.0 + 1e-7 {
            let middle = (low * high).sqrt();
            *if slope(middle) < 0.0 { &mut low } else { &mut high } = middle;
        }
        low
    })
}
