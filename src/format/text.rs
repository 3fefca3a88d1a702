//! Text as it is really saved: encodings, line ends and padding.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

pub(super) const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
/// How much of a record is tried in each encoding, from its first byte that is not ASCII.
const EVIDENCE: usize = 8192;
/// This much is tried first, and usually gives one encoding a clear lead.
const FIRST_EVIDENCE: usize = 160;
const CLEAR_LEAD: i64 = 60;

pub(super) struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
}

/// UTF-8 if it is valid, else the encoding in which it reads most like Japanese. What a file
/// declares is ignored, because saving it again falsifies that.
pub(super) fn decode(bytes: &[u8]) -> Decoded<'_> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return Decoded { text: text.into(), encoding: UTF_8 };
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
    Decoded { text: encoding.decode_without_bom_handling(bytes).0, encoding }
}

/// An archive member's name, which Japanese Windows stores in Shift_JIS.
pub(crate) fn decode_name(bytes: &[u8]) -> String {
    decode(bytes).text.into_owned()
}

/// A way to save text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling {
    encoding: &'static Encoding,
    has_bom: bool,
    /// `None` keeps the bytes as they are, unless they were UTF-16.
    line_end: Option<&'static str>,
}

impl Spelling {
    pub const PLAIN: Self = Self { encoding: UTF_8, has_bom: false, line_end: Some("\n") };
    pub const SHIFT_JIS: Self = Self { encoding: SHIFT_JIS, ..Self::PLAIN };

    /// From the start of a file as it is stored, and the same with UTF-16 made UTF-8.
    pub fn of(stored: &[u8], text: &[u8]) -> Self {
        let line_end = match text[line_end(text, 0)..] {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        };
        Self {
            encoding: utf16_encoding(stored).unwrap_or(UTF_8),
            has_bom: Encoding::for_bom(stored).is_some(),
            line_end: Some(line_end),
        }
    }

    pub(super) fn verbatim(self) -> Self {
        Self { line_end: None, ..self }
    }

    pub(super) fn refined(self, found: &'static Encoding) -> Self {
        if self.encoding == UTF_8 { Self { encoding: found, ..self } } else { self }
    }

    /// Text that would not read back the same from Shift_JIS or EUC-JP is saved as UTF-8 instead.
    pub fn save(self, utf8: &[u8], starts_file: bool) -> Vec<u8> {
        if self.line_end.is_none() && self.encoding == UTF_8 {
            return utf8.to_vec();
        }
        let line_end = self.line_end.unwrap_or("\n");
        let bom = if self.has_bom && starts_file { "\u{feff}" } else { "" };
        let text = bom.to_owned() + &String::from_utf8_lossy(utf8).replace('\n', line_end);
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let in_order =
                if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return text.encode_utf16().flat_map(in_order).collect();
        }
        let bytes = self.encoding.encode(&text).0;
        if decode(&bytes).text == text { bytes.into_owned() } else { text.into_bytes() }
    }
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
pub(crate) fn utf16_encoding(head: &[u8]) -> Option<&'static Encoding> {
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

/// The line breaks in `bytes`: LF, CRLF or CR.
pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    let feeds = memchr::memchr_iter(b'\n', bytes).count();
    if memchr::memchr(b'\r', bytes).is_none() {
        return feeds as u64;
    }
    let pairs =
        bytes.iter().zip(&bytes[1..]).filter(|&(&a, &b)| (a == b'\r') & (b == b'\n')).count();
    (feeds + memchr::memchr_iter(b'\r', bytes).count() - pairs) as u64
}

/// Where the line that holds `from` ends, before its line break.
#[inline]
pub(super) fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |length| from + length)
}

/// The lines that are not blank, without their padding.
pub(super) fn lines(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += leading_padding(&bytes[at..]);
        let start = at;
        at = line_end(bytes, start);
        (start < at).then(|| start..start + bytes[start..at].trim_ascii_end().len())
    })
}

/// The length of the white space, line breaks and byte order marks that `bytes` starts with.
#[inline]
pub(super) fn leading_padding(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    loop {
        rest = match rest {
            // DOS ends a file with 0x1A, and some programs pad with zeros.
            [b' ' | b'\t' | b'\n' | b'\r' | 0 | 0x0C | 0x1A, rest @ ..] => rest,
            [0xEF, 0xBB, 0xBF, rest @ ..] | [0xE3, 0x80, 0x80, rest @ ..] => rest,
            [0xC2, 0xA0, rest @ ..] | [0x81, 0x40, rest @ ..] => rest,
            _ => return bytes.len() - rest.len(),
        }
    }
}

pub(super) fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | '\0' | '\x1a')
}

#[inline]
pub(super) fn trim(text: &str) -> &str {
    match text.as_bytes().first() {
        Some(b'!'..=b'~') => trim_end(text),
        _ => trim_end(text.trim_start_matches(is_padding)),
    }
}

#[inline]
pub(super) fn trim_end(text: &str) -> &str {
    match text.as_bytes().last() {
        Some(b'!'..=b'~') => text,
        _ => text.trim_end_matches(is_padding),
    }
}

/// Where `part`, a slice of `text`, lies in it.
pub(super) fn span_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}
