//! The last step of a job: the old dataset moves into the work folder, and the new one moves out.
//!
//! No system renames many files at once. So the list of moves is saved first. If a move fails, the
//! others are taken back. If the process is killed among them, the next job finishes the list.

use std::fs;
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use super::files::{MANIFEST, remove_empty_splits, sync_folder};
use super::manifest::Manifest;
use super::own_files::OwnFiles;
use super::work_dir::WorkDir;

const FILE: &str = "switch.json";
/// The folder in the work folder that takes the old dataset.
const OLD: &str = "old";

/// All paths are relative to the dataset's folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Switch {
    /// The old manifest is the first, and the new one is the last. So no reader sees a manifest
    /// together with the other dataset's files.
    outgoing: Vec<PathBuf>,
    incoming: Vec<PathBuf>,
    fsync: bool,
}

impl Switch {
    /// `old` is `None` if the new shards are in their places already.
    pub fn plan(
        folder: &Path,
        old: Option<&OwnFiles>,
        new: &Manifest,
        fsync: bool,
    ) -> Result<Self> {
        let mut outgoing = Vec::new();
        let mut incoming = Vec::new();
        if let Some(old) = old {
            for entry in old.entries() {
                if exists(&folder.join(entry))? {
                    outgoing.push(entry.clone());
                }
            }
            incoming.extend(new.shards.iter().map(|shard| PathBuf::from(&shard.path)));
        }
        incoming.extend(new.side_files().map(|(name, _)| PathBuf::from(name)));
        incoming.push(MANIFEST.into());
        Ok(Self { outgoing, incoming, fsync })
    }

    /// From here on, the new dataset is complete and needs only to be moved.
    pub fn save(&self, work: &WorkDir) -> Result<()> {
        work.save_bytes(FILE, &serde_json::to_vec(self).map_err(Error::data)?, self.fsync)?;
        if self.fsync { sync_folder(work.path()) } else { Ok(()) }
    }

    pub fn load(work: &WorkDir) -> Result<Option<Self>> {
        work.load(FILE)
    }

    /// The switch during which a job was killed, if that left the folder without a manifest.
    pub fn interrupted_in(folder: &Path) -> Result<Option<(Self, WorkDir)>> {
        if exists(&folder.join(MANIFEST))? {
            return Ok(None);
        }
        let Some(work) = WorkDir::find_in(folder)? else { return Ok(None) };
        Ok(Self::load(&work)?.map(|switch| (switch, work)))
    }

    /// Makes the moves that have not been made yet.
    pub fn run(&self, folder: &Path, work: &WorkDir) -> Result<()> {
        let mut moves = Moves { done: Vec::new(), fsync: self.fsync };
        let result = self.make_moves(folder, work, &mut moves);
        if result.is_err() {
            moves.take_back();
        }
        remove_empty_splits(folder);
        result
    }

    fn make_moves(&self, folder: &Path, work: &WorkDir, moves: &mut Moves) -> Result<()> {
        for entry in &self.outgoing {
            let aside = work.file(OLD).join(entry);
            if !exists(&aside)? && exists(&folder.join(entry))? {
                moves.make(folder.join(entry), aside)?;
            }
        }
        for entry in &self.incoming {
            let is_shard = entry.components().count() > 1;
            let source =
                if is_shard { work.new_shards().join(entry) } else { work.path().join(entry) };
            let target = folder.join(entry);
            // A target that is there without its source has been moved already.
            if exists(&source)? || !exists(&target)? {
                moves.make(source, target)?;
            }
        }
        Ok(())
    }
}

/// The renames of one attempt, each with its source and its target.
struct Moves {
    done: Vec<(PathBuf, PathBuf)>,
    fsync: bool,
}

impl Moves {
    fn make(&mut self, source: PathBuf, target: PathBuf) -> Result<()> {
        if exists(&target)? {
            let target = target.display();
            return Err(Error::data(format!(
                "{target} is in the way, and kifuset did not write it"
            )));
        }
        let folder = target.parent().unwrap_or(&target).to_owned();
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        fs::rename(&source, &target).cannot("move", &source)?;
        self.done.push((source, target));
        if self.fsync { sync_folder(&folder) } else { Ok(()) }
    }

    /// This stops at a failure, so that the old manifest never returns without its files.
    fn take_back(self) {
        for (source, target) in self.done.into_iter().rev() {
            if fs::rename(target, source).is_err() {
                return;
            }
        }
    }
}

/// A link counts even if it leads nowhere.
fn exists(path: &Path) -> Result<bool> {
    Ok(path.is_symlink() || path.try_exists().cannot("read", path)?)
}
