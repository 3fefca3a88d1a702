//! A slice of the input that one task reads.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Container;
use crate::format::{Cause, Format, RawRecord, Reject, count_lines, utf16_encoding};

pub(super) enum Part {
    /// A small file that has not been opened yet.
    Unread {
        path: PathBuf,
        length: usize,
    },
    /// A whole small file. `named` if the user gave its name, so that it must be a record.
    File {
        name: String,
        bytes: Vec<u8>,
        named: bool,
    },
    Run(Run),
    Reject(Reject),
    Ignored,
}

/// Whole records from the middle of a large file.
pub(super) struct Run {
    pub name: Arc<str>,
    pub format: Format,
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
    pub fn for_each(&self, mut visit: impl FnMut(Item)) {
        let mut buffer = Vec::new();
        for part in &self.parts {
            match part {
                Part::Unread { path, length } => {
                    let name = path.to_string_lossy();
                    match read_small(path, *length, &mut buffer) {
                        Ok(bytes) => self.file(&name, bytes, true, &mut visit),
                        Err(error) => visit(Item::Reject(Reject::of_file(
                            &name,
                            None,
                            Cause::Unreadable,
                            error,
                        ))),
                    }
                }
                Part::File { name, bytes, named } => self.file(name, bytes, *named, &mut visit),
                Part::Run(run) => {
                    let first = (run.first_game, run.first_line);
                    visit_records(
                        &run.name,
                        run.format,
                        &run.bytes,
                        &run.records,
                        first,
                        &mut visit,
                    );
                }
                Part::Reject(reject) => visit(Item::Reject(reject.clone())),
                Part::Ignored => visit(Item::Ignored),
            }
        }
    }

    fn file(&self, name: &str, bytes: &[u8], named: bool, visit: &mut impl FnMut(Item)) {
        let reject = |why| Item::Reject(Reject::of_file(name, Some(1), Cause::UnknownFormat, why));
        if Container::sniff(bytes).is_some() {
            return visit(reject("this is an archive; give it an archive's extension"));
        }
        let text = match utf16_encoding(bytes) {
            Some(encoding) => {
                Cow::Owned(encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes())
            }
            None => Cow::Borrowed(bytes),
        };
        let format = match identify(name, &text, self.format, named) {
            Ok(format) => format,
            Err(part) => return visit(part.map_or(Item::Ignored, |reject| Item::Reject(*reject))),
        };
        let records = format.split(&text);
        if records.is_empty() {
            return visit(reject("the file holds no game"));
        }
        visit_records(name, format, &text, &records, (0, 1), visit);
    }
}

/// The format of a file that starts with `head`. Otherwise its reject, or `None` to ignore it.
pub(super) fn identify(
    name: &str,
    head: &[u8],
    chosen: Option<Format>,
    named: bool,
) -> Result<Format, Option<Box<Reject>>> {
    // macOS keeps the attributes of `a.csa` in `._a.csa`.
    let is_attributes = name.rsplit(['/', '\\']).next().is_some_and(|last| last.starts_with("._"));
    match Format::sniff(head).or_else(|| Format::from_name(name)) {
        _ if is_attributes => Err(None),
        Some(found) => Ok(chosen.unwrap_or(found)),
        None if named => chosen.ok_or_else(|| {
            let why = match head.trim_ascii() {
                [] => "the file is empty",
                _ => "this is not a record in any format that kifuset reads",
            };
            Some(Box::new(Reject::of_file(name, Some(1), Cause::UnknownFormat, why)))
        }),
        None => Err(None),
    }
}

fn visit_records(
    name: &str,
    format: Format,
    bytes: &[u8],
    records: &[Range<usize>],
    (first_game, mut line): (u64, u64),
    visit: &mut impl FnMut(Item),
) {
    let mut counted = 0;
    for (game, record) in (first_game..).zip(records) {
        line += count_lines(&bytes[counted..record.start]);
        counted = record.start;
        visit(Item::Record(&RawRecord::new(format, &bytes[record.clone()], name, game, line)));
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
