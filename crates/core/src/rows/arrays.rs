//! The names, types and shapes of the arrays in a shard.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The name of an array, which is its file's name without `.npy`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ArrayName(Cow<'static, str>);

/// The arrays of format version 1, in the order in which a manifest lists them.
/// Any other array is listed after these, by its name.
const FORMAT_1: [&str; 18] = [
    "planes",
    "policy",
    "value",
    "eval",
    "ply",
    "game",
    "symmetry",
    "position",
    "move",
    "swappable",
    "turn",
    "flags",
    "legal",
    "soft_offsets",
    "soft_moves",
    "soft_weights",
    "mate",
    "count",
];

impl ArrayName {
    pub const PLANES: Self = Self::new("planes");
    pub const FEATURES: Self = Self::new("features");
    pub const POLICY: Self = Self::new("policy");
    pub const POSITION: Self = Self::new("position");
    pub const TURN: Self = Self::new("turn");
    pub const FLAGS: Self = Self::new("flags");
    pub const LEGAL: Self = Self::new("legal");
    pub const OWNERSHIP: Self = Self::new("ownership");
    pub const HAS_OWNERSHIP: Self = Self::new("has_ownership");
    pub const SOFT_OFFSETS: Self = Self::new("soft_offsets");
    pub const SOFT_MOVES: Self = Self::new("soft_moves");
    pub const SOFT_WEIGHTS: Self = Self::new("soft_weights");

    /// `name` has only lower-case letters, digits and `_`.
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn file_name(&self) -> String {
        format!("{self}.npy")
    }

    /// The length of the array's first axis in a shard of `rows` rows.
    /// `None` for the entries of the soft policy, of which a row can have any number.
    pub fn length(&self, rows: u64) -> Option<u64> {
        if *self == Self::SOFT_MOVES || *self == Self::SOFT_WEIGHTS {
            None
        } else if *self == Self::SOFT_OFFSETS {
            Some(rows.saturating_add(1))
        } else {
            Some(rows)
        }
    }

    fn sort_key(&self) -> (usize, &str) {
        let place = FORMAT_1.iter().position(|name| *name == self.0);
        (place.unwrap_or(FORMAT_1.len()), &self.0)
    }
}

impl Ord for ArrayName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for ArrayName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TryFrom<String> for ArrayName {
    type Error = String;

    /// A name from a manifest becomes a file name, so it must not be able to leave its folder.
    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if name.is_empty() || !name.bytes().all(is_plain) {
            return Err(format!("{name:?} is not the name of an array"));
        }
        Ok(Self(name.into()))
    }
}

impl fmt::Display for ArrayName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The type of an array's items, named as in NumPy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    Bool,
    Uint8,
    Int8,
    Int16,
    Uint16,
    Uint32,
    Float32,
    Int64,
    Int32,
    // Only the columns of users have the types below.
    Uint64,
    Float16,
    Float64,
    Complex64,
    Complex128,
}

impl Dtype {
    #[inline]
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::Uint8 | Self::Int8 => 1,
            Self::Int16 | Self::Uint16 | Self::Float16 => 2,
            Self::Uint32 | Self::Int32 | Self::Float32 => 4,
            Self::Int64 | Self::Uint64 | Self::Float64 | Self::Complex64 => 8,
            Self::Complex128 => 16,
        }
    }
}

/// The type of an array, and the shape of one of its rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArraySpec {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl ArraySpec {
    /// One number for each row.
    pub fn scalar(dtype: Dtype) -> Self {
        Self { dtype, shape: Vec::new() }
    }

    /// `length` bytes for each row.
    pub fn bytes(length: usize) -> Self {
        Self { dtype: Dtype::Uint8, shape: vec![length] }
    }

    pub fn row_bytes(&self) -> usize {
        self.shape.iter().fold(self.dtype.bytes(), |bytes, &length| length.saturating_mul(bytes))
    }
}
