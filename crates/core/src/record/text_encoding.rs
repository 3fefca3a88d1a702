//! Saving a copy of a record in the way in which the original was saved.

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

use super::charset::{decode_text, utf16_encoding};
use super::text::line_end;

/// How a text file is saved: its charset, byte order mark and line ends.
#[derive(Clone, Copy, Debug)]
pub struct TextEncoding {
    charset: &'static Encoding,
    has_bom: bool,
    /// `None` saves the bytes as they are, unless the file was UTF-16.
    line_end: Option<&'static str>,
}

impl TextEncoding {
    pub const PLAIN: Self = Self { charset: UTF_8, has_bom: false, line_end: Some("\n") };
    pub const SHIFT_JIS: Self = Self { charset: SHIFT_JIS, ..Self::PLAIN };
    /// For a file that is no text.
    pub(super) const BINARY: Self = Self { line_end: None, ..Self::PLAIN };

    /// `stored` is the start of a file. `text` is the same, with UTF-16 turned into UTF-8.
    pub fn of(stored: &[u8], text: &[u8]) -> Self {
        let line_end = match text[line_end(text, 0)..] {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        };
        Self {
            charset: utf16_encoding(stored).unwrap_or(UTF_8),
            has_bom: Encoding::for_bom(stored).is_some(),
            line_end: Some(line_end),
        }
    }

    /// For a copy that was edited as bytes, and so is in its charset already.
    pub(super) fn keeping_bytes(self) -> Self {
        Self { line_end: None, ..self }
    }

    /// Sets the charset that a record turned out to have, unless its file was UTF-16.
    pub(super) fn with_charset(self, charset: &'static Encoding) -> Self {
        if self.charset == UTF_8 { Self { charset, ..self } } else { self }
    }

    /// The bytes to write for UTF-8 text with LF line ends.
    ///
    /// Text that would not read back the same from Shift_JIS or EUC-JP is saved as UTF-8 instead.
    pub fn encode(self, utf8: &[u8], starts_file: bool) -> Vec<u8> {
        if self.line_end.is_none() && self.charset == UTF_8 {
            return utf8.to_vec();
        }
        let line_end = self.line_end.unwrap_or("\n");
        let bom = if self.has_bom && starts_file { "\u{feff}" } else { "" };
        let mut text = UTF_8.decode_without_bom_handling(utf8).0;
        if line_end != "\n" {
            text = text.replace('\n', line_end).into();
        }
        let text = bom.to_owned() + &text;
        if self.charset == UTF_8 {
            return text.into_bytes();
        }
        if self.charset == UTF_16LE {
            return text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        if self.charset == UTF_16BE {
            return text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        }
        let bytes = self.charset.encode(&text).0;
        if decode_text(&bytes).0 == text { bytes.into_owned() } else { text.into_bytes() }
    }
}
