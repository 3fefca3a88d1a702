//! [`Inputs`]: the paths that a command was asked to read, and the walk through them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use kifuset_core::{Error, Format, IoContext, RejectKind, Result};
use walkdir::{DirEntry, WalkDir};

use super::batch::Batch;
use super::batcher::Batcher;
use super::file::FileName;
use super::reject::Reject;
use super::stats::InputStats;
use crate::dataset::{Manifest, REPORT, is_dataset};

const STDIN_NAME: &str = "<stdin>";
/// The name of an output file starts with this while it is written. Such a file is never read.
pub(crate) const PARTIAL_PREFIX: &str = ".kifuset-";

pub(crate) struct Inputs {
    paths: Vec<PathBuf>,
    /// The value of `--from`.
    format: Option<Format>,
    /// The command's own output. It may lie inside an input folder, and is not read.
    output: Option<PathBuf>,
    /// The split to take from an input that is a dataset. `None` takes all splits.
    pub split: Option<String>,
}

impl Inputs {
    /// A missing input is an error at once, and not after the others have been read.
    pub fn new(paths: &[PathBuf], format: Option<Format>, output: Option<&Path>) -> Result<Self> {
        for path in paths.iter().filter(|path| !is_stdin(path)) {
            fs::metadata(path).cannot("read", path)?;
        }
        if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
            return Err(Error::usage("standard input, -, can be read only once"));
        }
        Ok(Self { paths: paths.to_vec(), format, output: output.map(resolve), split: None })
    }

    /// Whether `path` is an input, or lies in an input folder.
    pub fn contains(&self, path: &Path) -> bool {
        let path = resolve(path);
        self.paths.iter().any(|input| !is_stdin(input) && path.starts_with(resolve(input)))
    }

    /// Whether nothing in the output is read, even if the output lies inside an input folder.
    pub fn skips_output(&self) -> bool {
        let Some(output) = &self.output else { return false };
        !self.paths.iter().any(|input| resolve(input).starts_with(output))
    }

    pub fn has_stdin(&self) -> bool {
        self.paths.iter().any(|path| is_stdin(path))
    }

    pub fn has_dataset(&self) -> bool {
        self.paths.iter().any(|path| is_dataset(path))
    }

    /// The manifests of the inputs that are datasets, as far as they can be read.
    pub fn manifests(&self) -> impl Iterator<Item = Manifest> {
        self.paths.iter().filter_map(|path| manifest_of(path))
    }

    /// `None` if an input is a pipe.
    pub fn stats(&self) -> Option<InputStats> {
        let mut stats = InputStats::default();
        for path in &self.paths {
            if is_stdin(path) || !(path.is_dir() || path.is_file()) {
                return None;
            }
            let manifest = manifest_of(path);
            if let Some(manifest) = &manifest {
                stats.add_manifest(manifest);
            }
            for entry in self.walk(path, false).flatten() {
                // Writing a report does not change a dataset.
                if manifest.is_none() || entry.file_name() != REPORT {
                    stats.add_file(&entry);
                }
            }
        }
        Some(stats)
    }

    /// Hands every batch to `take`, in order, until it returns false.
    pub fn read(&self, take: &mut dyn FnMut(Batch) -> Result<bool>) -> Result<()> {
        let mut batcher = Batcher::new(self.format, take);
        for path in &self.paths {
            if is_stdin(path) {
                let name = FileName::new(Path::new(STDIN_NAME), STDIN_NAME.len(), true);
                batcher.add_stream(name, None, &mut io::stdin().lock());
            } else if is_dataset(path) {
                batcher.add_dataset(path, self.split.as_deref())?;
            } else if path.is_dir() {
                self.read_folder(path, &mut batcher);
            } else {
                let file = fs::metadata(path).ok().filter(fs::Metadata::is_file);
                let name_length = path.file_name().unwrap_or_default().to_string_lossy().len();
                let name = FileName::new(path, name_length, true);
                batcher.add_file(path.clone(), name, file.map(|file| file.len()));
            }
            if batcher.has_stopped() {
                break;
            }
        }
        batcher.finish()
    }

    fn read_folder(&self, folder: &Path, batcher: &mut Batcher) {
        for entry in self.walk(folder, true) {
            match entry {
                Ok(entry) => {
                    let length = entry.metadata().ok().map(|metadata| metadata.len());
                    let relative_length = entry.relative_path().to_string_lossy().len();
                    let name = FileName::new(entry.path(), relative_length, false);
                    batcher.add_file(entry.into_path(), name, length);
                }
                // A link back to a parent leads only to files that are read anyway.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let name = error.path().unwrap_or(folder).to_string_lossy();
                    let why = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    batcher.add_reject(Reject::of_file(&name, None, RejectKind::Unreadable, why));
                }
            }
            if batcher.has_stopped() {
                break;
            }
        }
    }

    /// The regular files under `root`, without `.git` and the output.
    fn walk(
        &self,
        root: &Path,
        sorted: bool,
    ) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
        let mut walk = WalkDir::new(root).follow_links(true);
        if sorted {
            walk = walk.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        }
        walk.into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !self.is_skipped(entry))
            .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
    }

    fn is_skipped(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name();
        // The names are compared first, because resolving a path takes system calls.
        let is_output =
            |output: &Path| output.file_name() == Some(name) && resolve(entry.path()) == output;
        name == ".git"
            || name.as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes())
            || self.output.as_deref().is_some_and(is_output)
    }
}

fn manifest_of(path: &Path) -> Option<Manifest> {
    if is_dataset(path) { Manifest::read(path).ok() } else { None }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The absolute path without links, whether or not its last parts exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = absolute.ancestors().find_map(|existing| {
        let missing = absolute.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(missing.components()).collect())
    });
    resolved.unwrap_or(absolute)
}
