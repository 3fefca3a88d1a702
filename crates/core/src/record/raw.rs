//! A record before it is parsed.

use std::borrow::Cow;
use std::cell::OnceCell;

use encoding_rs::Encoding;

use super::text::count_lines;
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
    /// The text right before `bytes`, and the line on which that text starts. Only an error needs
    /// the record's own line, so the lines of this text are counted late.
    text_before: (&'a [u8], u64),
    line: OnceCell<u64>,
    /// Set if the record is a row of a dataset. `bytes` are then its packed position.
    pub stored: Option<StoredRow<'a>>,
    /// Set if the record has been read before as a game that the user named. It stays that game.
    pub named_game: Option<GameName>,
    decoded: OnceCell<(Cow<'a, str>, &'static Encoding)>,
}

/// The labels of a dataset's row, when a command reads that row as a record.
pub struct StoredRow<'a> {
    pub game: GameName,
    pub labels: Labels,
    pub soft: &'a [SoftMove],
}

impl<'a> RawRecord<'a> {
    /// `bytes` start on this `line` of the file.
    #[inline]
    pub fn new(file: &'a RecordFile, bytes: &'a [u8], game: u64, line: u64) -> Self {
        Self {
            file,
            bytes,
            game,
            text_before: (&[], line),
            line: OnceCell::new(),
            stored: None,
            named_game: None,
            decoded: OnceCell::new(),
        }
    }

    /// Puts `text` between the line that [`RawRecord::new`] was given and the record.
    #[inline]
    pub fn after(self, text: &'a [u8]) -> Self {
        Self { text_before: (text, self.text_before.1), ..self }
    }

    /// The line of the file on which `bytes` start, from 1.
    pub fn line(&self) -> u64 {
        let (text, first_line) = self.text_before;
        *self.line.get_or_init(|| first_line + count_lines(text))
    }

    /// The same, if [`RawRecord::line`] has been called.
    #[inline]
    pub fn counted_line(&self) -> Option<u64> {
        self.line.get().copied()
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
        if !self.is_text() {
            return TextEncoding::BINARY;
        }
        if self.file.format == Format::Sgf {
            return self.file.encoding.keeping_bytes();
        }
        self.file.encoding.with_charset(self.decoded().1)
    }

    fn decoded(&self) -> &(Cow<'a, str>, &'static Encoding) {
        self.decoded.get_or_init(|| decode_text(self.bytes))
    }
}
