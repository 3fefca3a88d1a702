//! [`TeacherFiles`]: where the output of a job with `--to` goes, and its last step.
//!
//! The job works in a hidden folder, as if that were a dataset. At the end, its files are renamed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result, TeacherFormat};
use twox_hash::XxHash3_64;

use super::files::{
    DUPLICATES, ENGINE_FAILURES, PARTIAL_PREFIX, REJECTED, SHOGI_RECORDS, SPLITS, sync_folder,
};
use super::own_files::require_replaceable;
use super::part_writer::PartLayout;
use super::split::SplitRatios;
use super::work_dir::WorkDir;
use crate::config::Config;

/// This file in the work folder says that the job was started with `--force`.
const FORCED: &str = "forced.json";
/// The names of the files to rename. Once it is saved, the job has nothing else to do.
const RENAMES: &str = "renames.json";

pub(crate) struct TeacherFiles {
    format: TeacherFormat,
    /// The value of `-o`.
    output: PathBuf,
    /// With `--split`, the output is a folder with a file for each split.
    is_folder: bool,
    pub splits: Vec<&'static str>,
    /// The other files that the job may write.
    side_files: Vec<&'static str>,
}

impl TeacherFiles {
    /// `None` for a job that writes a dataset.
    pub fn of(config: &Config) -> Option<Self> {
        // Wrong shares are reported with the job's other options.
        let ratios = config.split.as_deref().and_then(|text| SplitRatios::parse(text).ok());
        let side_files = [
            Some(REJECTED),
            config.engine.as_ref().map(|_| ENGINE_FAILURES),
            config.save_records.then_some(SHOGI_RECORDS),
            config.unique_games.then_some(DUPLICATES),
        ];
        Some(Self {
            splits: ratios.map_or(vec![SPLITS[0]], |ratios| ratios.splits().collect()),
            side_files: side_files.into_iter().flatten().collect(),
            format: config.to?,
            output: config.output.clone()?,
            is_folder: config.split.is_some(),
        })
    }

    /// The folder that holds the job's work. It is on the same file system as the output.
    pub fn hidden_folder(&self) -> PathBuf {
        if self.is_folder {
            return self.output.join(format!("{PARTIAL_PREFIX}job"));
        }
        // The output's own name may be too long to take a prefix.
        let name = self.output.file_name().unwrap_or_default().as_encoded_bytes();
        self.output.with_file_name(format!("{PARTIAL_PREFIX}{:016x}", XxHash3_64::oneshot(name)))
    }

    /// The name of a split's file in the work folder.
    fn name_of_split(&self, split: &str) -> String {
        PartLayout::file_name(self.format, split)
    }

    /// Where a file of the work folder goes.
    pub fn path_of(&self, name: &str) -> PathBuf {
        if self.is_folder {
            self.output.join(name)
        } else if name == self.name_of_split(SPLITS[0]) {
            self.output.clone()
        } else {
            self.output.with_added_extension(name)
        }
    }

    /// All files that the job may write.
    pub fn paths(&self) -> Vec<PathBuf> {
        let splits = self.splits.iter().map(|split| self.path_of(&self.name_of_split(split)));
        splits.chain(self.side_files.iter().map(|name| self.path_of(name))).collect()
    }

