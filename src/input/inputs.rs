//! [`Inputs`]: the paths that a command was asked to read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use std::{fs, io};

use kifuset_core::{Error, Format, IoContext, Result};

use super::batch::Batch;
use super::batcher::Batcher;
use super::file::FileName;
use super::formats;
use super::ledger::Ledger;
use super::listing::{self, Listing};
use super::member::archive_and_member;
use super::saved::Feed;
use super::stats::InputStats;
use super::walk::{Found, reject_of, resolve, walk};
use crate::dataset::{Dataset, REPORT, folder_and_split, is_dataset};

const STDIN_NAME: &str = "<stdin>";

struct Input {
    /// The file or the folder on disk.
    path: PathBuf,
    /// Only if the path is that of a dataset.
    dataset: Option<Arc<Dataset>>,
    /// The one file or folder that is read of an archive.
    member: Option<PathBuf>,
}

pub(crate) struct Inputs {
    paths: Vec<Input>,
    /// The value of `--from`.
    format: Option<Format>,
    /// The files or folders that the command writes. They may lie inside an input folder, and are not read.
    outputs: Vec<PathBuf>,
    /// What is read in place of standard input.
    pub feed: Option<Feed>,
    /// How many rows the reader makes of each position. The batches are that many times smaller.
    pub copies: usize,
    real_paths: OnceLock<Vec<PathBuf>>,
    /// For each of the paths: its files, as the first call of [`Inputs::stats`] found them.
    listings: OnceLock<Vec<Option<Listing>>>,
    opened: SystemTime,
}

impl Inputs {
    /// A missing input is an error at once, and not after the others have been read.
    pub fn new(given: &[PathBuf], format: Option<Format>, outputs: &[PathBuf]) -> Result<Self> {
        Self::of_split(given, None, format, outputs)
    }

    /// The same, with only one split of each dataset.
    pub fn of_split(
        given: &[PathBuf],
        split: Option<&str>,
        format: Option<Format>,
        outputs: &[PathBuf],
    ) -> Result<Self> {
        if given.iter().filter(|path| is_stdin(path)).count() > 1 {
            return Err(Error::usage("standard input, -, can be read only once"));
        }
        let mut paths = Vec::new();
        for given_path in given {
            let (path, named_split) = folder_and_split(given_path);
            let (path, member) = archive_and_member(path);
            let is_folder = !is_stdin(path) && fs::metadata(path).cannot("read", path)?.is_dir();
            let mut dataset = None;
            if named_split.is_some() || (is_folder && is_dataset(path)) {
                dataset = Some(Arc::new(Dataset::open(given_path)?.with_split(split)?));
            }
            paths.push(Input {
                path: path.to_owned(),
                dataset,
                member: member.map(Path::to_owned),
            });
        }
        if split.is_some() && paths.iter().all(|input| input.dataset.is_none()) {
            return Err(Error::usage(
                "--split NAME picks a split of a dataset, and no input is one; shares look like 90/10",
            ));
        }
        Ok(Self {
            paths,
            format,
            outputs: outputs.iter().map(|path| resolve(path)).collect(),
            feed: None,
            copies: 1,
            real_paths: OnceLock::new(),
            listings: OnceLock::new(),
            opened: SystemTime::now(),
        })
    }

