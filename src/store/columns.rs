//! The rows of one shard, read at random without holding a file open.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::Mmap;

use super::summed::verify_checksum;
use super::{Array, ArraySpec, Dataset, Manifest, ShardEntry, Storage};
use crate::encode::{Encoding, StoredPlanes};
use crate::error::{Error, IoContext, Result};
use crate::game::{Labels, SoftMove};

/// A smaller file is read into memory instead of mapped.
const MAPPED_BYTES: u64 = 64 << 10;
/// Linux allows a process 65,530 mappings. Past this many, files are read into memory too.
const MAX_MAPPINGS: usize = 40_000;
static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

/// An array's data, without its header.
enum Column {
    Mapped(Mmap, usize),
    Read(Vec<u8>),
}

impl Column {
    #[allow(unsafe_code)]
    fn new(mut file: File, data: Range<u64>, path: &Path) -> Result<Self> {
        if data.end > MAPPED_BYTES && MAPPINGS.load(Ordering::Relaxed) < MAX_MAPPINGS {
            // SAFETY: a finished shard is never written again. `--force` removes its files, which
            // leaves a mapping as it is.
            let map = unsafe { Mmap::map(&file) }.cannot("map", path)?;
            MAPPINGS.fetch_add(1, Ordering::Relaxed);
            return Ok(Self::Mapped(map, data.start as usize));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).cannot("read", path)?;
        Ok(Self::Read(bytes))
    }

    #[inline]
    fn get<const N: usize>(&self, index: usize) -> [u8; N] {
        self.as_chunks().0[index]
    }
}

impl Deref for Column {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map, start) => &map[*start..],
            Self::Read(bytes) => bytes,
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        if matches!(self, Self::Mapped(..)) {
            MAPPINGS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// The arrays from which all others can be made again.
pub(crate) struct Columns {
    pub folder: PathBuf,
    position_bytes: usize,
    position: Column,
    game: Column,
    value: Column,
    eval: Column,
    mv: Column,
    ply: Column,
    symmetry: Column,
    swappable: Column,
    /// Offsets, moves and weights.
    soft: Option<[Column; 3]>,
    mate: Option<Column>,
    count: Option<Column>,
    /// Only planes that show history, with their encoding, storage and row length.
    planes: Option<(Column, Encoding, Storage, usize)>,
}

impl Columns {
    /// With `verify`, every array of the shard is first held against its checksum.
    pub fn open(dataset: &Dataset, shard: &ShardEntry, verify: bool) -> Result<Self> {
        let folder = dataset.folder().join(&shard.path);
        for &array in dataset.manifest.arrays.keys().filter(|_| verify) {
            let file = dataset.open_array(shard, array)?.0;
            verify_checksum(file, &folder.join(array.file_name()), shard.checksums.get(&array))?;
        }
        let column = |array: Array, row_bytes: usize| {
            let (path, (file, data)) =
                (folder.join(array.file_name()), dataset.open_array(shard, array)?);
            match dataset.manifest.arrays[&array].row_bytes() == row_bytes {
                true => Column::new(file, data, &path),
                false => Err(Error::data(format!("{} has the wrong type", path.display()))),
            }
        };
        let soft = || {
            Ok([
                column(Array::SoftOffsets, 8)?,
                column(Array::SoftMoves, 2)?,
                column(Array::SoftWeights, 4)?,
            ])
        };
        let position_bytes =
            dataset.manifest.arrays.get(&Array::Position).map_or(1, |spec| spec.row_bytes().max(1));
        let Manifest { arrays, encoding, storage, .. } = &dataset.manifest;
        let optional =
            |array, bytes| arrays.contains_key(&array).then(|| column(array, bytes)).transpose();
        let planes = || {
            let bytes = arrays.get(&Array::Planes).map_or(0, ArraySpec::row_bytes);
            Ok((column(Array::Planes, bytes)?, *encoding, *storage, bytes))
        };
        Ok(Self {
            mate: optional(Array::Mate, 1)?,
            count: optional(Array::Count, 4)?,
            planes: encoding.shows_history().then(planes).transpose()?,
            position: column(Array::Position, position_bytes)?,
            game: column(Array::Game, 8)?,
            value: column(Array::Value, 4)?,
            eval: column(Array::Eval, 4)?,
            mv: column(Array::Move, 2)?,
            ply: column(Array::Ply, 2)?,
            symmetry: column(Array::Symmetry, 1)?,
            swappable: column(Array::Swappable, 1)?,
            soft: dataset.manifest.has_soft_policy().then(soft).transpose()?,
            position_bytes,
            folder,
        })
    }

    /// Starts the row's cache misses. Done for many rows at once, they overlap.
    #[inline]
    pub fn touch(&self, row: usize) -> u8 {
        let packed = row * self.position_bytes;
        (self.position[packed]
            ^ self.position[packed + self.position_bytes - 1]
            ^ self.game[8 * row]
            ^ self.value[4 * row])
            ^ (self.eval[4 * row]
                ^ self.mv[2 * row]
                ^ self.ply[2 * row]
                ^ self.symmetry[row]
                ^ self.swappable[row])
    }

    /// The packed position and the labels. The row's soft policy is appended to `soft`.
    #[inline]
    pub fn row(&self, row: usize, soft: &mut Vec<SoftMove>) -> Result<(&[u8], Labels)> {
        let before = soft.len();
        if let Some([offsets, moves, weights]) = &self.soft {
            let [start, end] =
                [row, row + 1].map(|at| i64::from_ne_bytes(offsets.get(at)) as usize);
            if start > end
                || end - start > u16::MAX.into()
                || end > (moves.len() / 2).min(weights.len() / 4)
            {
                return Err(self.damaged(row, "its soft policy lies outside the arrays"));
            }
            soft.extend((start..end).map(|at| SoftMove {
                code: u16::from_ne_bytes(moves.get(at)),
                weight: f32::from_ne_bytes(weights.get(at)),
            }));
        }
        let labels = Labels {
            game: i64::from_ne_bytes(self.game.get(row)),
            value: f32::from_ne_bytes(self.value.get(row)),
            eval: f32::from_ne_bytes(self.eval.get(row)),
            move_code: u16::from_ne_bytes(self.mv.get(row)),
            ply: u16::from_ne_bytes(self.ply.get(row)),
            soft_moves: (soft.len() - before) as u16,
            symmetry: self.symmetry[row],
            swappable: self.swappable[row] != 0,
            mate: self.mate.as_ref().map_or(0, |mate| mate[row] as i8),
            count: self.count.as_ref().map_or(1, |count| u32::from_ne_bytes(count.get(row))),
        };
        Ok((&self.position[row * self.position_bytes..][..self.position_bytes], labels))
    }

    /// Whether the row is a position as it came, and not a symmetric copy.
    #[inline]
    pub fn is_identity(&self, row: usize) -> bool {
        self.symmetry[row] == 0
    }

    /// `None` unless they show history.
    #[inline]
    pub fn planes(&self, row: usize) -> Option<StoredPlanes<'_>> {
        let &(ref column, encoding, storage, length) = self.planes.as_ref()?;
        let bytes = &column[row * length..][..length];
        Some(StoredPlanes { encoding, is_bits: storage == Storage::Bits, bytes })
    }

    pub fn damaged(&self, row: usize, why: &str) -> Error {
        Error::data(format!("row {row} of {} is damaged: {why}", self.folder.display()))
    }
}
