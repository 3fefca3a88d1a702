//! [`OutputFile`]: one file that a command writes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use kifuset_core::{Error, IoContext, Result};

use crate::dataset::{PARTIAL_PREFIX, require_replaceable};
use crate::input::Inputs;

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
    pub(in crate::commands) fn create(
        path: &Path,
        force: bool,
        inputs: Option<&Inputs>,
    ) -> Result<Self> {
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

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The same file, for a writer that is used in place of [`OutputFile::write`].
    pub(super) fn handle(&self) -> Result<File> {
        self.unnamed.get_ref().try_clone().cannot("write", &self.path)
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
