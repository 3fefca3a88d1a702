//! The last step of an append: its shards and its longer lists move into the dataset.
//!
//! The new manifest comes last, in one rename. Until then the old manifest is true: it lists none of
//! the new shards, and each list starts with its old lines. The moves are saved first, so that the
//! next job can finish them.

use std::fs;
use std::path::Path;

use kifuset_core::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use super::files::{MANIFEST, sync_folder};
use super::manifest::Manifest;
use super::shard_writer::{FinishedShard, ShardId};
use super::work_dir::WorkDir;

const FILE: &str = "growth.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Growth {
    /// The path of each shard among the job's own, and its path in the dataset.
    shards: Vec<(String, String)>,
    /// The files beside the shards, with the manifest as the last.
    files: Vec<String>,
    fsync: bool,
}

impl Growth {
    /// Lists `shards` in the manifest, under the numbers that follow those of their splits.
    pub fn plan(
        folder: &Path,
        manifest: &mut Manifest,
        shards: Vec<FinishedShard>,
        fsync: bool,
    ) -> Result<Self> {
        let earlier = manifest.shards.len();
        let mut moves = Vec::new();
        for FinishedShard { id, mut entry, .. } in shards {
            let in_split = manifest.shards[..earlier].iter().filter(|old| old.split == entry.split);
            let path = ShardId { number: in_split.count() as u64 + id.number, ..id }.path();
            require_free(&folder.join(&path))?;
            moves.push((std::mem::replace(&mut entry.path, path.clone()), path));
            manifest.shards.push(entry);
        }
        let mut files: Vec<String> = manifest.side_files().map(|(name, _)| name.clone()).collect();
        files.push(MANIFEST.into());
        Ok(Self { shards: moves, files, fsync })
    }

    /// From here on, the append is complete and needs only to be moved.
    pub fn save(&self, work: &WorkDir) -> Result<()> {
        work.save_bytes(FILE, &serde_json::to_vec(self).map_err(Error::data)?, self.fsync)?;
        if self.fsync { sync_folder(work.path()) } else { Ok(()) }
    }

    /// The last step of an append that was stopped in it.
    pub fn interrupted_in(folder: &Path) -> Result<Option<(Self, WorkDir)>> {
        let Some(work) = WorkDir::find_in(folder)? else { return Ok(None) };
        Ok(work.load(FILE)?.map(|growth| (growth, work)))
    }

    /// Makes the moves that have not been made yet.
    pub fn run(&self, folder: &Path, work: &WorkDir) -> Result<()> {
        let shards = self.shards.iter().map(|(own, path)| (work.new_shards().join(own), path));
        for (source, path) in shards.chain(self.files.iter().map(|name| (work.file(name), name))) {
            if !source.try_exists().cannot("read", &source)? {
                continue;
            }
            let target = folder.join(path);
            let parent = target.parent().unwrap_or(folder);
            fs::create_dir_all(parent).cannot("create", parent)?;
            fs::rename(&source, &target).cannot("move", &source)?;
            if self.fsync {
                sync_folder(parent)?;
            }
        }
        Ok(())
    }
}

pub(super) fn require_free(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Error::data(format!("{} is in the way, and kifuset did not write it", path.display())))
}
