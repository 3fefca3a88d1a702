//! Files, folders, archives and standard input, as one ordered stream of batches of records.
//! Imports `error`, `format` and `store`.
//!
//! One thread walks the inputs and cuts them into [`Batch`]es. All that can wait, opening small
//! files included, is left to whichever thread takes the batch.

mod archive;
mod batch;
mod extent;
mod meter;
mod reader;
mod stored;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use batch::Name;
pub(crate) use batch::{Batch, Item};
pub(crate) use extent::Extent;
use reader::Reader;
pub(crate) use stored::StoredRows;

use crate::error::{Error, IoContext, Result};
use crate::format::{Cause, Format, Reject};
use crate::store::{Manifest, is_dataset};

const STDIN_NAME: &str = "<stdin>";
/// How the name of a result that is still being written starts. Such a file is never read.
pub(crate) const PARTIAL_PREFIX: &str = ".kifuset-";

/// What a command was asked to read.
pub(crate) struct Inputs {
    paths: Vec<PathBuf>,
    format: Option<Format>,
    /// The command's own output, which may lie inside an input folder.
    skipped: Option<PathBuf>,
    /// The split to take from an input that is a dataset. `None` takes all.
    pub split: Option<String>,
}

impl Inputs {
    /// A missing input is an error now, not after the others have been read.
    pub fn new(paths: &[PathBuf], format: Option<Format>, output: Option<&Path>) -> Result<Self> {
        for path in paths.iter().filter(|path| !is_stdin(path)) {
            fs::metadata(path).cannot("read", path)?;
        }
        if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
            return Err(Error::usage("standard input, -, can be read only once"));
        }
        Ok(Self { paths: paths.to_vec(), format, skipped: output.map(resolve), split: None })
    }

    /// Whether `path` is an input, or lies in an input folder.
    pub fn covers(&self, path: &Path) -> bool {
        let path = resolve(path);
        self.paths.iter().any(|input| !is_stdin(input) && path.starts_with(resolve(input)))
    }

    /// Whether nothing in the output is read, even if it lies inside an input folder.
    pub fn skips_output(&self) -> bool {
        let is_input =
            |output: &PathBuf| self.paths.iter().any(|input| resolve(input).starts_with(output));
        self.skipped.as_ref().is_some_and(|output| !is_input(output))
    }

    pub fn has_dataset(&self) -> bool {
        self.paths.iter().any(|path| is_dataset(path))
    }

    /// Those of the inputs that are datasets, as far as they can be read.
    pub fn manifests(&self) -> impl Iterator<Item = Manifest> {
        self.paths
            .iter()
            .filter(|path| is_dataset(path))
            .filter_map(|path| Manifest::read(path).ok())
    }

    pub fn has_stdin(&self) -> bool {
        self.paths.iter().any(|path| is_stdin(path))
    }

    /// Hands every batch to `take`, in order, until it returns false.
    pub fn read(&self, take: &mut dyn FnMut(Batch) -> Result<bool>) -> Result<()> {
        let mut reader = Reader::new(self.format, take);
        for path in &self.paths {
            if is_stdin(path) {
                reader.stream(
                    Name { text: STDIN_NAME.into(), relative_start: 0, named: true },
                    None,
                    &mut io::stdin().lock(),
                );
            } else if is_dataset(path) {
                stored::read(path, self.split.as_deref(), &mut reader)?;
            } else if path.is_dir() {
                self.read_folder(path, &mut reader);
            } else {
                let file = fs::metadata(path).ok().filter(fs::Metadata::is_file);
                let below = path.file_name().unwrap_or_default().to_string_lossy().len();
                let name = Name::new(path, below, true);
                reader.file(path.clone(), name, file.map(|metadata| metadata.len()));
            }
            if reader.has_stopped() {
                break;
            }
        }
        reader.finish()
    }

    fn read_folder(&self, folder: &Path, reader: &mut Reader) {
        for entry in self.walk(folder, true) {
            match entry {
                Ok(entry) => {
                    let length = entry.metadata().ok().map(|metadata| metadata.len());
                    let name = Name::new(
                        entry.path(),
                        entry.relative_path().to_string_lossy().len(),
                        false,
                    );
                    reader.file(entry.into_path(), name, length);
                }
                // A link back to a parent leads only to files that are read anyway.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let name = error.path().unwrap_or(folder).to_string_lossy();
                    let why = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    reader.reject(Reject::of_file(&name, None, Cause::Unreadable, why));
                }
            }
            if reader.has_stopped() {
                break;
            }
        }
    }

    /// The regular files under `root`, leaving out `.git` and the output.
    fn walk(
        &self,
        root: &Path,
        sorted: bool,
    ) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
        let mut walk = walkdir::WalkDir::new(root).follow_links(true);
        if sorted {
            walk =
                walk.sort_by(|left, right| left.path().as_os_str().cmp(right.path().as_os_str()));
        }
        let is_output = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            let is_result =
                |output: &Path| output.file_name() == Some(name) && resolve(entry.path()) == output;
            name.as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes())
                || self.skipped.as_deref().is_some_and(is_result)
        };
        walk.into_iter()
            .filter_entry(move |entry| {
                entry.depth() == 0 || !(entry.file_name() == ".git" || is_output(entry))
            })
            .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
    }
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
