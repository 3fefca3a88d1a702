//! [`OutputArchive`]: a zip or tar file that takes the place of an output folder.

use std::fs::File;
use std::io::{self, BufWriter, Seek};

use kifuset_core::{IoContext, Result};
use tempfile::SpooledTempFile;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::compressed::Compressor;
use super::file::OutputFile;
use crate::input::Compression;

/// A larger member needs the 64-bit form of zip.
const MAX_SMALL_MEMBER: u64 = 1 << 31;

enum Writer {
    Zip(Box<ZipWriter<BufWriter<File>>>),
    Tar(Box<tar::Builder<BufWriter<Compressor>>>),
}

/// Its members have no times, so that equal jobs write equal bytes.
pub(super) struct OutputArchive {
    file: OutputFile,
    writer: Writer,
}

impl OutputArchive {
    pub fn zip(file: OutputFile) -> Result<Self> {
        let writer = Writer::Zip(Box::new(ZipWriter::new(BufWriter::new(file.handle()?))));
        Ok(Self { file, writer })
    }

    pub fn tar(file: OutputFile, compression: Option<Compression>) -> Result<Self> {
        let stream = Compressor::start(file.handle()?, compression).cannot("write", file.path())?;
        Ok(Self { file, writer: Writer::Tar(Box::new(tar::Builder::new(stream))) })
    }

    /// `content` has just been written, so it stands at its end.
    pub fn add(&mut self, name: &str, content: SpooledTempFile) -> Result<()> {
        self.writer.add(name, content).cannot("write", self.file.path())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish().cannot("write", self.file.path())?;
        self.file.finish()
    }
}

impl Writer {
    fn add(&mut self, name: &str, mut content: SpooledTempFile) -> io::Result<()> {
        let length = content.stream_position()?;
        content.rewind()?;
        match self {
            Self::Zip(zip) => {
                zip.start_file(
                    name,
                    SimpleFileOptions::DEFAULT.large_file(length > MAX_SMALL_MEMBER),
                )?;
                io::copy(&mut content, zip).map(drop)
            }
            Self::Tar(tar) => {
                let mut header = tar::Header::new_gnu();
                header.set_size(length);
                header.set_mode(0o644);
                tar.append_data(&mut header, name, content)
            }
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Zip(zip) => Ok(zip.finish()?.into_inner().map(drop)?),
            Self::Tar(tar) => Compressor::finish(tar.into_inner()?),
        }
    }
}
