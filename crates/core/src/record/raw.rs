//! A record before it is parsed.

use std::borrow::Cow;
use std::cell::OnceCell;

use encoding_rs::Encoding;

use super::{TextEncoding, decode_text};
use crate::{Format, GameName, Labels, SoftMove};

/// What all the records of a file share.
#[derive(Clone, Debug)]
pub struct RecordFile {
    /// The path. For a member of an archive it is the archive's path, `/`, and the member's name.
    pub name: String,
    /// Where in `name` the path below the input starts. `augment` and `convert` lay out their output
    /// folder by that part.
    pub relative_start: usize,
    pub format: Format,
    /// How the file was saved, as far as its first bytes tell.
    pub encoding: TextEncoding,
}

/// The bytes of one record, and where they came from.
pub struct RawRecord<'a> {
    pub file: &'a RecordFile,
    pub bytes: &'a [u8],
    /// The record's index in its file, from 0.
    pub game: u64,
    /// The line of the file on which `bytes` start, from 1.
    pub line: u64,
    /// Set if the record is a row of a dataset. `bytes` are then its packed position.
    pub stored: Option<StoredRow<'a>>,
    decoded: OnceCell<(Cow<'a, str>, &'static Encoding)>,
}

/// The labels of a dataset's row, when a command reads that row as a record.
pub struct StoredRow<'a> {
    pub game: GameName,
    pub labels: Labels,
    pub soft: &'a [SoftMove],
}

impl<'a> RawRecord<'a> {
    #[inline]
    pub fn new(file: &'a RecordFile, bytes: &'a [u8], game: u64, line: u64) -> Self {
        Self { file, bytes, game, line, stored: None, decoded: OnceCell::new() }
    }

    pub fn of_row(
        file: &'a RecordFile,
        position: &'a [u8],
        index: u64,
        row: StoredRow<'a>,
    ) -> Self {
        Self { stored: Some(row), ..Self::new(file, position, index, 0) }
    }

    pub fn is_text(&self) -> bool {
        self.stored.is_none() && !self.file.format.is_binary()
    }

    /// The decoded text. The SGF reader works on `bytes` instead.
    pub fn text(&self) -> &str {
        &self.decoded().0
    }

    /// How the record was saved, so that a copy can be saved in the same way.
    pub fn encoding(&self) -> TextEncoding {
        if self.file.format == Format::Sgf {
            return self.file.encoding.keeping_bytes();
        }
        self.file.encoding.with_charset(self.decoded().1)
    }

    fn decoded(&self) -> &(Cow<'a, str>, &'static Encoding) {
        self.decoded.get_or_init(|| decode_text(self.bytes))
    }
}
