//! [`Mixture`]: which of several sources fills each place of a loader's order.
//! Saved loader states depend on this, so it must not change between versions.

/// Each source gets its share of every stretch of places, to within a row or two.
pub(super) struct Mixture {
    /// For each source but the last: its share of the places that the earlier sources leave, in
    /// units of 2 to the power of -64.
    shares_of_rest: Vec<u64>,
}

impl Mixture {
    /// The weights must be positive.
    pub fn new(weights: &[f64]) -> Self {
        let share_of_rest = |source: usize| {
            let rest: f64 = weights[source..].iter().sum();
            (weights[source] / rest * (1_u128 << 64) as f64) as u64
        };
        Self { shares_of_rest: (0..weights.len() - 1).map(share_of_rest).collect() }
    }

    /// How many of the places before `place` each source fills.
    pub fn counts_before(&self, place: u128) -> Vec<u128> {
        let mut counts = Vec::with_capacity(self.shares_of_rest.len() + 1);
        let mut rest = place;
        for &share in &self.shares_of_rest {
            let share = u128::from(share);
            let of_low_half = (u128::from(rest as u64) * share + (1 << 63)) >> 64;
            let count = (rest >> 64) * share + of_low_half;
            counts.push(count);
            rest -= count;
        }
        counts.push(rest);
        counts
    }
}
