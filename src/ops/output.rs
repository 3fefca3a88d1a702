//! A result file that appears whole, and replaces another only when asked to.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, IoContext, Result};

pub(super) struct OutputFile {
    path: PathBuf,
    partial: NamedTempFile,
    force: bool,
}

impl OutputFile {
    pub fn create(path: &Path, force: bool) -> Result<Self> {
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                Err(Error::data(format!("{} is not a regular file", path.display())))
            }
            Ok(_) if !force => {
                Err(Error::data(format!("{} exists; --force replaces it", path.display())))
            }
            _ => Ok(()),
        }?;
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).cannot("create", folder)?;
        // Made like any new file, so that it gets the usual permissions and not a private file's.
        let partial = tempfile::Builder::new()
            .prefix(crate::input::PARTIAL_PREFIX)
            .make_in(folder, |path| fs::File::create_new(path));
        Ok(Self { path: path.to_owned(), partial: partial.cannot("create", path)?, force })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.partial.as_file_mut().write_all(bytes).cannot("write", &self.path)
    }

    pub fn finish(self) -> Result<()> {
        let moved = match self.force {
            true => self.partial.persist(&self.path),
            false => self.partial.persist_noclobber(&self.path),
        };
        moved.map(drop).map_err(|failure| Error::io("create", &self.path, failure.error))
    }
}
