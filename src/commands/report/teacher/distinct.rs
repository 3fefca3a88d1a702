//! [`DistinctCounter`]: how many different hashes there are among any number of them.

/// The most hashes that are kept. A count of up to half this number is exact. A higher count may be
/// an estimate, whose error is about 0.1%.
const MAX_HASHES: usize = 4 << 20;

/// It keeps only the hashes up to a limit, and halves the limit when they are too many.
#[derive(Default)]
pub(super) struct DistinctCounter {
    hashes: Vec<u64>,
    halvings: u32,
}

impl DistinctCounter {
    #[inline]
    pub fn add(&mut self, hash: u64) {
        if hash.leading_zeros() >= self.halvings {
            self.hashes.push(hash);
            if self.hashes.len() == MAX_HASHES {
                self.make_room();
            }
        }
    }

    fn remove_repeats(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
    }

    fn make_room(&mut self) {
        self.remove_repeats();
        while self.hashes.len() > MAX_HASHES / 2 {
            self.halvings += 1;
            self.hashes.retain(|hash| hash.leading_zeros() >= self.halvings);
        }
    }

    pub fn count(&mut self) -> u64 {
        self.remove_repeats();
        (self.hashes.len() as u64) << self.halvings
    }

    pub fn is_estimate(&self) -> bool {
        self.halvings > 0
    }
}

#[cfg(test)]
mod tests {
    use twox_hash::XxHash3_64;

    use super::*;

    #[test]
    fn a_large_count_is_close() {
        let mut counter = DistinctCounter::default();
        for number in 0..5_000_000_u32 {
            counter.add(XxHash3_64::oneshot(&(number % 3_000_000).to_le_bytes()));
        }
        assert!(counter.is_estimate());
        assert!(counter.count().abs_diff(3_000_000) < 9_000);
    }
}
