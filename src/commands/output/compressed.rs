//! [`CompressedFile`]: an output that is compressed while it is written.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use kifuset_core::{IoContext, Result};
use liblzma::write::XzEncoder;

use super::file::OutputFile;
use crate::input::Compression;

/// The level that the `xz` command has by default.
const XZ_LEVEL: u32 = 6;

pub(super) enum Compressor {
    None(File),
    Gzip(GzEncoder<File>),
    Bzip2(BzEncoder<File>),
    Xz(XzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Compressor {
    pub fn start(file: File, compression: Option<Compression>) -> io::Result<BufWriter<Self>> {
        let compressor = match compression {
            None => Self::None(file),
            Some(Compression::Gzip) => {
                Self::Gzip(GzEncoder::new(file, flate2::Compression::default()))
            }
            Some(Compression::Bzip2) => {
                Self::Bzip2(BzEncoder::new(file, bzip2::Compression::best()))
            }
            Some(Compression::Xz) => Self::Xz(XzEncoder::new(file, XZ_LEVEL)),
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Self::Zstd(encoder)
            }
        };
        Ok(BufWriter::with_capacity(256 << 10, compressor))
    }

    /// Writes the end of the stream.
    pub fn finish(buffered: BufWriter<Self>) -> io::Result<()> {
        let finished = match buffered.into_inner()? {
            Self::None(file) => Ok(file),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Bzip2(encoder) => encoder.finish(),
            Self::Xz(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
        };
        finished.map(drop)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::None(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Bzip2(encoder) => encoder,
            Self::Xz(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

pub(in crate::commands) struct CompressedFile {
    file: OutputFile,
    compressor: BufWriter<Compressor>,
}

impl CompressedFile {
    /// Without a `compression`, the bytes stay as they are.
    pub fn new(file: OutputFile, compression: Option<Compression>) -> Result<Self> {
        let compressor =
            Compressor::start(file.handle()?, compression).cannot("write", file.path())?;
        Ok(Self { file, compressor })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.compressor.write_all(bytes).cannot("write", self.file.path())
    }

    pub fn finish(self) -> Result<()> {
        Compressor::finish(self.compressor).cannot("write", self.file.path())?;
        self.file.finish()
    }
}
