//! A range of whole numbers, which users write as `A..B`.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// A range that includes both of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub low: u64,
    pub high: u64,
}

impl IntRange {
    const EVERYTHING: Self = Self { low: 0, high: u64::MAX };

    /// Parses `A..B`, `A..`, `..B` or `A`. An error names `flag`.
    pub fn parse(flag: &str, text: &str) -> Result<Self> {
        let number = |end: &str| end.parse().ok().map(|number| Self { low: number, high: number });
        Self::parse_with(flag, text, "20..200", number)
    }

    /// The same for ends that are ranges themselves, as a year is a range of days.
    pub fn parse_with(
        flag: &str,
        text: &str,
        example: &str,
        parse_end: impl Fn(&str) -> Option<Self>,
    ) -> Result<Self> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let end = |end: &str| match end.trim() {
            "" if text.contains("..") => Some(Self::EVERYTHING),
            end => parse_end(end),
        };
        let (Some(first), Some(last)) = (end(first), end(last)) else {
            return Err(Error::usage(format!("{flag} takes a range like {example}, not {text:?}")));
        };
        if first.low > last.high {
            return Err(Error::usage(format!("{flag} {text} ends before it starts")));
        }
        Ok(Self { low: first.low, high: last.high })
    }

    #[inline]
    pub fn contains(self, number: u64) -> bool {
        (self.low..=self.high).contains(&number)
    }
}

impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.high {
            u64::MAX => write!(f, "{}..", self.low),
            high => write!(f, "{}..{high}", self.low),
        }
    }
}

impl Serialize for IntRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
