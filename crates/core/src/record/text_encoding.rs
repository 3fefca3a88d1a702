//! Turning the bytes of a record into text, and saving a copy in the same way.

use std::borrow::Cow;

use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

use super::text::{UTF8_BOM, line_end};

/// How much of a record is tried in each encoding, from its first byte that is not ASCII.
const EVIDENCE: usize = 8192;
/// This much is tried first, and usually gives one encoding a clear lead.
const FIRST_EVIDENCE: usize = 160;
const CLEAR_LEAD: i64 = 60;

/// UTF-8 if it is valid, else the encoding in which it reads most like Japanese. What a file
/// declares is ignored, because saving it again falsifies that.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return (text.into(), UTF_8);
    }
    let foreign = &bytes[Encoding::ascii_valid_up_to(bytes)..];
    let ranked = |length: usize| {
        let evidence = &foreign[..foreign.len().min(length)];
        let likelihood = |encoding: &'static Encoding| {
            encoding.decode_without_bom_handling(evidence).0.chars().map(plausibility).sum::<i64>()
        };
        // The last of equals wins.
        let mut ranking =
            [UTF_8, EUC_JP, SHIFT_JIS].map(|encoding| (likelihood(encoding), encoding));
        ranking.sort_by_key(|(likelihood, _)| *likelihood);
        (ranking[2].1, ranking[2].0 - ranking[1].0)
    };
    let encoding = match ranked(FIRST_EVIDENCE) {
        _ if bytes.starts_with(UTF8_BOM) => UTF_8,
        (encoding, lead) if lead >= CLEAR_LEAD => encoding,
        _ => ranked(EVIDENCE).0,
    };
    (encoding.decode_without_bom_handling(bytes).0, encoding)
}

/// EUC-JP read as Shift_JIS is full of half-width katakana, and UTF-8 of 縺, 繧 and 繝.
fn plausibility(letter: char) -> i64 {
    match letter {
        '\0'..='\x7f' => 0,
        char::REPLACEMENT_CHARACTER | '\u{80}'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' => -8,
        '\u{ff61}'..='\u{ff9f}' | '縺' | '繧' | '繝' => -1,
        '手' | '歩' | '：' | '▲' | '△' | '棋' | '先' | '後' => 8,
        '\u{3040}'..='\u{30ff}' => 3,
        _ => 1,
    }
}

/// By the byte order mark or, without one, by the zero bytes beside ASCII line breaks.
pub fn utf16_encoding(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let head = &head[..head.len().min(512)];
    memchr::memchr(0, head)?;
    let ascii_units = |zero_at: usize| {
        head.chunks_exact(2).filter(|unit| unit[zero_at] == 0 && unit[1 - zero_at] != 0).count()
    };
    let (little, big) = (ascii_units(1), ascii_units(0));
    (little.max(big) * 16 > head.len()).then_some(if little > big { UTF_16LE } else { UTF_16BE })
}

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
        let text = bom.to_owned() + &String::from_utf8_lossy(utf8).replace('\n', line_end);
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
