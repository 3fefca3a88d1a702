//! Compressed streams and archives, read in stored order without unpacking them to disk.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use kifuset_core::decode_text;
use sevenz_rust2::{ArchiveReader, EntryDecision, Password};

use super::decompress::{Compression, MAX_DICTIONARY_KIB, dictionary_error};
use super::limit::DecompressionLimit;

/// The usual extensions of archives and compressed files. Only the content decides how one is read.
pub(crate) const ARCHIVE_EXTENSIONS: [&str; 12] =
    ["gz", "tgz", "bz2", "tbz", "tbz2", "xz", "txz", "zst", "tzst", "tar", "zip", "7z"];

const TAR_BLOCK: u64 = 512;
/// How many bytes [`Container::sniff`] needs.
pub(super) const MAGIC_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Compressed(Compression),
    Tar,
    Zip,
    SevenZip,
}

/// Takes the name and the content of each member. A compressed stream has one member, without a name.
/// It returns false to stop the reading.
pub(super) type Visit<'a> = dyn FnMut(Option<&str>, Content) -> io::Result<bool> + 'a;

pub(super) enum Content<'a> {
    Readable(&'a mut dyn Read),
    Encrypted,
}

pub(super) fn has_archive_extension(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ARCHIVE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

impl Container {
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Some(Self::SevenZip),
            _ if is_tar_header(head) => Some(Self::Tar),
            _ => Compression::sniff(head).map(Self::Compressed),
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
        match (self, file) {
            (Self::Compressed(compression), _) => {
                let expanded = limit.count_expanded(compression.decoder(source)?);
                visit(None, Content::Readable(&mut BufReader::with_capacity(128 << 10, expanded)))
                    .map(drop)
            }
            (Self::Tar, _) => unpack_tar(&mut source, visit),
            (Self::Zip | Self::SevenZip, Some(file)) => {
                self.unpack_indexed(limit.count_stored(file), limit, visit)
            }
            // These have their index at the end. One in a pipe or in another archive is copied first.
            (Self::Zip | Self::SevenZip, None) => {
                let mut copy = tempfile::SpooledTempFile::new(32 << 20);
                io::copy(&mut source, &mut copy)?;
                self.unpack_indexed(copy, limit, visit)
            }
        }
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

/// The oldest form of tar has no magic word. It shows only in the checksum of its header.
fn is_tar_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..TAR_BLOCK as usize) else { return false };
    let header = tar::Header::from_byte_slice(block);
    let has_right_checksum = |stored| {
        let mut computed = header.clone();
        computed.set_cksum();
        computed.cksum().is_ok_and(|computed| computed == stored)
    };
    block[..257].contains(&0)
        && (&block[257..262] == b"ustar" || header.cksum().is_ok_and(has_right_checksum))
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
    if archive.has_duplicate_names() {
        // The index keeps only one member of each name, so the members are read one after another.
        let mut source = archive.into_inner();
        source.rewind()?;
        while let Some(member) = zip::read::read_zipfile_from_stream(&mut source)? {
            if !visit_zip_member(member, limit, visit)? {
                break;
            }
        }
        return Ok(());
    }
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index)?;
        let goes_on = if entry.encrypted() && entry.is_file() {
            visit(Some(&member_name(entry.name_raw())), Content::Encrypted)?
        } else {
            entry.is_dir() || visit_zip_member(archive.by_index(index)?, limit, visit)?
        };
        if !goes_on {
            break;
        }
    }
    Ok(())
}

fn visit_zip_member(
    member: zip::read::ZipFile<impl Read>,
    limit: &DecompressionLimit,
    visit: &mut Visit,
) -> io::Result<bool> {
    let name = member_name(member.name_raw());
    if member.is_symlink() {
        visit_link(&name, visit)
    } else if member.is_file() {
        visit(Some(&name), Content::Readable(&mut limit.count_expanded(member)))
    } else {
        Ok(true)
    }
}

/// A link has no content of its own. With this name it is counted as an ignored file.
fn visit_link(name: &str, visit: &mut Visit) -> io::Result<bool> {
    visit(Some(&format!("{name} (link)")), Content::Readable(&mut io::empty()))
}

fn error_of_7z(error: sevenz_rust2::Error) -> io::Error {
    use sevenz_rust2::Error::{MaxMemLimited, PasswordRequired, UnsupportedCompressionMethod};
    let unsupported = |why: String| io::Error::new(io::ErrorKind::Unsupported, why);
    match error {
        MaxMemLimited { .. } => dictionary_error(),
        PasswordRequired => unsupported("the archive is encrypted".into()),
        UnsupportedCompressionMethod(method) if method.contains("AES") => {
            unsupported("the archive is encrypted".into())
        }
        UnsupportedCompressionMethod(method) => {
            unsupported(format!("kifuset cannot unpack the method {method}"))
        }
        other => io::Error::other(other),
    }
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
    .map_err(error_of_7z)?;
    archive.set_thread_count(1);
    let mut visit_member = |name: &str, content: &mut dyn Read| {
        let mut content = limit.count_expanded(content);
        if !visit(Some(&member_name(name.as_bytes())), Content::Readable(&mut content))? {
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
    goes_on.and(decoded.map_err(error_of_7z))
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
        let go_on = if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            let mut content = ExactLength { left: entry.size(), source: &mut entry };
            visit(Some(&name), Content::Readable(&mut content))?
        } else if kind.is_hard_link() || kind.is_symlink() {
            visit_link(&name, visit)?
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
