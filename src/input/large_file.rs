//! Reading a large file piece by piece, and cutting it between its records.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use kifuset_core::text::count_lines;
use kifuset_core::{Format, FormatFamily, RecordFile, RejectKind, TeacherFormat};

use super::batch::{FilePosition, Section};
use super::formats;
use super::reject::Reject;

/// How much is read at a time.
pub(super) const READ_BYTES: usize = 128 << 10;
const MAX_RECORD_BYTES: usize = 16 << 20;

pub(super) struct LargeFile {
    file: Arc<RecordFile>,
    /// The bytes that have been read, but not yet cut off.
    bytes: Vec<u8>,
    /// Where in the file `bytes` start.
    start: FilePosition,
    has_ended: bool,
    /// Whether `bytes` start inside a record that was rejected as too long.
    is_in_long_record: bool,
}

impl LargeFile {
    pub fn new(file: RecordFile, head: Vec<u8>) -> Self {
        Self {
            file: Arc::new(file),
            bytes: head,
            start: FilePosition::START,
            has_ended: false,
            is_in_long_record: false,
        }
    }

    /// Cuts off the records that have been read whole. `None` if there is none yet.
    pub fn cut_records(&mut self) -> Option<Result<Section, Box<Reject>>> {
        if let Some(format) = TeacherFormat::of(self.file.format) {
            return self.cut_rows(format.row_bytes()).map(Ok);
        }
        let (mut records, end) = whole_records(self.file.format, &self.bytes, self.has_ended);
        if self.is_in_long_record && records.first().is_some_and(|rest| rest.start == 0) {
            records.remove(0);
        }
        if end > 0 {
            self.is_in_long_record = false;
        }
        if records.is_empty() && self.bytes.len() - end > MAX_RECORD_BYTES {
            return self.skip_long_record(end).map(|reject| Err(Box::new(reject)));
        }
        let start = self.start;
        let bytes = self.cut(end, records.len());
        if !records.is_empty() {
            return Some(Ok(Section { file: self.file.clone(), bytes, records, start }));
        }
        if self.has_ended && start.game == 0 {
            let why = "the file holds no game";
            let reject = Reject::of_file(&self.file.name, Some(1), RejectKind::UnknownFormat, why);
            return Some(Err(Box::new(reject)));
        }
        None
    }

    /// Rows of a fixed size need no list of their places. At the end of the file, one may be cut short.
    fn cut_rows(&mut self, row_bytes: usize) -> Option<Section> {
        let start = self.start;
        let rows = self.bytes.len() / row_bytes;
        let bytes =
            self.cut(if self.has_ended { self.bytes.len() } else { rows * row_bytes }, rows);
        (!bytes.is_empty()).then(|| Section {
            file: self.file.clone(),
            bytes,
            records: Vec::new(),
            start,
        })
    }

    /// Reads more of the file. Returns false if nothing is left to cut.
    pub fn read_on(&mut self, source: &mut dyn Read) -> io::Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        // A long record is scanned again after each read. Doubling the size keeps that linear.
        let doubled = self.bytes.len().max(READ_BYTES);
        let up_to_limit = (MAX_RECORD_BYTES + 1).saturating_sub(self.bytes.len()).max(1);
        self.has_ended = read_at_once(source, &mut self.bytes, doubled.min(up_to_limit))?;
        Ok(true)
    }

    /// Drops the bytes of a record that is too long, and rejects it if that has not been done yet.
    fn skip_long_record(&mut self, record_start: usize) -> Option<Reject> {
        let has_lines = formats::has_lines(self.file.format);
        let mut reject = None;
        if !self.is_in_long_record {
            let text_start = self.bytes.len() - self.bytes[record_start..].trim_ascii_start().len();
            let line = self.start.line + count_lines(&self.bytes[..text_start]);
            let why = if has_lines {
                "a record may be 16 MiB at most"
            } else {
                "a record may be 16 MiB at most, and the file is read no further"
            };
            let of_file = Reject::of_file(&self.file.name, Some(line), RejectKind::TooLarge, why);
            reject = Some(Reject { game: Some(self.start.game), ..of_file });
            self.start.game += 1;
        }
        // Without lines, nothing marks where the next record starts.
        self.has_ended |= !has_lines;
        self.is_in_long_record = true;
        // A last CR stays, so that a CRLF that is read in two pieces counts as one line break.
        self.cut(self.bytes.len() - usize::from(self.bytes.ends_with(b"\r")), 0);
        reject
    }

    /// Takes the first `end` bytes, which hold this many records.
    fn cut(&mut self, end: usize, records: usize) -> Vec<u8> {
        let mut rest = Vec::with_capacity(self.bytes.len() - end + READ_BYTES);
        rest.extend_from_slice(&self.bytes[end..]);
        self.bytes.truncate(end);
        self.start.game += records as u64;
        if !self.file.format.is_binary() {
            self.start.line += count_lines(&self.bytes);
        }
        std::mem::replace(&mut self.bytes, rest)
    }
}

/// The records that are known to be complete, and where the rest of `bytes` starts.
fn whole_records(format: Format, bytes: &[u8], has_ended: bool) -> (Vec<Range<usize>>, usize) {
    if has_ended {
        return (formats::split(format, bytes), bytes.len());
    }
    let last_break =
        if formats::has_lines(format) { memchr::memrchr2(b'\n', b'\r', bytes) } else { None };
    let mut records = formats::split(format, &bytes[..last_break.unwrap_or(bytes.len())]);
    let end = match last_break {
        // A record of USI ends with its line. The line break stays, because it may be half a CRLF.
        Some(at) if format.family() == FormatFamily::Usi => {
            at - usize::from(bytes[..=at].ends_with(b"\r\n"))
        }
        // In any other format, the last record may go on.
        _ => records.pop().map_or(0, |last| last.start),
    };
    (records, end)
}

/// Appends up to `length` bytes. Returns true if the source ended first.
pub(super) fn read_more(
    source: &mut dyn Read,
    bytes: &mut Vec<u8>,
    length: usize,
) -> io::Result<bool> {
    Ok(source.take(length as u64).read_to_end(bytes)? < length)
}

/// The same in one system call, for a source that probably has that much.
fn read_at_once(source: &mut dyn Read, bytes: &mut Vec<u8>, length: usize) -> io::Result<bool> {
    let start = bytes.len();
    bytes.resize(start + length, 0);
    let filled = match source.read(&mut bytes[start..]) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
        result => result?,
    };
    bytes.truncate(start + filled);
    read_more(source, bytes, length - filled)
}
