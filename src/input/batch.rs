//! [`Batch`]: the slice of the inputs that one task reads.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use kifuset_core::{
    Error, Format, RawRecord, RecordFile, RejectKind, TeacherFormat, TextEncoding, utf16_encoding,
};

use super::archive::Container;
use super::batch_reader::TeacherRows;
use super::file::{FileKind, FileName};
use super::formats;
use super::reject::Reject;
use super::saved::SavedRecord;
use super::small_file::SmallFileReader;
use super::stored::{StoredGames, StoredRows};

pub(crate) struct Batch {
    pub(super) parts: Vec<Part>,
    /// The value of `--from`.
    pub(super) format: Option<Format>,
    /// How many stored bytes of the inputs had been read when the batch was cut.
    pub bytes_read: u64,
}

pub(super) enum Part {
    /// A small file that has not been opened yet.
    Unread {
        path: PathBuf,
        name: FileName,
        length: usize,
    },
    /// A whole small file.
    File {
        name: FileName,
        bytes: Vec<u8>,
    },
    Section(Section),
    Saved(Arc<SavedRecord>),
    /// This is always the only part of its batch.
    Stored(StoredPart),
    Reject(Reject),
    /// See [`Item::Ignored`].
    Ignored(String),
}

/// Whole records from the middle of a large file.
pub(super) struct Section {
    pub file: Arc<RecordFile>,
    pub bytes: Vec<u8>,
    /// Where each record lies in `bytes`. This is empty for HCPE and PSV.
    pub records: Vec<Range<usize>>,
    pub start: FilePosition,
}

/// A place in a file of records.
#[derive(Clone, Copy)]
pub(super) struct FilePosition {
    /// The index of the next record.
    pub game: u64,
    pub line: u64,
}

impl FilePosition {
    pub const START: Self = Self { game: 0, line: 1 };
}

/// A piece of a dataset that is an input. All its games come first, and then its rows.
pub(crate) enum StoredPart {
    Games(StoredGames),
    Rows(StoredRows),
}

pub(super) enum Item<'a> {
    Record(&'a RawRecord<'a>),
    Rows(TeacherRows<'a>),
    Reject(Reject),
    /// A file that is plainly not a record, with its extension.
    Ignored(String),
}

impl Batch {
    /// What the batch holds, if it is from a dataset.
    pub fn stored(&self) -> Option<&StoredPart> {
        match &self.parts[..] {
            [Part::Stored(part)] => Some(part),
            _ => None,
        }
    }

    /// The error of a file that failed while the batch was cut.
    pub fn fatal_error(&self) -> Option<Error> {
        self.parts.iter().find_map(|part| match part {
            Part::Reject(reject) => reject.fatal_error(),
            _ => None,
        })
    }

    /// The format, if the batch holds nothing but rows of HCPE, or nothing but rows of PSV.
    pub fn teacher_format(&self) -> Option<TeacherFormat> {
        let format_of = |part: &Part| match part {
            Part::Section(section) => TeacherFormat::of(section.file.format),
            _ => None,
        };
        let first = format_of(self.parts.first()?)?;
        self.parts.iter().all(|part| format_of(part) == Some(first)).then_some(first)
    }

    pub(super) fn for_each(&self, visit: &mut dyn FnMut(Item)) {
        let mut small_files = SmallFileReader::default();
        for part in &self.parts {
            match part {
                Part::Unread { path, name, length } => match small_files.read(path, *length) {
                    Ok(bytes) => self.visit_file(name, bytes, visit),
                    Err(why) => visit(Item::Reject(Reject::unreadable(&name.text, &why))),
                },
                Part::File { name, bytes } => self.visit_file(name, bytes, visit),
                Part::Section(Section { file, bytes, records, start }) => {
                    visit_records(file, bytes, records, *start, visit);
                }
                Part::Saved(record) => visit(Item::Record(&record.raw())),
                Part::Stored(StoredPart::Games(..)) => {}
                Part::Stored(StoredPart::Rows(rows)) => {
                    rows.for_each_record(|row| match row {
                        Ok(raw) => visit(Item::Record(raw)),
                        Err(reject) => visit(Item::Reject(reject)),
                    });
                }
                Part::Reject(reject) => visit(Item::Reject(reject.clone())),
                Part::Ignored(extension) => visit(Item::Ignored(extension.clone())),
            }
        }
    }

    fn visit_file(&self, name: &FileName, bytes: &[u8], visit: &mut dyn FnMut(Item)) {
        let reject = |why| Item::Reject(name.reject(Some(1), RejectKind::UnknownFormat, why));
        if Container::sniff(bytes).is_some() {
            return visit(reject("this is an archive; give it an archive's extension"));
        }
        // Files are cut into records as bytes, which works in every charset but UTF-16.
        let text = match utf16_encoding(bytes) {
            Some(utf16) if name.binary_format(bytes, self.format).is_none() => {
                Cow::Owned(utf16.decode_with_bom_removal(bytes).0.into_owned().into_bytes())
            }
            _ => Cow::Borrowed(bytes),
        };
        let file = match name.identify(&text, TextEncoding::of(bytes, &text), self.format) {
            FileKind::Records(file) => file,
            FileKind::Other => return visit(Item::Ignored(name.extension())),
            FileKind::Rejected(reject) => return visit(Item::Reject(reject)),
        };
        let records = formats::split(file.format, &text);
        if records.is_empty() {
            return visit(reject("the file holds no game"));
        }
        visit_records(&file, &text, &records, FilePosition::START, visit);
    }
}

fn visit_records(
    file: &RecordFile,
    bytes: &[u8],
    records: &[Range<usize>],
    start: FilePosition,
    visit: &mut dyn FnMut(Item),
) {
    if let Some(format) = TeacherFormat::of(file.format) {
        return visit(Item::Rows(TeacherRows { format, bytes, first: start.game, file }));
    }
    let mut line = start.line;
    let mut counted_bytes = 0;
    for (game, record) in (start.game..).zip(records) {
        let raw = RawRecord::new(file, &bytes[record.clone()], game, line);
        let raw = raw.after(&bytes[counted_bytes..record.start]);
        visit(Item::Record(&raw));
        if let Some(counted) = raw.counted_line() {
            line = counted;
            counted_bytes = record.start;
        }
    }
}
