//! The arrays of a shard, and their `.npy` headers.

use ndarray_npy::npy::header::{Header, Layout};
use ndarray_npy::{WritableElement, WriteNpyError};
use serde::{Deserialize, Serialize};

/// Every array that a shard can have.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum Array {
    Planes,
    Policy,
    Value,
    Eval,
    Ply,
    Game,
    Symmetry,
    Position,
    Move,
    Swappable,
    Turn,
    Flags,
    Legal,
    SoftOffsets,
    SoftMoves,
    SoftWeights,
    Mate,
    Count,
}

impl Array {
    /// The length of the first axis in a shard of `rows`. `None` where the rows do not tell.
    pub fn length(self, rows: u64) -> Option<u64> {
        match self {
            Self::SoftMoves | Self::SoftWeights => None,
            Self::SoftOffsets => Some(rows.saturating_add(1)),
            _ => Some(rows),
        }
    }

    pub fn file_name(self) -> String {
        crate::game::name_of(&self) + ".npy"
    }
}

/// Named as in NumPy. Numbers are stored in the byte order of the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dtype {
    Bool,
    Uint8,
    Int8,
    Int16,
    Uint16,
    Uint32,
    Float32,
    Int64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ArraySpec {
    pub dtype: Dtype,
    /// The shape of one row.
    pub shape: Vec<usize>,
}

impl ArraySpec {
    pub fn row_bytes(&self) -> usize {
        let width = match self.dtype {
            Dtype::Bool | Dtype::Uint8 | Dtype::Int8 => 1,
            Dtype::Int16 | Dtype::Uint16 => 2,
            Dtype::Uint32 | Dtype::Float32 => 4,
            Dtype::Int64 => 8,
        };
        self.shape.iter().fold(width, |bytes, &length| length.saturating_mul(bytes))
    }

    pub(super) fn header(&self, rows: u64) -> Header {
        let type_descriptor = match self.dtype {
            Dtype::Bool => bool::type_descriptor(),
            Dtype::Uint8 => u8::type_descriptor(),
            Dtype::Int8 => i8::type_descriptor(),
            Dtype::Uint32 => u32::type_descriptor(),
            Dtype::Int16 => i16::type_descriptor(),
            Dtype::Uint16 => u16::type_descriptor(),
            Dtype::Float32 => f32::type_descriptor(),
            Dtype::Int64 => i64::type_descriptor(),
        };
        let shape = [&[rows as usize], &self.shape[..]].concat();
        Header { type_descriptor, layout: Layout::Standard, shape }
    }

    pub(super) fn header_bytes(&self, rows: u64) -> std::io::Result<Vec<u8>> {
        self.header(rows)
            .to_bytes()
            .map_err(|error| std::io::Error::other(WriteNpyError::from(error)))
    }
}
