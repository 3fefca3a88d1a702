//! Cutting files and streams into batches, in bounded memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{Container, MAGIC_LENGTH};
use super::batch::{Batch, Name, Part, Run, identify};
use super::meter::Meter;
use crate::error::Result;
use crate::format::{Cause, Format, Reject, Spelling, count_lines, utf16_encoding};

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
    /// Of the files that are done with, and of the one that is open.
    bytes_read: u64,
    meter: Rc<Meter>,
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
            bytes_read: 0,
            meter: Rc::default(),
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
    pub fn file(&mut self, path: PathBuf, name: Name, length: Option<u64>) {
        if let Some(length) = length
            && let Some(format) = Format::from_name(&name.text)
            && length <= (BATCH_BYTES / format.weight()) as u64
        {
            self.bytes_read += length;
            let length = length as usize;
            return self.push(Part::Unread { path, name, length }, length * format.weight());
        }
        match File::open(&path) {
            Ok(file) => self.stream(name, length.map(|length| (&file, length)), &mut &file),
            Err(error) => self.reject(name.reject(None, Cause::Unreadable, error)),
        }
    }

    /// `seekable` is the same as `source`, with its length, unless that is a pipe.
    pub fn stream(&mut self, name: Name, seekable: Option<(&File, u64)>, source: &mut dyn Read) {
        self.meter = Rc::new(Meter::new(seekable.map(|(_, length)| length)));
        let meter = self.meter.clone();
        let result = self.open(&name, &mut meter.stored(source), seekable.map(|(file, _)| file), 0);
        self.bytes_read += std::mem::take(&mut self.meter).bytes_stored();
        match result {
            Ok(()) => {}
            Err(error) if meter.has_tripped() => {
                self.reject(name.reject(None, Cause::TooLarge, error))
            }
            Err(error) if error.raw_os_error().is_some() => {
                self.reject(name.reject(None, Cause::Unreadable, error))
            }
            Err(error) => self.reject(name.reject(
                None,
                Cause::DamagedArchive,
                format!("the archive is damaged: {error}"),
            )),
        }
    }

    fn open(
        &mut self,
        name: &Name,
        source: &mut dyn Read,
        file: Option<&File>,
        depth: usize,
    ) -> io::Result<()> {
        let mut head = Vec::with_capacity(4096);
        let mut ended = read_more(source, &mut head, MAGIC_LENGTH)?;
        if let Some(container) = Container::sniff(&head) {
            if depth == MAX_NESTING {
                let why = format!("archives may be nested {MAX_NESTING} deep at most");
                self.reject(name.reject(None, Cause::TooLarge, why));
                return Ok(());
            }
            let meter = self.meter.clone();
            return container.unpack(
                &mut head.chain(source),
                file,
                &meter,
                &mut |member, content| {
                    self.open(
                        &member.map_or_else(|| name.clone(), |member| name.member(member)),
                        content,
                        None,
                        depth + 1,
                    )?;
                    Ok(!self.has_stopped())
                },
            );
        }
        ended = ended || read_more(source, &mut head, BATCH_BYTES)?;
        let format = self
            .format
            .or_else(|| Format::of_content_named(&name.text))
            .or_else(|| Format::sniff(&head));
        let weight = head.len() * format.map_or(1, Format::weight);
        if ended && weight <= BATCH_BYTES + MAGIC_LENGTH {
            self.push(Part::File { name: name.clone(), bytes: head }, weight);
            return Ok(());
        }
        match utf16_encoding(&head).filter(|_| name.binary_format(self.format).is_none()) {
            Some(encoding) => {
                let mut builder = DecodeReaderBytesBuilder::new();
                let mut utf8 =
                    builder.encoding(Some(encoding)).strip_bom(true).build(head.chain(source));
                let mut text = Vec::new();
                read_more(&mut utf8, &mut text, BATCH_BYTES)?;
                self.large_file(name, Spelling::of(&head, &text), text, &mut utf8)
            }
            None => self.large_file(name, Spelling::of(&head, &head), head, source),
        }
    }

    /// Sends a file on in runs of whole records. `bytes` is what has been read of it.
    fn large_file(
        &mut self,
        name: &Name,
        spelling: Spelling,
        mut bytes: Vec<u8>,
        source: &mut dyn Read,
    ) -> io::Result<()> {
        let file = match identify(name, &bytes, spelling, self.format) {
            Ok(file) => Arc::new(file),
            Err(reject) => {
                self.push(reject.map_or(Part::Ignored, |reject| Part::Reject(*reject)), 0);
                return Ok(());
            }
        };
        let (mut first_game, mut first_line, mut ended, mut skipping) = (0, 1, false, false);
        while !self.has_stopped() {
            let (mut records, mut cut) = whole_records(file.format, &bytes, ended);
            // What is left of a record that was too long is not a record.
            if skipping && records.first().is_some_and(|tail| tail.start == 0) {
                records.remove(0);
            }
            skipping = skipping && cut == 0;
            let games = records.len() as u64;
            if games == 0 && bytes.len() - cut > MAX_RECORD_BYTES {
                if !skipping {
                    let line = first_line
                        + count_lines(
                            &bytes[..bytes.len() - bytes[cut..].trim_ascii_start().len()],
                        );
                    let why = match file.format.has_lines() {
                        true => "a record may be 16 MiB at most",
                        false => "a record may be 16 MiB at most, and the file is read no further",
                    };
                    let reject = name.reject(Some(line), Cause::TooLarge, why);
                    self.reject(Reject { game: Some(first_game), ..reject });
                    first_game += 1;
                }
                if !file.format.has_lines() {
                    // Nothing marks where the next record starts.
                    break;
                }
                (cut, skipping) = (bytes.len() - usize::from(bytes.ends_with(b"\r")), true);
            }
            let mut rest = Vec::with_capacity(bytes.len() - cut + BATCH_BYTES);
            rest.extend_from_slice(&bytes[cut..]);
            let lines = count_lines(&bytes[..cut]);
            if games > 0 {
                self.push_run(
                    Run { file: file.clone(), bytes, records, first_game, first_line },
                    cut,
                );
            } else if ended && first_game == 0 {
                self.reject(name.reject(Some(1), Cause::UnknownFormat, "the file holds no game"));
            }
            (first_game, first_line, bytes) = (first_game + games, first_line + lines, rest);
            if ended {
                break;
            }
            // Doubling keeps the rescanning of one long record linear.
            let wanted = bytes
                .len()
                .max(BATCH_BYTES)
                .min((MAX_RECORD_BYTES + 1).saturating_sub(bytes.len()).max(1));
            ended = read_much(source, &mut bytes, wanted)?;
        }
        Ok(())
    }

    /// A heavy format's run is cut further, so that its rows take no more memory than another's.
    fn push_run(&mut self, run: Run, length: usize) {
        let weight = run.file.format.weight();
        if weight == 1 {
            return self.push(Part::Run(run), length);
        }
        let (mut first_game, mut first_line, mut done) = (run.first_game, run.first_line, 0);
        let stretch = |record: &Range<usize>| record.start * weight / BATCH_BYTES;
        for group in run.records.chunk_by(|a, b| stretch(a) == stretch(b)) {
            let bytes = run.bytes[done..group[group.len() - 1].end].to_vec();
            let records =
                group.iter().map(|record| record.start - done..record.end - done).collect();
            let (length, lines) = (bytes.len(), count_lines(&bytes));
            self.push(
                Part::Run(Run { file: run.file.clone(), bytes, records, first_game, first_line }),
                length * weight,
            );
            (first_game, first_line, done) =
                (first_game + group.len() as u64, first_line + lines, done + length);
        }
    }

    pub fn push_alone(&mut self, part: Part) {
        self.flush();
        self.push(part, BATCH_BYTES);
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
                bytes_read: self.bytes_read + self.meter.bytes_stored(),
            });
        }
    }
}

/// The records that are known to be complete, and where the rest of `bytes` starts.
fn whole_records(format: Format, bytes: &[u8], ended: bool) -> (Vec<Range<usize>>, usize) {
    if ended {
        return (format.split(bytes), bytes.len());
    }
    let last_break = memchr::memrchr2(b'\n', b'\r', bytes).filter(|_| format.has_lines());
    let mut records = format.split(&bytes[..last_break.unwrap_or(bytes.len())]);
    let cut = match format {
        Format::Usi if last_break.is_some() => records.last().map_or(0, |last| last.end),
        _ => records.pop().map_or(0, |last| last.start),
    };
    (records, cut)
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
