//! Writing one part of a PSV or HCPE file. Parts take the place of shards: tasks write them side by
//! side, each at its own offset in the file of its split, and `--resume` keeps those that are whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kifuset_core::{Result, TeacherFormat, name_of};

use super::checksum::{ChecksummedWriter, checksum_of_part};
use super::files::SPLITS;
use super::manifest::ShardEntry;
use super::shard_writer::{FinishedShard, ShardId};
use super::work_dir::WorkDir;

/// How a job's teacher files are cut into parts.
#[derive(Clone, Copy)]
pub(crate) struct PartLayout {
    pub format: TeacherFormat,
    /// The rows of each part, except for the last one of a split.
    pub rows: u64,
}

impl PartLayout {
    /// With this many rows, each part starts at a multiple of the writer's block size.
    pub const DEFAULT_ROWS: u64 = 1 << 17;

    /// The name of a split's file.
    pub fn file_name(format: TeacherFormat, split: &str) -> String {
        format!("{split}.{}", name_of(&format))
    }

    fn place(self, work: &WorkDir, id: ShardId) -> (PathBuf, u64) {
        let offset = id.number * self.rows * self.format.row_bytes() as u64;
        (work.file(&Self::file_name(self.format, SPLITS[id.split])), offset)
    }

    pub(super) fn is_intact(self, work: &WorkDir, part: &FinishedShard) -> bool {
        let (path, offset) = self.place(work, part.id);
        checksum_of_part(&path, offset, part.bytes)
            .is_ok_and(|sum| part.checksum_of_part == Some(sum))
    }
}

pub(crate) struct PartWriter {
    id: ShardId,
    layout: PartLayout,
    file: ChecksummedWriter,
}

impl PartWriter {
    pub fn create(work: &WorkDir, layout: PartLayout, id: ShardId) -> Result<Self> {
        let (path, offset) = layout.place(work, id);
        Ok(Self { id, layout, file: ChecksummedWriter::at(path, offset)? })
    }

    /// `row` may have further bytes after those of the format.
    #[inline(always)]
    pub fn append(&mut self, row: &[u8]) -> Result<()> {
        // A copy of constant length needs no call.
        self.file.append(|out| match self.layout.format {
            TeacherFormat::Psv => out.extend_from_slice(&row[..TeacherFormat::Psv.row_bytes()]),
            format => out.extend_from_slice(&row[..format.row_bytes()]),
        })
    }

    pub fn finish(self, work: &WorkDir, fsync: bool) -> Result<FinishedShard> {
        let written = self.file.finish(fsync)?;
        let split = SPLITS[self.id.split];
        let entry = ShardEntry {
            path: PartLayout::file_name(self.layout.format, split),
            split: split.into(),
            rows: written.length / self.layout.format.row_bytes() as u64,
            checksums: BTreeMap::new(),
        };
        let part = FinishedShard {
            id: self.id,
            entry,
            bytes: written.length,
            checksum_of_part: Some(written.checksum),
        };
        part.save(work)?;
        Ok(part)
    }
}
