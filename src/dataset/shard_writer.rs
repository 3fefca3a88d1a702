//! Writing one shard. It is written in the work folder, and gets its name only when it is whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kifuset_core::{ArrayName, IoContext, Result, RowsView};
use serde::{Deserialize, Serialize};

use super::checksum::{ChecksummedWriter, verify_checksum};
use super::files::{SPLITS, list_folder, remove_folder, sync_folder};
use super::manifest::ShardEntry;
use super::npy;
use super::part_writer::PartLayout;
use super::row_encoder::RowEncoder;
use super::schema::SchemaArray;
use super::work_dir::{WorkDir, unique_name};

/// This many rows stay in the cache while each array is made from them.
const BLOCK_ROWS: usize = 512;
/// An array is encoded in pieces of about this size, so that planes are zeroed and filled within the
/// processor's first cache.
const PIECE_BYTES: usize = 16 << 10;
/// The name of each saved [`FinishedShard`] starts with this.
const SAVED_PREFIX: &str = "shard-";

/// Where the shards of a job go.
#[derive(Clone)]
pub(crate) struct ShardTarget {
    /// The folder that holds the splits.
    pub dataset: PathBuf,
    pub work: WorkDir,
    pub fsync: bool,
    /// For a job that writes parts of teacher files in place of shards.
    pub parts: Option<PartLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ShardId {
    /// An index into [`SPLITS`].
    pub split: usize,
    /// The shard's number within its split.
    pub number: u64,
}

impl ShardId {
    /// The shard's folder within its dataset.
    pub(super) fn path(self) -> String {
        format!("{}/{:05}", SPLITS[self.split], self.number)
    }

    /// The name of the shard's saved [`FinishedShard`].
    fn saved_name(self) -> String {
        format!("{SAVED_PREFIX}{}-{}.json", SPLITS[self.split], self.number)
    }

    fn of_saved_name(name: &str) -> Option<Self> {
        let (split, number) =
            name.strip_prefix(SAVED_PREFIX)?.strip_suffix(".json")?.split_once('-')?;
        let split = SPLITS.iter().position(|&known| known == split)?;
        Some(Self { split, number: number.parse().ok()? })
    }
}

/// The shards that the job in `work` has written, whether or not they are still sound.
pub(super) fn listed_shards(work: &WorkDir) -> Result<Vec<ShardId>> {
    let files = list_folder(work.path())?;
    Ok(files
        .iter()
        .filter_map(|file| ShardId::of_saved_name(file.file_name()?.to_str()?))
        .collect())
}

/// A whole shard. This is saved before the shard gets its name, so that `--resume` can recognise it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FinishedShard {
    pub id: ShardId,
    pub entry: ShardEntry,
    pub bytes: u64,
    /// Only for a part of a teacher file, which has no arrays.
    pub(super) checksum_of_part: Option<String>,
}

impl FinishedShard {
    pub(super) fn save(&self, work: &WorkDir) -> Result<()> {
        work.save(&self.id.saved_name(), self)
    }

    /// Whether the files match their checksums.
    pub fn is_intact(&self, target: &ShardTarget) -> bool {
        if let Some(layout) = target.parts {
            return layout.is_intact(&target.work, self);
        }
        let folder = target.dataset.join(&self.entry.path);
        let mut checksums = self.entry.checksums.iter();
        checksums
            .all(|(array, sum)| verify_checksum(&folder.join(array.file_name()), Some(sum)).is_ok())
    }
}

impl ShardTarget {
    /// The shards that earlier attempts finished. One that no longer matches its checksums is removed.
    pub fn recover_shards(&self) -> Result<BTreeMap<ShardId, FinishedShard>> {
        let mut shards = BTreeMap::new();
        for id in listed_shards(&self.work)? {
            match self.work.load::<FinishedShard>(&id.saved_name())? {
                Some(shard) if shard.is_intact(self) => _ = shards.insert(id, shard),
                _ => remove_folder(&self.dataset.join(id.path()))?,
            }
        }
        Ok(shards)
    }
}

/// The arrays of some rows, for a thread that does not have the shard's writer yet.
pub(crate) struct EncodedRows {
    arrays: Vec<Vec<u8>>,
    rows: u64,
    soft_moves: u64,
}

impl EncodedRows {
    /// `soft_before` is how many soft moves the earlier rows of the shard have.
    pub fn new(encoder: &RowEncoder, rows: RowsView, soft_before: u64) -> Self {
        let encode = |array: &SchemaArray| {
            let mut bytes = Vec::with_capacity(rows.len() * array.spec.row_bytes());
            for (piece, soft_before) in pieces_of(array, rows, soft_before) {
                encoder.encode(array, piece, soft_before, &mut bytes);
            }
            bytes
        };
        let arrays = encoder.schema.arrays.iter().map(encode).collect();
        Self { arrays, rows: rows.len() as u64, soft_moves: rows.soft().len() as u64 }
    }
}

