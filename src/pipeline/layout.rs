//! Which arrays a dataset has, and how much room its rows take.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use clap::ValueEnum;

use super::Recipe;
use crate::config::{Dedup, Extra};
use crate::encode::{Encoding, View};
use crate::error::{Error, ErrorKind, Result};
use crate::game::{Game, Label, name_of};
use crate::store::{Array, ArraySpec, Dtype, Storage};

const SHARD_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub arrays: BTreeMap<Array, ArraySpec>,
    /// Planes, ranks and files.
    pub planes: [usize; 3],
}

impl Layout {
    pub fn new<G: Game>(recipe: &Recipe, planes: usize, policy_size: usize) -> Self {
        let scalar = |dtype| ArraySpec { dtype, shape: Vec::new() };
        let mut arrays = BTreeMap::from([
            (Array::Policy, scalar(Dtype::Int16)),
            (Array::Value, scalar(Dtype::Float32)),
            (Array::Eval, scalar(Dtype::Float32)),
            (Array::Ply, scalar(Dtype::Uint16)),
            (Array::Game, scalar(Dtype::Int64)),
            (Array::Symmetry, scalar(Dtype::Uint8)),
            (Array::Position, ArraySpec { dtype: Dtype::Uint8, shape: vec![G::PACKED_BYTES] }),
            (Array::Move, scalar(Dtype::Uint16)),
            (Array::Swappable, scalar(Dtype::Bool)),
        ]);
        if (recipe.encoding, recipe.view) == (Encoding::Minimal, View::Absolute) {
            arrays.insert(Array::Turn, scalar(Dtype::Uint8));
        }
        arrays.extend(recipe.extra.iter().flat_map(|extra| match extra {
            Extra::Flags => vec![(Array::Flags, scalar(Dtype::Uint8))],
            Extra::Legal => vec![(
                Array::Legal,
                ArraySpec { dtype: Dtype::Uint8, shape: vec![policy_size.div_ceil(8)] },
            )],
            Extra::Soft => vec![
                (Array::SoftOffsets, scalar(Dtype::Int64)),
                (Array::SoftMoves, scalar(Dtype::Uint16)),
                (Array::SoftWeights, scalar(Dtype::Float32)),
            ],
        }));
        let has =
            |array, is_made: bool| (is_made || recipe.carried.contains(&array)).then_some(array);
        arrays.extend(
            has(Array::Mate, recipe.generation.label == Some(Label::Mate))
                .map(|array| (array, scalar(Dtype::Int8))),
        );
        arrays.extend(
            has(Array::Count, recipe.dedup == Some(Dedup::Merge))
                .map(|array| (array, scalar(Dtype::Uint32))),
        );
        Self { arrays, planes: [planes, G::BOARD[0], G::BOARD[1]] }.stored_as(recipe.storage)
    }

    fn stored_as(mut self, storage: Storage) -> Self {
        let shape = match storage {
            Storage::Dense => self.planes.to_vec(),
            Storage::Bits => vec![self.planes.iter().product::<usize>().div_ceil(8)],
            Storage::Compact => {
                self.arrays.remove(&Array::Planes);
                return self;
            }
        };
        self.arrays.insert(Array::Planes, ArraySpec { dtype: Dtype::Uint8, shape });
        self
    }

    pub fn row_bytes(&self) -> usize {
        self.arrays.values().map(ArraySpec::row_bytes).sum()
    }

    pub fn default_shard_rows(&self) -> u64 {
        // Each array has a header of 128 bytes.
        1 << ((SHARD_BYTES - 128 * self.arrays.len()) / self.row_bytes()).ilog2()
    }

    pub fn bytes(&self, rows: u64) -> u64 {
        rows.saturating_mul(self.row_bytes() as u64)
    }

    /// Refuses rows that will not fit in `free` bytes. `which` qualifies them, as in "the next".
    pub fn require_room(&self, which: &str, rows: u64, free: Option<u64>) -> Result<()> {
        let Some(free) = free.filter(|&free| self.bytes(rows) > free) else { return Ok(()) };
        let mut message = format!(
            "not enough disk space: {which} {rows} rows need {}, and {} is free",
            ByteSize(self.bytes(rows)),
            ByteSize(free)
        );
        for &storage in Storage::value_variants() {
            let other = self.clone().stored_as(storage);
            if other.row_bytes() < self.row_bytes() {
                message += &format!(
                    "; --storage {} needs {}",
                    name_of(&storage),
                    ByteSize(other.bytes(rows))
                );
            }
        }
        Err(Error::new(ErrorKind::Io(std::io::ErrorKind::StorageFull), message))
    }
}
