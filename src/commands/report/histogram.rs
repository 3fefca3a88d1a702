//! Counts of numbers, in bins whose edges are round.

use std::collections::BTreeMap;

use serde::Serialize;

const MAX_BINS: i64 = 40;

/// How often each whole number occurs.
pub(super) type Counts = BTreeMap<i64, u64>;

#[derive(Debug, Serialize)]
pub(crate) struct Histogram {
    /// Bin `i` holds the `width` numbers from `start + i * width` on.
    pub start: i64,
    pub width: i64,
    pub counts: Vec<u64>,
    /// This and `above` count the outliers, which get no bins.
    pub below: u64,
    pub above: u64,
    pub unknown: u64,
    pub mean: Option<f64>,
    pub median: Option<i64>,
}

impl Histogram {
    /// `total` also counts the rows whose number is unknown.
    pub(super) fn new(numbers: &Counts, total: u64) -> Self {
        let known: u64 = numbers.values().sum();
        let at_rank = |rank: u64| {
            let mut seen = 0;
            numbers
                .iter()
                .find(|(_, count)| {
                    seen += **count;
                    seen > rank
                })
                .map(|(&number, _)| number)
        };
        // The bins leave out half a percent at each end.
        let tail = known / 200;
        let low = at_rank(tail).unwrap_or(0);
        let high = at_rank(known.saturating_sub(tail + 1)).unwrap_or(0);
        let mut widths = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i64.pow(power)));
        let width = widths.find(|width| (high - low) / width < MAX_BINS).unwrap_or(1);
        let start = low.div_euclid(width) * width;
        let mut counts =
            vec![0; if known == 0 { 0 } else { ((high - start) / width + 1) as usize }];
        let mut below = 0;
        let mut above = 0;
        for (&number, &count) in numbers {
            match counts.get_mut((number - start).div_euclid(width) as usize) {
                Some(bin) => *bin += count,
                None if number < start => below += count,
                None => above += count,
            }
        }
        let sum: f64 = numbers.iter().map(|(&number, &count)| number as f64 * count as f64).sum();
        let mean = (known > 0).then(|| sum / known as f64);
        Self {
            start,
            width,
            counts,
            below,
            above,
            unknown: total - known,
            mean,
            median: at_rank(known / 2),
        }
    }
}
