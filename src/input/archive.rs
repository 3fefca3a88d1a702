//! Compressed streams and archives, read in stored order without unpacking them to disk.

use std::io::{self, BufReader, Read};

/// How many bytes [`Container::sniff`] needs.
pub(super) const MAGIC_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Gzip,
    Tar,
}

/// Takes a member's name, or `None` for the content of a compressed stream. False stops the reading.
pub(super) type Visit<'a> = dyn FnMut(Option<&str>, &mut dyn Read) -> io::Result<bool> + 'a;

impl Container {
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            _ if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) => {
                Some(Self::Tar)
            }
            _ => None,
        }
    }

    pub fn unpack(self, source: &mut dyn Read, visit: &mut Visit) -> io::Result<()> {
        match self {
            Self::Gzip => {
                let source = BufReader::with_capacity(32 << 10, source);
                let decoder = flate2::bufread::MultiGzDecoder::new(source);
                visit(None, &mut BufReader::with_capacity(128 << 10, decoder)).map(drop)
            }
            Self::Tar => unpack_tar(source, visit),
        }
    }
}

fn unpack_tar(source: &mut dyn Read, visit: &mut Visit) -> io::Result<()> {
    let mut archive = tar::Archive::new(BufReader::with_capacity(64 << 10, source));
    // Reading on past the end marks joins concatenated archives, and reaches a gzip's checksum.
    archive.set_ignore_zeros(true);
    for entry in archive.entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let mut member = Exact { left: entry.size(), source: &mut entry };
        if !visit(Some(name.trim_start_matches("./")), &mut member)? {
            break;
        }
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