    /// Reads the moves and evals of the layer `name` in each dataset. Without a name, nothing changes.
    pub fn with_labels(mut self, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(self) };
        for Input { path, dataset, .. } in &mut self.paths {
            let Some(dataset) = dataset else {
                let path = path.display();
                return Err(Error::usage(format!(
                    "--labels names a layer of a dataset, and {path} is none"
                )));
            };
            *dataset = Arc::new(dataset.with_labels_for_records(name)?);
        }
        Ok(self)
    }

    /// A teacher file has the result of each row's game. A model's value must not be rounded to one.
    pub fn require_results_of_games(&self) -> Result<()> {
        let Some(dataset) = self.datasets().find(|dataset| dataset.manifest.has_model_values)
        else {
            return Ok(());
        };
        Err(Error::data(format!(
            "{} has a model's values in place of the games' results, which a teacher file needs; \
             give --model and --to in one job, or use a layer and convert --labels",
            dataset.name()
        )))
    }

    /// Where the inputs really are: each input, and the target of each link in an input folder.
    /// The paths are absolute and free of links. The first call walks all inputs.
    pub fn real_paths(&self) -> &[PathBuf] {
        self.real_paths.get_or_init(|| {
            let mut real_paths = Vec::new();
            for Input { path, .. } in &self.paths {
                if is_stdin(path) {
                    // On Linux this leads to the file from which the shell redirects.
                    real_paths.push(resolve(Path::new("/dev/stdin")));
                    continue;
                }
                real_paths.push(resolve(path));
                walk(path, &self.outputs, &mut |found| {
                    match found {
                        Found::File(file) if file.path_is_symlink() => {
                            real_paths.push(resolve(file.path()))
                        }
                        Found::LinkedFolder(folder) => real_paths.push(folder),
                        Found::File(_) | Found::RepeatedFolder | Found::Unreadable(_) => {}
                    }
                    true
                });
            }
            real_paths
        })
    }

    /// Whether `path` is an input, or lies in an input folder.
    pub fn contains(&self, path: &Path) -> bool {
        let path = resolve(path);
        self.real_paths().iter().any(|input| path.starts_with(input))
    }

    /// Whether nothing in the output is read, even if the output lies inside an input folder.
    pub fn skips_output(&self) -> bool {
        let holds_input = |output| self.real_paths().iter().any(|input| input.starts_with(output));
        !self.outputs.is_empty()
            && self.outputs.iter().all(|output| !output.exists() || !holds_input(output))
    }

    pub fn has_stdin(&self) -> bool {
        self.paths.iter().any(|input| is_stdin(&input.path))
    }

    /// The inputs that are datasets.
    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        self.paths.iter().filter_map(|input| input.dataset.as_deref())
    }

    /// `None` if an input is a pipe.
    pub fn stats(&self) -> Result<Option<InputStats>> {
        let mut stats = InputStats::default();
        let mut listings = Vec::new();
        let mut room = if self.listings.get().is_none() { listing::MAX_BYTES } else { 0 };
        for Input { path, dataset, .. } in &self.paths {
            if is_stdin(path)
                || fs::metadata(path).is_ok_and(|found| !found.is_dir() && !found.is_file())
            {
                return Ok(None);
            }
            if let Some(dataset) = dataset {
                stats.add_manifest(&dataset.manifest);
            }
            let relative_start = relative_start_in(path);
            let mut listing = Some(Listing::default());
            let mut result = Ok(());
            walk(path, &self.outputs, &mut |found| {
                // A listing holds only files, so anything else in a folder ends it.
                let so_far = listing.take();
                result = match found {
                    // Writing a report does not change a dataset.
                    Found::File(file) if dataset.is_some() && file.file_name() == REPORT => Ok(()),
                    Found::File(file) => match file.metadata() {
                        Ok(metadata) => {
                            stats.add_file(&file, &metadata, dataset.is_some(), self.opened);
                            listing = so_far.and_then(|listing| {
                                listing.with(file.path(), relative_start, metadata.len(), room)
                            });
                            Ok(())
                        }
                        Err(error) => stats.add_unreadable(&reject_of(&error, path)),
                    },
                    Found::Unreadable(reject) => stats.add_unreadable(&reject),
                    Found::LinkedFolder(_) | Found::RepeatedFolder => Ok(()),
                };
                result.is_ok()
            });
            result?;
            room -= listing.as_ref().map_or(0, Listing::bytes);
            listings.push(listing);
        }
        self.listings.get_or_init(|| listings);
        Ok(Some(stats))
    }

    /// Hands every batch to `take`, in order, until it returns false.
    pub fn read(&self, take: &mut dyn FnMut(Batch) -> Result<bool>) -> Result<()> {
        self.read_new(None, take)
    }

    /// The same, without the files that `ledger` knows. It lists the others.
    pub fn read_new(
        &self,
        ledger: Option<&mut Ledger>,
        take: &mut dyn FnMut(Batch) -> Result<bool>,
    ) -> Result<()> {
        let mut batcher = Batcher::new(self.format, self.copies, take);
        batcher.ledger = ledger;
        for (index, Input { path, dataset, member }) in self.paths.iter().enumerate() {
            if let Some(feed) = self.feed.as_ref().filter(|_| is_stdin(path)) {
                feed.read_into(self.format, &mut batcher)?;
            } else if is_stdin(path) {
                let name = FileName::named_by_user(Path::new(STDIN_NAME));
                batcher.add_stream(&name, None, &mut io::stdin().lock());
            } else if let Some(dataset) = dataset {
                batcher.add_dataset(dataset)?;
            } else if let Some(member) = member {
                batcher.add_member(path, member)?;
            } else if path.is_dir() {
                match self.listings.get().and_then(|listings| listings[index].as_ref()) {
                    Some(listing) => read_listed(path, listing, &mut batcher),
                    None => self.read_folder(path, &mut batcher),
                }
            } else {
                let file = fs::metadata(path).cannot("read", path)?;
                let name = FileName::named_by_user(path);
                batcher.add_file(path.clone(), name, file.is_file().then_some(file.len()));
            }
            if batcher.has_stopped() {
                break;
            }
        }
        batcher.finish()
    }

    fn read_folder(&self, folder: &Path, batcher: &mut Batcher) {
        let relative_start = relative_start_in(folder);
        walk(folder, &self.outputs, &mut |found| {
            match found {
                Found::File(file) => match file.metadata() {
                    Ok(metadata) => {
                        let name = FileName::in_folder(file.path(), relative_start);
                        batcher.add_file(file.into_path(), name, Some(metadata.len()));
                    }
                    Err(error) => batcher.add_reject(reject_of(&error, folder)),
                },
                Found::Unreadable(reject) => batcher.add_reject(reject),
                Found::RepeatedFolder => batcher.add_ignored("(repeated folder)".into()),
                Found::LinkedFolder(_) => {}
            }
            !batcher.has_stopped()
        });
    }
}

fn read_listed(folder: &Path, listing: &Listing, batcher: &mut Batcher) {
    let relative_start = relative_start_in(folder);
    for (path, length) in listing.files(folder) {
        if batcher.has_stopped() {
            break;
        }
        let name = FileName::in_folder(&path, relative_start);
        // A file that is no record, such as a log, may have been removed since.
        if formats::of_name(&name.text).is_some() || path.try_exists().unwrap_or(true) {
            batcher.add_file(path, name, Some(length));
        }
    }
}

/// Where the part below `folder` starts in the paths of its files.
fn relative_start_in(folder: &Path) -> usize {
    folder.join("").to_string_lossy().len()
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}
