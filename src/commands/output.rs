//! The files that commands write. Each appears whole, and replaces another only with `--force`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, RecordFile, Result};

use crate::dataset::{PARTIAL_PREFIX, require_replaceable};
use crate::input::{ARCHIVE_EXTENSIONS, Inputs};

/// File systems allow 255 bytes in a name. The rest is for a number, a symmetry and an extension.
const MAX_NAME_BYTES: usize = 200;
const MAX_EXTENSION_BYTES: usize = 16;

/// A file that appears under its name only when it is whole.
pub struct OutputFile {
    path: PathBuf,
    /// This file has no name until it is complete, so a process that is killed leaves nothing.
    unnamed: BufWriter<File>,
    replaces: bool,
}

impl OutputFile {
    /// A file of the user's own data. A file of a dataset is never replaced.
    pub fn new(path: &Path, force: bool) -> Result<Self> {
        Self::create(path, force, None)
    }

    /// `inputs`, if given, are never replaced. Neither is a file of a dataset.
    pub(super) fn create(path: &Path, force: bool, inputs: Option<&Inputs>) -> Result<Self> {
        let is_input = || inputs.is_some_and(|inputs| inputs.contains(path));
        let replaces = require_replaceable(path, force, &is_input)?;
        let folder = folder_of(path);
        fs::create_dir_all(folder).cannot("create", folder)?;
        let unnamed = tempfile::tempfile_in(folder).cannot("create", path)?;
        Ok(Self {
            path: path.to_owned(),
            unnamed: BufWriter::with_capacity(256 << 10, unnamed),
            replaces,
        })
    }

    /// Appends to the file.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.unnamed.write_all(bytes).cannot("write", &self.path)
    }

    /// Gives the file its name.
    pub fn finish(self) -> Result<()> {
        let mut unnamed = self
            .unnamed
            .into_inner()
            .map_err(|failure| failure.into_error())
            .cannot("write", &self.path)?;
        let named = tempfile::Builder::new()
            .prefix(PARTIAL_PREFIX)
            .make_in(folder_of(&self.path), |path| give_name(&mut unnamed, path))
            .cannot("create", &self.path)?;
        let moved = if self.replaces {
            named.persist(&self.path)
        } else {
            named.persist_noclobber(&self.path)
        };
        moved.map_err(|failure| Error::io("create", &self.path, failure.error))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Only Linux can link to a file that has no name, and not on every file system. Elsewhere the
/// content is copied.
fn give_name(unnamed: &mut File, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let link = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(unnamed));
        if linkat(CWD, link, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
    }
    unnamed.rewind()?;
    let copied = io::copy(unnamed, &mut File::create_new(path)?);
    copied.map(drop).inspect_err(|_| _ = fs::remove_file(path))
}

/// Where the copies of a file go below an output folder. It can never lead out of that folder.
#[derive(Clone, Default)]
pub(super) struct CopyName {
    /// The relative path without its extension.
    stem: String,
    pub extension: Option<String>,
}

impl CopyName {
    pub fn of(file: &RecordFile) -> Self {
        let relative = file
            .name
            .get(file.relative_start..)
            .unwrap_or_default()
            .replace("<stdin>", "stdin")
            .replace("<strings>", "strings");
        let parts = relative
            .split(['/', '\\'])
            .map(unpacked)
            .filter(|part| !part.trim_matches(['.', ' ']).is_empty());
        // On Windows a colon would name a drive.
        let mut stem =
            parts.collect::<Vec<_>>().join("/").replace(|c: char| c == ':' || c.is_control(), "_");
        let extension = Path::new(&stem)
            .extension()
            .filter(|extension| extension.len() <= MAX_EXTENSION_BYTES)
            .map(|extension| extension.to_string_lossy().into_owned());
        stem.truncate(stem.len() - extension.as_ref().map_or(0, |extension| extension.len() + 1));
        if stem.is_empty() {
            return Self { stem: "game".into(), extension };
        }
        let short_parts: Vec<&str> =
            stem.split('/').map(|part| &part[..part.floor_char_boundary(MAX_NAME_BYTES)]).collect();
        Self { stem: short_parts.join("/"), extension }
    }
}

/// `games.tar.gz` becomes `games`, and `a.kif.gz` becomes `a.kif`.
fn unpacked(mut name: &str) -> &str {
    while let Some((rest, extension)) = name.rsplit_once('.')
        && ARCHIVE_EXTENSIONS.iter().any(|packing| extension.eq_ignore_ascii_case(packing))
    {
        name = rest;
    }
    name
}

/// A folder of copies, laid out like the inputs.
pub(super) struct OutputTree<'a> {
    root: &'a Path,
    force: bool,
    /// `None` if no file in the folder can be an input.
    inputs: Option<&'a Inputs>,
    /// How often each name was asked for, whatever its case.
    uses: HashMap<String, u64>,
}

impl<'a> OutputTree<'a> {
    pub fn new(root: &'a Path, force: bool, inputs: &'a Inputs) -> Self {
        let inputs = if inputs.skips_output() { None } else { Some(inputs) };
        Self { root, force, inputs, uses: HashMap::new() }
    }

    /// Creates `NAME.suffix`, or `NAME.2.suffix` and so on if this job has used that name already.
    pub fn create(&mut self, name: &CopyName, suffix: &str) -> Result<OutputFile> {
        let plain = format!("{}.{suffix}", name.stem);
        let mut candidate = plain.clone();
        while self.uses.contains_key(&candidate.to_lowercase()) {
            let uses = self.uses.entry(plain.to_lowercase()).or_default();
            *uses += 1;
            candidate = format!("{}.{uses}.{suffix}", name.stem);
        }
        self.uses.insert(candidate.to_lowercase(), 1);
        self.create_at(&candidate)
    }

    pub fn create_at(&self, relative: &str) -> Result<OutputFile> {
        OutputFile::create(&self.root.join(relative), self.force, self.inputs)
    }

    pub fn files(&self) -> u64 {
        self.uses.len() as u64
    }
}
