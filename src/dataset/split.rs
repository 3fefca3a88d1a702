//! The value of `--split`, which divides hashes among `train`, `val` and `test`.

use kifuset_core::{Error, Result};
use serde::Serialize;

use super::files::SPLITS;

/// One more than the largest hash.
const ALL_HASHES: u128 = 1 << 64;

/// The manifest gets the ratios as the user wrote them.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct SplitRatios {
    text: String,
    /// Where the hashes of `train` end, and where those of `val` end.
    #[serde(skip)]
    ends: [u128; 2],
}

impl SplitRatios {
    /// The warning of a command that has split such positions.
    pub const LOOSE_POSITIONS: &str = "positions that name no game, as in HCPE and PSV, were split \
        one by one, so their neighbours can leak between the splits";

    /// Parses two or three numbers. Only their ratios count.
    pub fn parse(text: &str) -> Result<Self> {
        let number =
            |part: &str| part.trim().parse().ok().filter(|share: &f64| (0.0..1e15).contains(share));
        let numbers: Option<Vec<f64>> = text.split('/').map(number).collect();
        let [train, val, test] = match numbers.as_deref() {
            Some(&[train, val]) => [train, val, 0.0],
            Some(&[train, val, test]) => [train, val, test],
            _ => [0.0; 3],
        };
        let total = train + val + test;
        if total == 0.0 {
            let why = format!("--split takes shares like 90/10 or 90/5/5, not {text:?}");
            return Err(Error::usage(why));
        }
        let end = |share: f64| (share / total * ALL_HASHES as f64) as u128;
        Ok(Self { text: text.into(), ends: [end(train), end(train + val)] })
    }

    /// The names of the splits whose share is not zero.
    pub fn splits(&self) -> impl Iterator<Item = &'static str> {
        let [train_end, val_end] = self.ends;
        let has_share = [train_end > 0, val_end > train_end, val_end < ALL_HASHES];
        SPLITS
            .into_iter()
            .zip(has_share)
            .filter(|(_, has_share)| *has_share)
            .map(|(split, _)| split)
    }

    /// The split of a game or a position with this hash, as an index into [`SPLITS`].
    #[inline]
    pub fn split_of(&self, hash: u64) -> u8 {
        self.ends.iter().map(|&end| u8::from(u128::from(hash) >= end)).sum()
    }
}