    /// Refuses to start if a file that the job may write is in the way.
    pub fn require_free(&self, force: bool, is_input: &dyn Fn(&Path) -> bool) -> Result<()> {
        let names_folder = self.output.to_string_lossy().ends_with(std::path::is_separator);
        let mistake = if self.output == Path::new("-") {
            Some("is not a file; --to cannot write to standard output")
        } else if self.is_folder && self.output.is_file() {
            Some("is a file; with --split, -o names the folder that --to writes")
        } else if !self.is_folder && (names_folder || self.output.is_dir()) {
            Some("is a folder; without --split, -o names the file that --to writes")
        } else {
            None
        };
        if let Some(mistake) = mistake {
            return Err(Error::usage(format!("{} {mistake}", self.output.display())));
        }
        for path in self.paths() {
            require_replaceable(&path, force, &|| is_input(&path))?;
        }
        for split in SPLITS.iter().filter(|split| !self.splits.contains(split)) {
            let path = self.path_of(&self.name_of_split(split));
            if self.is_folder && path.exists() {
                return Err(Error::data(format!(
                    "this job has no {split} split, and its rows could leak into {}; move that file away",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    /// Notes that the job may replace files, also after `--resume`.
    pub fn allow_replacing(work: &WorkDir) -> Result<()> {
        work.save(FORCED, &true)
    }

    /// Completes the file of a split, which may have no rows, and returns its name.
    pub fn close_split(
        &self,
        work: &WorkDir,
        split: &str,
        bytes: u64,
        job: &str,
        fsync: bool,
    ) -> Result<String> {
        let name = self.name_of_split(split);
        let path = work.file(&name);
        let close = || {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            file.set_len(bytes)?;
            stamp::set(&file, &format!("{job} {bytes}"));
            if fsync { file.sync_all() } else { Ok(()) }
        };
        close().cannot("write", &path)?;
        Ok(name)
    }

    /// Gives the files of `work` their names, in this order.
    pub fn commit(&self, work: &WorkDir, names: &[String], fsync: bool) -> Result<()> {
        work.save_bytes(RENAMES, &serde_json::to_vec(names).map_err(Error::data)?, fsync)?;
        self.finish_commit(work, fsync).map(drop)
    }

    /// If the job in `work` got as far as its last step, finishes that step and returns true.
    pub fn finish_commit(&self, work: &WorkDir, fsync: bool) -> Result<bool> {
        let Some(names) = work.load::<Vec<String>>(RENAMES)? else { return Ok(false) };
        let is_forced = work.load(FORCED)?.unwrap_or(false);
        for name in names {
            let source = work.file(&name);
            if source.try_exists().cannot("read", &source)? {
                let target = self.path_of(&name);
                // A file may have appeared there while the job ran.
                require_replaceable(&target, is_forced, &|| false)?;
                fs::rename(&source, &target).cannot("create", &target)?;
            }
        }
        if fsync {
            sync_folder(&self.hidden_folder().join(".."))?;
        }
        Ok(true)
    }

    /// The side files that exist, although this job has written only the files called `names`.
    pub fn leftovers(&self, names: &[String]) -> Vec<PathBuf> {
        let side_files = [REJECTED, DUPLICATES, ENGINE_FAILURES, SHOGI_RECORDS].map(String::from);
        let others = side_files.iter().filter(|name| !names.contains(name));
        others.map(|name| self.path_of(name)).filter(|path| path.exists()).collect()
    }

    /// The length of each split's file. `None` if one is missing, or if `job` is given and has not
    /// written it.
    pub fn lengths(&self, job: Option<&str>) -> Option<Vec<u64>> {
        let length = |split: &&str| {
            let path = self.path_of(&self.name_of_split(split));
            let bytes = fs::metadata(&path).ok()?.len();
            job.is_none_or(|job| stamp::is(&path, &format!("{job} {bytes}"))).then_some(bytes)
        };
        self.splits.iter().map(length).collect()
    }
}

/// A teacher file has no manifest. So an extended attribute says which job wrote it, on the systems
/// that have them. Elsewhere `--resume` refuses a file that is there.
#[cfg(target_os = "linux")]
mod stamp {
    use rustix::fs::{XattrFlags, fsetxattr, getxattr};

    const NAME: &str = "user.kifuset.job";

    pub fn set(file: &std::fs::File, value: &str) {
        _ = fsetxattr(file, NAME, value.as_bytes(), XattrFlags::empty());
    }

    pub fn is(path: &std::path::Path, value: &str) -> bool {
        let mut found = vec![0; value.len()];
        getxattr(path, NAME, &mut found[..]).is_ok() && found == value.as_bytes()
    }
}

#[cfg(not(target_os = "linux"))]
mod stamp {
    pub fn set(_: &std::fs::File, _: &str) {}

    pub fn is(_: &std::path::Path, _: &str) -> bool {
        false
    }
}
