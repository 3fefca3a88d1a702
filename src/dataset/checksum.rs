//! Writing a file while its checksum is computed, and checking a file against its checksum.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use kifuset_core::{ArraySpec, Error, IoContext, Result};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::npy;

use super::work_dir::damaged_work_file;

/// Large enough to need few system calls, and small enough to be hashed and copied from the cache.
/// Writes of exactly a power of two let the kernel use large pages, which halves their cost.
const WRITE_BYTES: usize = 256 << 10;
const READ_BYTES: usize = 64 << 10;

pub(crate) struct ChecksummedWriter {
    path: PathBuf,
    file: File,
    buffer: Vec<u8>,
    hasher: XxHash3_64,
    /// The bytes that have left the buffer.
    length: u64,
    /// The disk space that has been allocated in advance.
    reserved: u64,
}

/// The length and the checksum of a file at some moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileCheckpoint {
    pub length: u64,
    pub checksum: String,
}

impl ChecksummedWriter {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = File::create_new(&path).cannot("create", &path)?;
        Ok(Self::new(path, file))
    }

    /// Writes into a file from `offset` on, and leaves the rest of the file as it is.
    pub(super) fn at(path: PathBuf, offset: u64) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let mut file = file.cannot("write", &path)?;
        file.seek(SeekFrom::Start(offset)).cannot("write", &path)?;
        Ok(Self::new(path, file))
    }

    /// Continues a file from a checkpoint, and drops what came after that. Without a checkpoint,
    /// the file starts empty.
    pub fn reopen(path: PathBuf, checkpoint: Option<&FileCheckpoint>) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let mut writer = Self::new(path.clone(), file.cannot("write", &path)?);
        writer.length = checkpoint.map_or(0, |checkpoint| checkpoint.length);
        // ext4 writes a file to the disk when it is closed, if it was ever cut to nothing.
        if writer.file.metadata().cannot("write", &path)?.len() != writer.length {
            writer.file.set_len(writer.length).cannot("write", &path)?;
        }
        hash_rest(&mut writer.file, &mut writer.hasher).cannot("write", &path)?;
        if checkpoint.is_some_and(|checkpoint| checkpoint.checksum != hex(&writer.hasher)) {
            return Err(damaged_work_file(&path));
        }
        Ok(writer)
    }

    fn new(path: PathBuf, file: File) -> Self {
        Self { path, file, buffer: Vec::new(), hasher: XxHash3_64::new(), length: 0, reserved: 0 }
    }

    /// Lets `fill` append straight to the write buffer.
    #[inline]
    pub fn append(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        fill(&mut self.buffer);
        match self.buffer.len() / WRITE_BYTES {
            0 => Ok(()),
            blocks => self.write_out(blocks * WRITE_BYTES),
        }
    }

    /// Whole blocks among `bytes` are written without a copy.
    pub fn append_slice(&mut self, bytes: &[u8]) -> Result<()> {
        let (head, rest) = bytes.split_at(bytes.len().min(WRITE_BYTES - self.buffer.len()));
        self.append(|buffer| buffer.extend_from_slice(head))?;
        let (blocks, tail) = rest.split_at(rest.len() / WRITE_BYTES * WRITE_BYTES);
        self.hasher.write(blocks);
        self.file.write_all(blocks).cannot("write", &self.path)?;
        self.length += blocks.len() as u64;
        self.buffer.extend_from_slice(tail);
        Ok(())
    }

    pub fn append_from(&mut self, source: &mut impl Read) -> Result<()> {
        let mut block = vec![0; WRITE_BYTES];
        loop {
            match source.read(&mut block).cannot("copy to", &self.path)? {
                0 => return Ok(()),
                length => self.append_slice(&block[..length])?,
            }
        }
    }

    /// Allocates the `least` bytes that the file is sure to reach, which makes writing cheaper on
    /// Linux. Many small allocations are slow, so a growing file doubles its space, up to `most`.
    pub fn reserve(&mut self, least: u64, most: u64) {
        if cfg!(target_os = "linux") && least > self.reserved.max(4 * WRITE_BYTES as u64) {
            self.reserved = (2 * self.reserved).min(most).max(least);
            // A full disk will make the writes fail, so this result does not matter.
            _ = fs4::FileExt::allocate(&self.file, self.reserved);
        }
    }

    /// Hands all that was appended to the system.
    pub fn checkpoint(&mut self) -> Result<FileCheckpoint> {
        self.write_out(self.buffer.len())?;
        Ok(FileCheckpoint { length: self.length, checksum: hex(&self.hasher) })
    }

    /// For a `.npy` file whose length was not known when its header was written.
    pub fn set_length(&mut self, spec: &ArraySpec, length: u64) -> Result<()> {
        let header = npy::header_bytes(spec, length).cannot("write", &self.path)?;
        self.replace_header(&header, length * spec.row_bytes() as u64)
    }

    /// Replaces all that comes before the last `data_bytes` with `header`, which must be as long.
    fn replace_header(&mut self, header: &[u8], data_bytes: u64) -> Result<()> {
        self.write_out_all()?;
        let mut rewrite = || {
            if header.len() as u64 + data_bytes != self.length {
                return Err(io::Error::other("the header changed its length"));
            }
            self.file.rewind()?;
            self.file.write_all(header)?;
            self.hasher = XxHash3_64::new();
            self.hasher.write(header);
            hash_rest(&mut self.file, &mut self.hasher)
        };
        rewrite().cannot("write", &self.path)
    }

    pub fn finish(mut self, fsync: bool) -> Result<FileCheckpoint> {
        self.write_out_all()?;
        if fsync {
            self.file.sync_all().cannot("write", &self.path)?;
        }
        self.checkpoint()
    }

    /// Writes the first `length` bytes of the buffer.
    fn write_out(&mut self, length: usize) -> Result<()> {
        self.hasher.write(&self.buffer[..length]);
        self.file.write_all(&self.buffer[..length]).cannot("write", &self.path)?;
        self.length += length as u64;
        self.buffer.drain(..length);
        Ok(())
    }

    /// Writes the whole buffer, and gives back the space that was allocated beyond it.
    fn write_out_all(&mut self) -> Result<()> {
        self.write_out(self.buffer.len())?;
        if std::mem::take(&mut self.reserved) > self.length {
            self.file.set_len(self.length).cannot("write", &self.path)?;
        }
        Ok(())
    }
}

