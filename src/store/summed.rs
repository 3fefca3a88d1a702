//! A new file that is checksummed as it is written.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::error::{Error, IoContext, Result};

/// Large enough to spare system calls, and small enough to be hashed and copied from the cache.
/// Writes of exactly a power of two let the kernel use large pages, which halves their cost.
const WRITE_BYTES: usize = 256 << 10;

pub(crate) struct SummedFile {
    path: PathBuf,
    file: File,
    buffer: Vec<u8>,
    hasher: XxHash3_64,
    length: u64,
    reserved: u64,
}

/// How far a file had got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    length: u64,
    checksum: String,
}

impl SummedFile {
    /// Goes on from a mark, or without one from the start, and drops whatever came after it.
    pub fn reopen(path: PathBuf, mark: Option<&Mark>) -> Result<Self> {
        let (length, mut hasher) = (mark.map_or(0, |mark| mark.length), XxHash3_64::new());
        let mut open = || {
            let mut file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.set_len(length)?;
            hash_rest(&mut file, &mut hasher).map(|()| file)
        };
        let file = open().cannot("write", &path)?;
        if mark.is_some_and(|mark| mark.checksum != checksum_text(&hasher)) {
            return Err(super::lost(&path));
        }
        Ok(Self { path, file, buffer: Vec::new(), hasher, length, reserved: 0 })
    }

    /// Hands all that was appended to the system.
    pub fn mark(&mut self) -> Result<Mark> {
        self.drain(self.buffer.len())?;
        Ok(Mark { length: self.length, checksum: checksum_text(&self.hasher) })
    }

    pub fn create(path: PathBuf) -> Result<Self> {
        let file = File::create_new(&path).cannot("create", &path)?;
        Ok(Self {
            path,
            file,
            buffer: Vec::new(),
            hasher: XxHash3_64::new(),
            length: 0,
            reserved: 0,
        })
    }

    /// Lets `fill` append straight to the write buffer.
    #[inline]
    pub fn append(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        fill(&mut self.buffer);
        match self.buffer.len() / WRITE_BYTES {
            0 => Ok(()),
            blocks => self.drain(blocks * WRITE_BYTES),
        }
    }

    /// Claims the `least` bytes that the file is sure to reach, which makes the writes cheaper on
    /// Linux. A file that grows gets more at once, up to `most`, as many small claims are slow.
    /// A full disk shows when the writes fail, so the result does not matter.
    pub(super) fn reserve(&mut self, least: u64, most: u64) {
        if cfg!(target_os = "linux") && least > self.reserved.max(4 * WRITE_BYTES as u64) {
            self.reserved = (2 * self.reserved).min(most).max(least);
            _ = fs4::FileExt::allocate(&self.file, self.reserved);
        }
    }

    /// Writes the rest, and gives back what was claimed beyond it.
    fn drain_all(&mut self) -> Result<()> {
        self.drain(self.buffer.len())?;
        if std::mem::take(&mut self.reserved) > self.length {
            self.file.set_len(self.length).cannot("write", &self.path)?;
        }
        Ok(())
    }

    pub fn copy_from(&mut self, source: &mut impl Read) -> Result<()> {
        let mut chunk = vec![0; WRITE_BYTES];
        loop {
            match source.read(&mut chunk).cannot("copy to", &self.path)? {
                0 => return Ok(()),
                length => self.append(|buffer| buffer.extend_from_slice(&chunk[..length]))?,
            }
        }
    }

    /// Overwrites all but the last `kept` bytes with as many others, and sums the file again.
    pub(super) fn replace_head(&mut self, head: &[u8], kept: u64) -> Result<()> {
        self.drain_all()?;
        let mut rewrite = || {
            if head.len() as u64 + kept != self.length {
                return Err(io::Error::other("the header changed its length"));
            }
            self.file.rewind()?;
            self.file.write_all(head)?;
            self.hasher = XxHash3_64::new();
            self.hasher.write(head);
            hash_rest(&mut self.file, &mut self.hasher)
        };
        rewrite().cannot("write", &self.path)
    }

    fn drain(&mut self, length: usize) -> Result<()> {
        self.hasher.write(&self.buffer[..length]);
        self.file.write_all(&self.buffer[..length]).cannot("write", &self.path)?;
        self.length += length as u64;
        self.buffer.drain(..length);
        Ok(())
    }

    /// The checksum and the length.
    pub fn finish(mut self, fsync: bool) -> Result<(String, u64)> {
        self.drain_all()?;
        if fsync {
            self.file.sync_all().cannot("write", &self.path)?;
        }
        Ok((checksum_text(&self.hasher), self.length))
    }
}

/// Holds a whole file against the checksum that the manifest gives for it.
pub(crate) fn verify_checksum(
    mut file: File,
    path: &Path,
    expected: Option<&String>,
) -> Result<()> {
    let mut hasher = XxHash3_64::new();
    file.rewind().and_then(|()| hash_rest(&mut file, &mut hasher)).cannot("read", path)?;
    if expected != Some(&checksum_text(&hasher)) {
        return Err(Error::data(format!(
            "{} was altered: its checksum is not the manifest's",
            path.display()
        )));
    }
    Ok(())
}

fn hash_rest(file: &mut File, hasher: &mut XxHash3_64) -> io::Result<()> {
    let mut chunk = vec![0; 64 << 10];
    while let length @ 1.. = file.read(&mut chunk)? {
        hasher.write(&chunk[..length]);
    }
    Ok(())
}

fn checksum_text(hasher: &XxHash3_64) -> String {
    format!("{:016x}", hasher.finish())
}
