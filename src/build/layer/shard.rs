//! Joining the pieces of a shard into the arrays of a layer.

use std::fs;

use kifuset_core::{ArrayName, Result};
use serde::{Deserialize, Serialize};

use super::piece::{Piece, PieceLabeller};
use crate::dataset::{Checksums, LayerWork, ShardEntry, damaged_work_file};
use crate::summary::Summary;

/// A shard whose arrays wait in the work folder. This is saved beside them, for `--resume`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LabelledShard {
    pub checksums: Checksums,
    pub bytes: u64,
    pub summary: Summary,
}

fn saved_name(shard: &ShardEntry) -> String {
    LayerWork::prefix_of(shard) + "json"
}

impl LabelledShard {
    /// `None` unless an earlier attempt has finished the shard, and its files are sound.
    pub fn load(work: &LayerWork, shard: &ShardEntry) -> Result<Option<Self>> {
        let saved = work.work.load::<Self>(&saved_name(shard))?;
        Ok(saved.filter(|saved| work.has_files(shard, &saved.checksums)))
    }

    /// All pieces of the shard must have been saved. They are removed afterwards.
    pub fn join(
        labeller: &PieceLabeller,
        work: &LayerWork,
        shard: &ShardEntry,
        fsync: bool,
    ) -> Result<Self> {
        let mut files = Vec::new();
        for array in labeller.arrays() {
            let length = array.name.length(shard.rows).unwrap_or(0);
            let mut file = work.create(shard, &array.name, &array.spec, length)?;
            if array.name == ArrayName::SOFT_OFFSETS {
                file.append_slice(&0_i64.to_ne_bytes())?;
            }
            files.push((array, file));
        }

        let pieces = Vec::from_iter(Piece::all_of(shard, labeller.piece_rows()?));
        let mut joined = Self::default();
        let mut soft_moves = 0;
        for piece in &pieces {
            let damaged = || damaged_work_file(&work.work.file(&piece.file_name()));
            let (header, mut data) = piece.load(&work.work)?.ok_or_else(damaged)?;
            let mut rest = &mut data[..];
            for ((array, file), &length) in files.iter_mut().zip(&header.lengths) {
                let bytes = rest.split_off_mut(..length).ok_or_else(damaged)?;
                if array.name == ArrayName::SOFT_OFFSETS {
                    soft_moves = shift_offsets(bytes, soft_moves);
                }
                file.append_slice(bytes)?;
            }
            joined.summary.add(&header.summary);
        }
        for (array, mut file) in files {
            if array.name.length(shard.rows).is_none() {
                file.set_length(&array.spec, soft_moves as u64)?;
            }
            let written = file.finish(fsync)?;
            joined.bytes += written.length;
            joined.checksums.insert(array.name.clone(), written.checksum);
        }
        work.work.save(&saved_name(shard), &joined)?;
        for piece in &pieces {
            // A file that stays is removed with the work folder.
            _ = fs::remove_file(work.work.file(&piece.file_name()));
        }
        Ok(joined)
    }
}

/// Makes the offsets of a piece count from the start of its shard, and returns the last of them.
fn shift_offsets(bytes: &mut [u8], soft_before: i64) -> i64 {
    let mut last = soft_before;
    for offset in bytes.as_chunks_mut().0 {
        last = soft_before + i64::from_ne_bytes(*offset);
        *offset = last.to_ne_bytes();
    }
    last
}
