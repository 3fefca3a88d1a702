//! Cutting files and streams into batches, in bounded memory.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{Container, MAGIC_LENGTH};
use super::batch::{Batch, Part, Run, identify};
use crate::error::Result;
use crate::format::{Cause, Format, Reject, count_lines, utf16_encoding};

/// About how much text one task gets. A file above it is streamed.
const BATCH_BYTES: usize = 128 << 10;
/// What a file costs besides its bytes, so that empty files fill a batch too.
const PART_BYTES: usize = 256;
const MAX_RECORD_BYTES: usize = 16 << 20;
/// A `.tar.gz` is two deep.
const MAX_NESTING: usize = 6;

pub(super) struct Reader<'a> {
    take: &'a mut dyn FnMut(Batch) -> Result<bool>,
    format: Option<Format>,
    parts: Vec<Part>,
    weight: usize,
    bytes_read: Rc<Cell<u64>>,
    /// What `take` last said.
    verdict: Result<bool>,
}

impl<'a> Reader<'a> {
    pub fn new(format: Option<Format>, take: &'a mut dyn FnMut(Batch) -> Result<bool>) -> Self {
        Self {
            take,
            format,
            parts: Vec::new(),
            weight: 0,
            bytes_read: Rc::default(),
            verdict: Ok(true),
        }
    }

    pub fn has_stopped(&self) -> bool {
        !matches!(self.verdict, Ok(true))
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush();
        self.verdict.map(drop)
    }

    pub fn reject(&mut self, reject: Reject) {
        self.push(Part::Reject(reject), 0);
    }

    /// A pipe has no `length`.
    pub fn file(&mut self, path: PathBuf, length: Option<u64>, named: bool) {
        let name = path.to_string_lossy();
        if let Some(length) = length
            && length <= BATCH_BYTES as u64
            && Format::from_name(&name).is_some()
        {
            self.bytes_read.set(self.bytes_read.get() + length);
            return self.push(Part::Unread { path, length: length as usize }, length as usize);
        }
        match File::open(&path) {
            Ok(mut file) => self.stream(name.into_owned(), &mut file, named),
            Err(error) => self.reject(Reject::of_file(&name, None, Cause::Unreadable, error)),
        }
    }

    pub fn stream(&mut self, name: String, source: &mut dyn Read, named: bool) {
        let mut source = Counted { source, bytes_read: self.bytes_read.clone() };
        if let Err(error) = self.open(&name, &mut source, named, 0) {
            self.reject(match error.raw_os_error() {
                Some(_) => Reject::of_file(&name, None, Cause::Unreadable, error),
                None => Reject::of_file(
                    &name,
                    None,
                    Cause::DamagedArchive,
                    format!("the archive is damaged: {error}"),
                ),
            });
        }
    }

    fn open(
        &mut self,
        name: &str,
        source: &mut dyn Read,
        named: bool,
        depth: usize,
    ) -> io::Result<()> {
        let mut head = Vec::with_capacity(4096);
        let mut ended = read_more(source, &mut head, MAGIC_LENGTH)?;
        if let Some(container) = Container::sniff(&head) {
            if depth == MAX_NESTING {
                let why = format!("archives may be nested {MAX_NESTING} deep at most");
                self.reject(Reject::of_file(name, None, Cause::TooLarge, why));
                return Ok(());
            }
            return container.unpack(&mut head.chain(source), &mut |member, content| {
                match member {
                    Some(member) => {
                        self.open(&format!("{name}/{member}"), content, false, depth + 1)?
                    }
                    None => self.open(name, content, named, depth + 1)?,
                }
                Ok(!self.has_stopped())
            });
        }
        ended = ended || read_more(source, &mut head, BATCH_BYTES)?;
        if ended {
            let weight = head.len();
            self.push(Part::File { name: name.into(), bytes: head, named }, weight);
            return Ok(());
        }
        match utf16_encoding(&head) {
            Some(encoding) => {
                let mut builder = DecodeReaderBytesBuilder::new();
                let mut utf8 =
                    builder.encoding(Some(encoding)).strip_bom(true).build(head.chain(source));
                let mut head = Vec::new();
                read_more(&mut utf8, &mut head, BATCH_BYTES)?;
                self.large_file(name.into(), head, &mut utf8, named)
            }
            None => self.large_file(name.into(), head, source, named),
        }
    }

