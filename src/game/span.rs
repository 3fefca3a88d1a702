//! `A..B`, as users write a range of numbers.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::error::{Error, Result};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub low: u64,
    pub high: u64,
}

impl Span {
    /// `A..B`, `A..`, `..B` or `A`, given to `flag`.
    pub fn parse(flag: &str, text: &str) -> Result<Self> {
        Self::parse_with(flag, text, "20..200", |end| end.parse().ok().map(|end| (end, end)))
    }

    /// `bounds` gives the least and the most that one end stands for.
    pub fn parse_with(
        flag: &str,
        text: &str,
        example: &str,
        bounds: impl Fn(&str) -> Option<(u64, u64)>,
    ) -> Result<Self> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let end = |end: &str| match end.trim() {
            "" if text.contains("..") => Some((0, u64::MAX)),
            end => bounds(end),
        };
        match (end(first), end(last)) {
            (Some((low, _)), Some((_, high))) if low <= high => Ok(Self { low, high }),
            (Some(_), Some(_)) => Err(Error::usage(format!("{flag} {text} ends before it starts"))),
            _ => Err(Error::usage(format!("{flag} takes a range like {example}, not {text:?}"))),
        }
    }

    pub fn contains(self, number: u64) -> bool {
        (self.low..=self.high).contains(&number)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.high {
            u64::MAX => write!(f, "{}..", self.low),
            high => write!(f, "{}..{high}", self.low),
        }
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