/// Checks a whole file against the checksum that the manifest gives for it.
pub(crate) fn verify_checksum(path: &Path, expected: Option<&String>) -> Result<()> {
    verify_checksum_in_pieces(path, expected, &mut |_| Ok(()))
}

/// The same. `after_piece` is told the length of each piece that was read, and can stop the check.
pub(super) fn verify_checksum_in_pieces(
    path: &Path,
    expected: Option<&String>,
    after_piece: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<()> {
    let mut hasher = XxHash3_64::new();
    let mut file = File::open(path).cannot("read", path)?;
    let mut piece = vec![0; READ_BYTES];
    while let length @ 1.. = file.read(&mut piece).cannot("read", path)? {
        hasher.write(&piece[..length]);
        after_piece(length)?;
    }
    if expected != Some(&hex(&hasher)) {
        let path = path.display();
        return Err(Error::data(format!("{path} was altered: its checksum is not the manifest's")));
    }
    Ok(())
}

/// The length of a file's first lines, if those have the checksum. An append only adds lines.
pub(super) fn length_with_checksum(path: &Path, expected: &str) -> io::Result<Option<u64>> {
    let expected = u64::from_str_radix(expected, 16).ok();
    let mut file = BufReader::new(File::open(path)?);
    let mut hasher = XxHash3_64::new();
    let mut line = Vec::new();
    let mut length = 0;
    while Some(hasher.finish()) != expected {
        line.clear();
        if file.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        hasher.write(&line);
        length += line.len() as u64;
    }
    Ok(Some(length))
}

/// The checksum of `length` bytes of a file, from `offset` on.
pub(super) fn checksum_of_part(path: &Path, offset: u64, length: u64) -> io::Result<String> {
    let mut hasher = XxHash3_64::new();
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    hash_rest(&mut file.take(length), &mut hasher)?;
    Ok(hex(&hasher))
}

fn hash_rest(file: &mut dyn Read, hasher: &mut XxHash3_64) -> io::Result<()> {
    let mut block = vec![0; READ_BYTES];
    while let length @ 1.. = file.read(&mut block)? {
        hasher.write(&block[..length]);
    }
    Ok(())
}

fn hex(hasher: &XxHash3_64) -> String {
    format!("{:016x}", hasher.finish())
}
