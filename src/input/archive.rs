//! Compressed streams and archives, read in stored order without unpacking them to disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use liblzma::stream::Stream;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use sevenz_rust2::{ArchiveReader, EntryDecision, Password};

use super::meter::Meter;
use crate::format::decode_name;

/// The most that a decoder may ask for. The strongest usual settings need half of it.
const MAX_DICTIONARY_KIB: u32 = 512 << 10;

const TAR_BLOCK: u64 = 512;
/// How many bytes [`Container::sniff`] needs.
pub(super) const MAGIC_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Gzip,
    Xz,
    Zstd,
    Tar,
    Zip,
    SevenZip,
}

/// Takes a member's name, or `None` for the content of a compressed stream. False stops the reading.
pub(super) type Visit<'a> = dyn FnMut(Option<&str>, &mut dyn Read) -> io::Result<bool> + 'a;

impl Container {
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, 0..0x20, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Some(Self::SevenZip),
            _ if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) => {
                Some(Self::Tar)
            }
            _ => None,
        }
    }

    /// `file` is the same as `source`, where that can seek.
    pub fn unpack(
        self,
        source: &mut dyn Read,
        file: Option<&File>,
        meter: &Meter,
        visit: &mut Visit,
    ) -> io::Result<()> {
        let mut source = BufReader::with_capacity(32 << 10, source);
        let decoder: Box<dyn Read> = match (self, file) {
            (Self::Gzip, _) => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            (Self::Xz, _) => {
                // The decoder's own state counts towards its limit.
                let memory = (u64::from(MAX_DICTIONARY_KIB) << 10) + (1 << 20);
                let stream = Stream::new_stream_decoder(memory, liblzma::stream::CONCATENATED)?;
                Box::new(liblzma::bufread::XzDecoder::new_stream(source, stream))
            }
            (Self::Zstd, _) => Box::new(ZstdFrames::new(source)),
            (Self::Tar, _) => return unpack_tar(&mut source, visit),
            (Self::Zip | Self::SevenZip, Some(file)) => {
                return self.unpack_indexed(meter.stored(file), meter, visit);
            }
            // Their index is at the end, so one in a pipe or in another archive has to be held.
            (Self::Zip | Self::SevenZip, None) => {
                let mut held = tempfile::SpooledTempFile::new(32 << 20);
                io::copy(&mut source, &mut held)?;
                return self.unpack_indexed(held, meter, visit);
            }
        };
        visit(None, &mut BufReader::with_capacity(128 << 10, meter.expanded(decoder))).map(drop)
    }

    fn unpack_indexed(
        self,
        mut source: impl Read + Seek,
        meter: &Meter,
        visit: &mut Visit,
    ) -> io::Result<()> {
        source.rewind()?;
        let source = BufReader::new(source);
        if self == Self::Zip {
            unpack_zip(source, meter, visit)
        } else {
            unpack_7z(source, meter, visit)
        }
    }
}

fn member_name(stored: &[u8]) -> String {
    decode_name(stored).replace('\\', "/").trim_start_matches("./").to_owned()
}

fn unpack_zip(source: impl Read + Seek, meter: &Meter, visit: &mut Visit) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(source)?;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        if member.is_file()
            && !visit(Some(&member_name(member.name_raw())), &mut meter.expanded(member))?
        {
            break;
        }
    }
    Ok(())
}

fn unpack_7z(source: impl Read + Seek, meter: &Meter, visit: &mut Visit) -> io::Result<()> {
    let mut archive = ArchiveReader::new_with_memory_limit(
        source,
        Password::empty(),
        MAX_DICTIONARY_KIB as usize,
    )
    .map_err(io::Error::other)?;
    archive.set_thread_count(1);
    let mut outcome = Ok(true);
    let decoded = archive.for_each_entries_with_decision(|entry, content| {
        if !entry.is_directory() {
            let mut content = meter.expanded(content);
            // What is not read must still be decoded, and so it counts.
            outcome = visit(Some(&member_name(entry.name().as_bytes())), &mut content).and_then(
                |go_on| Ok(go_on && io::copy(&mut content, &mut io::sink()).map(|_| true)?),
            );
        }
        Ok(if matches!(outcome, Ok(true)) { EntryDecision::Continue } else { EntryDecision::Stop })
    });
    outcome.and(decoded.map_err(io::Error::other))
}

/// The decoder stops after one frame and checks no checksum, and a file may have many frames.
struct ZstdFrames<R> {
    source: R,
    decoder: FrameDecoder,
}

impl<R: BufRead> ZstdFrames<R> {
    fn new(source: R) -> Self {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(u64::from(MAX_DICTIONARY_KIB) << 10);
        Self { source, decoder }
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if !self.decoder.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBytes(buffer.len());
                self.decoder.decode_blocks(&mut self.source, strategy).map_err(io::Error::other)?;
                continue;
            }
            if self
                .decoder
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.decoder.get_calculated_checksum())
            {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.decoder.reset(&mut self.source) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut (&mut self.source).take(length.into()), &mut io::sink())?;
                }
                result => result.map_err(io::Error::other)?,
            }
        }
        self.decoder.read(buffer)
    }
}

fn unpack_tar(source: &mut dyn Read, visit: &mut Visit) -> io::Result<()> {
    let meter = Meter::default();
    let mut archive = tar::Archive::new(meter.stored(source));
    // Reading on past the end marks joins concatenated archives, and reaches a gzip's checksum.
    archive.set_ignore_zeros(true);
    let mut members_end = 0;
    for entry in archive.entries()? {
        let mut entry = entry?;
        members_end = entry.raw_file_position().saturating_add(entry.header().entry_size()?);
        let (name, kind) = (member_name(&entry.path_bytes()), entry.header().entry_type());
        let go_on = match kind.is_file() {
            true => visit(Some(&name), &mut Exact { left: entry.size(), source: &mut entry })?,
            // A link has no content in a stream. Under this name it is counted as ignored.
            false if kind.is_hard_link() || kind.is_symlink() => {
                visit(Some(&format!("{name} (link)")), &mut io::empty())?
            }
            false => true,
        };
        if !go_on {
            return Ok(());
        }
    }
    if meter.bytes_stored() < members_end.saturating_add(TAR_BLOCK) {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it has no end mark"));
    }
    Ok(())
}

/// Fails if the source ends early, so that half a member is never taken for a short game.
struct Exact<R> {
    source: R,
    left: u64,
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it ends inside a member"));
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}
