//! The value of `--komi`, as a filter.

use std::ops::RangeInclusive;

use kifuset_core::{Error, Result};
use serde::Serialize;

/// The manifest gets the range as the user wrote it.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub(super) struct KomiRange {
    text: String,
    #[serde(skip)]
    pub points: RangeInclusive<f64>,
}

impl KomiRange {
    /// Parses `A..B`, `A..`, `..B` or `A`.
    pub fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let end = |end: &str, open: f64| match end.trim() {
            "" if text.contains("..") => Some(open),
            end => end.parse().ok().filter(|points: &f64| points.is_finite()),
        };
        let (Some(low), Some(high)) = (end(first, f64::MIN), end(last, f64::MAX)) else {
            return Err(Error::usage(format!("--komi takes a range like 5.5..7.5, not {text:?}")));
        };
        if low > high {
            return Err(Error::usage(format!("--komi {text} ends before it starts")));
        }
        Ok(Self { text: text.into(), points: low..=high })
    }
}
