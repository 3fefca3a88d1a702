//! A slice of the input that one task reads.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Container;
use super::stored::StoredRows;
use crate::format::{
    Cause, Format, RawRecord, RecordFile, Reject, Spelling, count_lines, utf16_encoding,
};
use crate::game::Edition;

/// What a file is called.
#[derive(Clone)]
pub(super) struct Name {
    pub text: String,
    /// See [`RecordFile::relative_start`].
    pub relative_start: usize,
    /// The user gave this name, so the file must be a record.
    pub named: bool,
}

impl Name {
    /// The last `relative_length` bytes of the name lie below the input.
    pub fn new(path: &Path, relative_length: usize, named: bool) -> Self {
        let text = path.to_string_lossy().into_owned();
        Self { relative_start: text.len().saturating_sub(relative_length), text, named }
    }

    pub fn member(&self, member: &str) -> Self {
        Self { text: format!("{}/{member}", self.text), named: false, ..*self }
    }

    pub fn binary_format(&self, chosen: Option<Format>) -> Option<Format> {
        chosen.or_else(|| Format::of_content_named(&self.text)).filter(|format| format.is_binary())
    }

    pub fn reject(&self, line: Option<u64>, cause: Cause, why: impl ToString) -> Reject {
        Reject::of_file(&self.text, line, cause, why)
    }
}

pub(super) enum Part {
    /// A small file that has not been opened yet.
    Unread {
        path: PathBuf,
        name: Name,
        length: usize,
    },
    /// A whole small file.
    File {
        name: Name,
        bytes: Vec<u8>,
    },
    Run(Run),
    /// Lines of a dataset's `games.jsonl`.
    StoredGames(Edition, Vec<u8>),
    StoredRows(StoredRows),
    Reject(Reject),
    Ignored,
}

/// Whole records from the middle of a large file.
pub(super) struct Run {
    pub file: Arc<RecordFile>,
    pub bytes: Vec<u8>,
    pub records: Vec<Range<usize>>,
    pub first_game: u64,
    pub first_line: u64,
}

#[derive(Default)]
pub(crate) struct Batch {
    pub(super) parts: Vec<Part>,
    pub(super) format: Option<Format>,
    /// How much of the inputs, as stored, had been read when the batch was cut.
    pub bytes_read: u64,
}

pub(crate) enum Item<'a> {
    Record(&'a RawRecord<'a>),
    Reject(Reject),
    /// A file that is plainly not a record.
    Ignored,
}

impl Batch {
    /// The lines of `games.jsonl` that the batch consists of, if it is from a dataset.
    pub fn stored_games(&self) -> Option<(Edition, &[u8])> {
        if let [Part::StoredGames(game, lines)] = &self.parts[..] {
            Some((*game, lines))
        } else {
            None
        }
    }

    /// The rows that the batch consists of, if it is from a dataset.
    pub fn stored_rows(&self) -> Option<&StoredRows> {
        if let [Part::StoredRows(rows)] = &self.parts[..] { Some(rows) } else { None }
    }

    pub fn for_each(&self, mut visit: impl FnMut(Item)) {
        let mut buffer = Vec::new();
        for part in &self.parts {
            match part {
                Part::Unread { path, name, length } => match read_small(path, *length, &mut buffer)
                {
                    Ok(bytes) => self.file(name, bytes, &mut visit),
                    Err(error) => visit(Item::Reject(name.reject(None, Cause::Unreadable, error))),
                },
                Part::File { name, bytes } => self.file(name, bytes, &mut visit),
                Part::Run(run) => visit_records(
                    &run.file,
                    &run.bytes,
                    &run.records,
                    (run.first_game, run.first_line),
                    &mut visit,
                ),
                Part::StoredGames(..) => {}
                Part::StoredRows(rows) => rows.visit(&mut visit),
                Part::Reject(reject) => visit(Item::Reject(reject.clone())),
                Part::Ignored => visit(Item::Ignored),
            }
        }
    }

    fn file(&self, name: &Name, bytes: &[u8], visit: &mut impl FnMut(Item)) {
        let reject = |why| Item::Reject(name.reject(Some(1), Cause::UnknownFormat, why));
        if Container::sniff(bytes).is_some() {
            return visit(reject("this is an archive; give it an archive's extension"));
        }
        let text = match utf16_encoding(bytes).filter(|_| name.binary_format(self.format).is_none())
        {
            Some(encoding) => {
                Cow::Owned(encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes())
            }
            None => Cow::Borrowed(bytes),
        };
        let file = match identify(name, &text, Spelling::of(bytes, &text), self.format) {
            Ok(file) => file,
            Err(part) => return visit(part.map_or(Item::Ignored, |reject| Item::Reject(*reject))),
        };
        let records = file.format.split(&text);
        if records.is_empty() {
            return visit(reject("the file holds no game"));
        }
        visit_records(&file, &text, &records, (0, 1), visit);
    }
}

/// Describes a file that starts with `head`. Otherwise gives its reject, or `None` to ignore it.
pub(super) fn identify(
    name: &Name,
    head: &[u8],
    spelling: Spelling,
    chosen: Option<Format>,
) -> Result<RecordFile, Option<Box<Reject>>> {
    // macOS keeps the attributes of `a.csa` in `._a.csa`.
    let is_attributes =
        name.text.rsplit(['/', '\\']).next().is_some_and(|last| last.starts_with("._"));
    let promised = Format::of_content_named(&name.text);
    let past_text = |is_likely: bool| is_likely.then(|| Format::sniff_past_text(head)).flatten();
    let found = name
        .binary_format(chosen)
        .or_else(|| past_text(promised == Some(Format::Sgf)))
        .or_else(|| Format::sniff(head));
    let format = match found.or(promised).or_else(|| past_text(name.named)) {
        _ if is_attributes => return Err(None),
        // A game of no moves looks the same in both.
        Some(Format::Kif) if promised == Some(Format::Ki2) && !head.contains(&b'(') => {
            chosen.unwrap_or(Format::Ki2)
        }
        Some(found) => chosen.unwrap_or(found),
        None if name.named => chosen.ok_or_else(|| {
            let why = match head.trim_ascii() {
                [] => "the file is empty",
                _ => "this is not a record in any format that kifuset reads; a binary one needs its extension or --from",
            };
            Some(Box::new(name.reject(Some(1), Cause::UnknownFormat, why)))
        })?,
        None => return Err(None),
    };
    Ok(RecordFile {
        name: name.text.clone(),
        relative_start: name.relative_start,
        format,
        spelling,
    })
}

fn visit_records(
    file: &RecordFile,
    bytes: &[u8],
    records: &[Range<usize>],
    (first_game, mut line): (u64, u64),
    visit: &mut impl FnMut(Item),
) {
    let mut counted = 0;
    for (game, record) in (first_game..).zip(records) {
        line +=
            if file.format.is_binary() { 0 } else { count_lines(&bytes[counted..record.start]) };
        counted = record.start;
        visit(Item::Record(&RawRecord::new(file, &bytes[record.clone()], game, line)));
    }
}

/// Asks for a byte more than the file had, so that one read usually proves that it has ended.
fn read_small<'a>(path: &Path, length: usize, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    let mut file = File::open(path)?;
    buffer.resize(length + 1, 0);
    let filled = file.read(buffer)?;
    buffer.truncate(filled);
    if filled != length {
        file.read_to_end(buffer)?;
    }
    Ok(buffer)
}
