//! The journal: a list of checkpoints, from the last of which a stopped job can continue.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use kifuset_core::{IoContext, Result, push_json_line};
use serde::{Deserialize, Serialize};

use super::side_files::SideFiles;
use crate::dataset::{FileCheckpoint, WorkDir};
use crate::exec::sort::Run;
use crate::summary::Summary;

const JOURNAL: &str = "checkpoints.jsonl";

/// How far the source has been read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// The number of the next batch or draw.
    pub next_in_source: u64,
    /// The positions so far, counted before the filters.
    pub positions: u64,
    /// The positions that a sorted job has spilled.
    pub spilled: u64,
    pub has_loose_positions: bool,
    pub has_positions_without_game: bool,
    /// Whether a sorted job has spilled all its positions.
    pub has_ended: bool,
}

/// The state of a job between two chunks.
#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub cursor: Cursor,
    pub summary: Summary,
    pub files: SideFiles<FileCheckpoint>,
    /// For a sorted job: the rows since the checkpoint before.
    pub run: Option<Run>,
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// The checkpoints up to the first that was not written whole.
    pub fn read(work: &WorkDir) -> Result<Vec<Checkpoint>> {
        let bytes = work.load_bytes(JOURNAL)?;
        let lines = bytes.split(|&byte| byte == b'\n');
        Ok(lines.map_while(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// Replaces the journal with one that has these checkpoints.
    pub fn start_with(work: &WorkDir, checkpoints: &[Checkpoint]) -> Result<Self> {
        let mut lines = Vec::new();
        for checkpoint in checkpoints {
            push_json_line(checkpoint, &mut lines);
        }
        work.save_bytes(JOURNAL, &lines, false)?;
        let path = work.file(JOURNAL);
        Ok(Self { file: File::options().append(true).open(&path).cannot("write", &path)?, path })
    }

    pub fn add(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let mut line = Vec::new();
        push_json_line(checkpoint, &mut line);
        self.file.write_all(&line).cannot("write", &self.path)
    }
}
