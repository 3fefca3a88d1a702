//! Compressed streams and archives, read in stored order without unpacking them to disk.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use kifuset_core::decode_text;
use liblzma::stream::Stream;
use sevenz_rust2::{ArchiveReader, EntryDecision, Password};

use super::limit::DecompressionLimit;

/// The largest dictionary that a decoder may allocate. The strongest usual settings need half of it.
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

/// Takes the name and the content of each member. A compressed stream has one member, without a name.
/// It returns false to stop the reading.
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

    /// Hands each member to `visit`. `file` is given if `source` is a file, in which one can seek.
    pub fn unpack(
        self,
        source: &mut dyn Read,
        file: Option<&File>,
        limit: &DecompressionLimit,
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
            (Self::Zstd, _) => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                decoder.window_log_max(MAX_DICTIONARY_KIB.ilog2() + 10)?;
                Box::new(decoder)
            }
            (Self::Tar, _) => return unpack_tar(&mut source, visit),
            (Self::Zip | Self::SevenZip, Some(file)) => {
                return self.unpack_indexed(limit.count_stored(file), limit, visit);
            }
            // These have their index at the end. One in a pipe or in another archive is copied first.
            (Self::Zip | Self::SevenZip, None) => {
                let mut copy = tempfile::SpooledTempFile::new(32 << 20);
                io::copy(&mut source, &mut copy)?;
                return self.unpack_indexed(copy, limit, visit);
            }
        };
        visit(None, &mut BufReader::with_capacity(128 << 10, limit.count_expanded(decoder)))
            .map(drop)
    }

    fn unpack_indexed(
        self,
        mut source: impl Read + Seek,
        limit: &DecompressionLimit,
        visit: &mut Visit,
    ) -> io::Result<()> {
        source.rewind()?;
        let source = BufReader::new(source);
        if self == Self::Zip {
            unpack_zip(source, limit, visit)
        } else {
            unpack_7z(source, limit, visit)
        }
    }
}

/// Japanese Windows stores names in Shift_JIS, and with `\` between folders.
fn member_name(stored: &[u8]) -> String {
    decode_text(stored).0.replace('\\', "/").trim_start_matches("./").to_owned()
}

fn unpack_zip(
    source: impl Read + Seek,
    limit: &DecompressionLimit,
    visit: &mut Visit,
) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(source)?;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        if member.is_file()
            && !visit(Some(&member_name(member.name_raw())), &mut limit.count_expanded(member))?
        {
            break;
        }
    }
    Ok(())
}

fn unpack_7z(
    source: impl Read + Seek,
    limit: &DecompressionLimit,
    visit: &mut Visit,
) -> io::Result<()> {
    let mut archive = ArchiveReader::new_with_memory_limit(
        source,
        Password::empty(),
        MAX_DICTIONARY_KIB as usize,
    )
    .map_err(io::Error::other)?;
    archive.set_thread_count(1);
    let mut visit_member = |name: &str, content: &mut dyn Read| {
        let mut content = limit.count_expanded(content);
        if !visit(Some(&member_name(name.as_bytes())), &mut content)? {
            return Ok(false);
        }
        // The bytes that were not read must be decoded all the same, so they count too.
        io::copy(&mut content, &mut io::sink())?;
        Ok(true)
    };
    let mut goes_on: io::Result<bool> = Ok(true);
    let decoded = archive.for_each_entries_with_decision(|entry, content| {
        if !entry.is_directory() {
            goes_on = visit_member(entry.name(), content);
        }
        Ok(if matches!(goes_on, Ok(true)) { EntryDecision::Continue } else { EntryDecision::Stop })
    });
    goes_on.and(decoded.map_err(io::Error::other))
}

fn unpack_tar(source: &mut dyn Read, visit: &mut Visit) -> io::Result<()> {
    // This one only counts the bytes, to see whether the end mark is there.
    let limit = DecompressionLimit::default();
    let mut archive = tar::Archive::new(limit.count_stored(source));
    // Reading on past the end marks joins concatenated archives, and reaches a gzip's checksum.
    archive.set_ignore_zeros(true);
    let mut members_end = 0;
    for entry in archive.entries()? {
        let mut entry = entry?;
        members_end = entry.raw_file_position().saturating_add(entry.header().entry_size()?);
        let name = member_name(&entry.path_bytes());
        let kind = entry.header().entry_type();
        let go_on = if kind.is_file() {
            visit(Some(&name), &mut ExactLength { left: entry.size(), source: &mut entry })?
        } else if kind.is_hard_link() || kind.is_symlink() {
            // A link has no content in a stream. With this name it is counted as an ignored file.
            visit(Some(&format!("{name} (link)")), &mut io::empty())?
        } else {
            true
        };
        if !go_on {
            return Ok(());
        }
    }
    if limit.bytes_stored() < members_end.saturating_add(TAR_BLOCK) {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it has no end mark"));
    }
    Ok(())
}

/// A reader that fails if its source ends early, so that half a member is never taken for a short game.
struct ExactLength<R> {
    source: R,
    left: u64,
}

impl<R: Read> Read for ExactLength<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it ends inside a member"));
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}
