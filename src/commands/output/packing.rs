//! [`Packing`]: what the name of an output says of its compression.

use std::path::Path;

use kifuset_core::{Error, Result};

use crate::input::Compression;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::commands) enum Packing {
    /// One file, such as `games.csa` or `games.csa.gz`.
    Single(Option<Compression>),
    Tar(Option<Compression>),
    Zip,
    /// The path is a folder already, or ends with a slash.
    Folder,
}

impl Packing {
    /// Also returns the extension of the content in lower case, such as `csa` for `games.csa.gz`.
    pub fn of(path: &Path) -> Result<(Self, String)> {
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Ok((Self::Folder, String::new()));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut extensions: Vec<&str> = name.split('.').skip(1).collect();
        let last = extensions.last().copied().unwrap_or_default();
        let packing = if let Some(compression) = Compression::of_extension(last) {
            extensions.pop();
            match extensions.pop_if(|inner| *inner == "tar") {
                Some(_) => Self::Tar(Some(compression)),
                None => Self::Single(Some(compression)),
            }
        } else if let Some(archive) = Self::of_archive(last)? {
            extensions.pop();
            archive
        } else {
            Self::Single(None)
        };
        Ok((packing, extensions.pop().unwrap_or_default().into()))
    }

    fn of_archive(extension: &str) -> Result<Option<Self>> {
        Ok(match extension {
            "zip" => Some(Self::Zip),
            "tar" => Some(Self::Tar(None)),
            "tgz" => Some(Self::Tar(Some(Compression::Gzip))),
            "tbz" | "tbz2" => Some(Self::Tar(Some(Compression::Bzip2))),
            "txz" => Some(Self::Tar(Some(Compression::Xz))),
            "tzst" => Some(Self::Tar(Some(Compression::Zstd))),
            "7z" => return Err(Error::usage("kifuset does not write 7z; use .zip or .tar.zst")),
            _ => None,
        })
    }
}