    /// Sends a file on in runs of whole records. `bytes` is what has been read of it.
    fn large_file(
        &mut self,
        name: Arc<str>,
        mut bytes: Vec<u8>,
        source: &mut dyn Read,
        named: bool,
    ) -> io::Result<()> {
        let format = match identify(&name, &bytes, self.format, named) {
            Ok(format) => format,
            Err(reject) => {
                self.push(reject.map_or(Part::Ignored, |reject| Part::Reject(*reject)), 0);
                return Ok(());
            }
        };
        let (mut first_game, mut first_line, mut ended) = (0, 1, false);
        while !self.has_stopped() {
            let whole_lines = memchr::memrchr2(b'\n', b'\r', &bytes).filter(|_| !ended);
            let mut records = format.split(&bytes[..whole_lines.unwrap_or(bytes.len())]);
            // The last record may go on, so it waits for the next round.
            let cut = if ended { bytes.len() } else { records.pop().map_or(0, |last| last.start) };
            let too_long = records.iter().position(|record| record.len() > MAX_RECORD_BYTES);
            let cut = too_long.map_or(cut, |at| records.split_off(at)[0].start);

            let mut rest = Vec::with_capacity(bytes.len() - cut + BATCH_BYTES);
            rest.extend_from_slice(&bytes[cut..]);
            let (games, lines) = (records.len() as u64, count_lines(&bytes[..cut]));
            if games > 0 {
                self.push(
                    Part::Run(Run {
                        name: name.clone(),
                        format,
                        bytes,
                        records,
                        first_game,
                        first_line,
                    }),
                    cut,
                );
            }
            (first_game, first_line, bytes) = (first_game + games, first_line + lines, rest);
            if bytes.len() > MAX_RECORD_BYTES {
                let why = "a record may be 16 MiB at most; the rest of the file was not read";
                self.reject(Reject::of_file(&name, Some(first_line), Cause::TooLarge, why));
                break;
            }
            if ended {
                break;
            }
            // Doubling keeps the rescanning of one long record linear.
            let wanted = bytes.len().clamp(BATCH_BYTES, MAX_RECORD_BYTES / 4);
            ended = read_much(source, &mut bytes, wanted)?;
        }
        Ok(())
    }

    fn push(&mut self, part: Part, bytes: usize) {
        self.parts.push(part);
        self.weight += bytes + PART_BYTES;
        if self.weight >= BATCH_BYTES * 3 / 4 {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let parts = std::mem::take(&mut self.parts);
        self.weight = 0;
        if !parts.is_empty() && !self.has_stopped() {
            self.verdict = (self.take)(Batch {
                parts,
                format: self.format,
                bytes_read: self.bytes_read.get(),
            });
        }
    }
}

/// Appends up to `length` bytes. True if the source ended first.
fn read_more(source: &mut dyn Read, bytes: &mut Vec<u8>, length: usize) -> io::Result<bool> {
    Ok(source.take(length as u64).read_to_end(bytes)? < length)
}

/// The same in one system call, for a source that probably has that much.
fn read_much(source: &mut dyn Read, bytes: &mut Vec<u8>, length: usize) -> io::Result<bool> {
    let start = bytes.len();
    bytes.resize(start + length, 0);
    let first = match source.read(&mut bytes[start..]) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
        result => result?,
    };
    bytes.truncate(start + first);
    read_more(source, bytes, length - first)
}

struct Counted<'a> {
    source: &'a mut dyn Read,
    bytes_read: Rc<Cell<u64>>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.bytes_read.set(self.bytes_read.get() + length as u64);
        Ok(length)
    }
}