/// Cuts rows into pieces of [`PIECE_BYTES`]. Each comes with the number of soft moves before it.
fn pieces_of<'a>(
    array: &SchemaArray,
    rows: RowsView<'a>,
    mut soft_before: u64,
) -> impl Iterator<Item = (RowsView<'a>, u64)> + use<'a> {
    rows.blocks(PIECE_BYTES.div_ceil(array.spec.row_bytes())).map(move |piece| {
        let soft_after = soft_before + piece.soft().len() as u64;
        (piece, std::mem::replace(&mut soft_before, soft_after))
    })
}

pub(crate) struct ShardWriter {
    id: ShardId,
    /// The shard's folder within the work folder.
    partial: PathBuf,
    files: Vec<(SchemaArray, ChecksummedWriter)>,
    /// The number of rows that the headers state.
    expected_rows: u64,
    rows: u64,
    soft_moves: u64,
}

impl ShardWriter {
    /// If the shard ends up with fewer than `expected_rows`, its headers are written again.
    pub fn create(
        target: &ShardTarget,
        id: ShardId,
        encoder: &RowEncoder,
        expected_rows: u64,
    ) -> Result<Self> {
        let partial = target.work.file(&unique_name("shard"));
        fs::create_dir(&partial).cannot("create", &partial)?;
        let mut files = Vec::new();
        for array in &encoder.schema.arrays {
            let path = partial.join(array.name.file_name());
            let length = array.name.length(expected_rows).unwrap_or(0);
            let header = npy::header_bytes(&array.spec, length).cannot("write", &path)?;
            let mut file = ChecksummedWriter::create(path)?;
            file.append(|buffer| buffer.extend_from_slice(&header))?;
            if array.name == ArrayName::SOFT_OFFSETS {
                file.append(|buffer| buffer.extend(0_i64.to_ne_bytes()))?;
            }
            files.push((array.clone(), file));
        }
        Ok(Self { id, partial, files, expected_rows, rows: 0, soft_moves: 0 })
    }

    /// How many moves the soft policies of the rows so far have.
    pub fn soft_moves(&self) -> u64 {
        self.soft_moves
    }

    /// Allocates disk space for `rows` rows, which the shard is sure to reach.
    pub fn reserve(&mut self, rows: u64) {
        for (array, file) in &mut self.files {
            let row_bytes = array.spec.row_bytes() as u64;
            let bytes = |rows| array.name.length(rows).unwrap_or(0).saturating_mul(row_bytes);
            file.reserve(bytes(rows), bytes(self.expected_rows));
        }
    }

    /// Encodes rows straight into the write buffers.
    pub fn append(&mut self, encoder: &RowEncoder, rows: RowsView) -> Result<()> {
        for block in rows.blocks(BLOCK_ROWS) {
            for (array, file) in &mut self.files {
                for (piece, soft_before) in pieces_of(array, block, self.soft_moves) {
                    file.append(|buffer| encoder.encode(array, piece, soft_before, buffer))?;
                }
            }
            self.rows += block.len() as u64;
            self.soft_moves += block.soft().len() as u64;
        }
        Ok(())
    }

    pub fn append_encoded(&mut self, encoded: &EncodedRows) -> Result<()> {
        for ((_, file), bytes) in self.files.iter_mut().zip(&encoded.arrays) {
            file.append_slice(bytes)?;
        }
        self.rows += encoded.rows;
        self.soft_moves += encoded.soft_moves;
        Ok(())
    }

    /// Closes the files, and moves the shard to its place in the dataset.
    pub fn finish(self, target: &ShardTarget) -> Result<FinishedShard> {
        let mut checksums = BTreeMap::new();
        let mut bytes = 0;
        for (array, mut file) in self.files {
            let length = array.name.length(self.rows).unwrap_or(self.soft_moves);
            if length != array.name.length(self.expected_rows).unwrap_or(0) {
                file.set_length(&array.spec, length)?;
            }
            let written = file.finish(target.fsync)?;
            checksums.insert(array.name, written.checksum);
            bytes += written.length;
        }
        let split = SPLITS[self.id.split];
        let path = self.id.path();
        let entry = ShardEntry { path, split: split.into(), rows: self.rows, checksums };
        let shard = FinishedShard { id: self.id, entry, bytes, checksum_of_part: None };
        shard.save(&target.work)?;
        move_into_dataset(&self.partial, &shard, target)?;
        Ok(shard)
    }
}

fn move_into_dataset(partial: &Path, shard: &FinishedShard, target: &ShardTarget) -> Result<()> {
    let split_folder = target.dataset.join(&shard.entry.split);
    let destination = target.dataset.join(&shard.entry.path);
    if target.fsync {
        sync_folder(partial)?;
    }
    fs::create_dir_all(&split_folder).cannot("create", &split_folder)?;
    match fs::rename(partial, &destination) {
        // A cluster that has lost touch with a worker runs its task again, so the shard may be there.
        Err(_) if shard.is_intact(target) => _ = fs::remove_dir_all(partial),
        renamed => renamed.cannot("create", &destination)?,
    }
    if target.fsync {
        sync_folder(&split_folder)?;
    }
    Ok(())
}
