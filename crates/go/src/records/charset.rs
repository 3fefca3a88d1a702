//! The charset of an SGF record, which `CA` often leaves out or gets wrong.

use std::borrow::Cow;

use encoding_rs::{BIG5, Encoding, GB18030, GBK, SHIFT_JIS, UTF_8};
use kifuset_core::{Language, detect_charset, is_damaged_utf8};

use super::token::LeadBytes;

/// How much of a record is searched for `CA`.
const HEAD_BYTES: usize = 4096;

/// The charset that the `CA` property names. `CA` may come after a player's name that cannot be
/// parsed without it, so it is looked for in the raw bytes.
pub(super) fn declared(tree: &[u8]) -> Option<&'static Encoding> {
    let head = &tree[..tree.len().min(HEAD_BYTES)];
    for at in memchr::memchr2_iter(b'(', b'A', head).filter(|&at| at > 1) {
        match &head[at - 2..] {
            [_, _, b'(', b';', ..] => break,
            [before, b'C', b'A', b'[', rest @ ..] if !before.is_ascii_uppercase() => {
                let label = rest[..memchr::memchr(b']', rest)?].trim_ascii();
                return Encoding::for_label(label).or_else(|| of_code_page(label));
            }
            _ => {}
        }
    }
    None
}

/// The names that Go programs use, and that are not in the web's list of charsets.
fn of_code_page(label: &[u8]) -> Option<&'static Encoding> {
    let mut label = label.to_ascii_lowercase();
    label.retain(u8::is_ascii_alphanumeric);
    match &label[..] {
        b"shiftjis" | b"cp932" => Some(SHIFT_JIS),
        b"cp936" => Some(GBK),
        b"cp950" => Some(BIG5),
        b"cp949" | b"euckr" => Some(encoding_rs::EUC_KR),
        _ => None,
    }
}

pub(super) fn lead_bytes(encoding: &'static Encoding) -> LeadBytes {
    if encoding == SHIFT_JIS {
        LeadBytes::ShiftJis
    } else if [GBK, GB18030, BIG5].contains(&encoding) {
        LeadBytes::Chinese
    } else {
        LeadBytes::Plain
    }
}

/// Whether `text` has no error in a charset that has these lead bytes.
pub(super) fn fits(lead_bytes: LeadBytes, text: &[u8]) -> bool {
    let is_utf8 = is_valid(UTF_8, text);
    match lead_bytes {
        LeadBytes::Plain => is_utf8,
        LeadBytes::ShiftJis => !is_utf8 && is_valid(SHIFT_JIS, text),
        LeadBytes::Chinese => !is_utf8 && (is_valid(GB18030, text) || is_valid(BIG5, text)),
    }
}

fn is_valid(encoding: &'static Encoding, text: &[u8]) -> bool {
    encoding.decode_without_bom_handling_and_without_replacement(text).is_some()
}

/// The charset in which to quote a record that may be broken.
pub fn charset_of(record: &[u8]) -> &'static Encoding {
    encoding(record, LeadBytes::Plain)
}

/// The charset in which a record's text is shown. It does not affect the moves.
pub(super) fn encoding(record: &[u8], lead_bytes: LeadBytes) -> &'static Encoding {
    if simdutf8::basic::from_utf8(record).is_ok() {
        return UTF_8;
    }
    if let Some(named) = declared(record)
        && named.is_ascii_compatible()
    {
        // Any bytes are valid in a one-byte charset, so there validity proves nothing.
        let is_credible = if named.is_single_byte() {
            !is_damaged_utf8(record, Language::Unknown)
        } else {
            is_valid(named, record)
        };
        if is_credible {
            return named;
        }
    }
    // A short Asian name can look European. Only then do the lead bytes serve as a hint, because
    // the detector follows a hint even against good evidence.
    let charset = detect_charset(record, Language::Unknown);
    match lead_bytes {
        LeadBytes::ShiftJis if charset.is_single_byte() => {
            detect_charset(record, Language::Japanese)
        }
        LeadBytes::Chinese if charset.is_single_byte() => detect_charset(record, Language::Chinese),
        _ => charset,
    }
}

/// The text of a property's value.
pub(super) fn text<'a>(value: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    unescaped(value, encoding, &[])
}

/// The same, but the letters in `kept` stay escaped. The value is decoded first, because the second
/// byte of a character can look like `\`.
pub(super) fn unescaped<'a>(
    value: &'a [u8],
    encoding: &'static Encoding,
    kept: &[char],
) -> Cow<'a, str> {
    let text = encoding.decode_without_bom_handling(value).0;
    if !text.contains(['\\', ']', '\r']) {
        return text;
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut letters = text.chars();
    let mut plain = String::new();
    while let Some(letter) = letters.next() {
        let is_escape = letter == '\\';
        let meant = if is_escape { letters.next() } else { Some(letter) };
        match meant {
            // An escaped line break is only there to wrap the file.
            Some('\n') if is_escape => {}
            Some(letter) if (is_escape || letter == ']') && kept.contains(&letter) => {
                plain.extend(['\\', letter])
            }
            letter => plain.extend(letter),
        }
    }
    plain.into()
}
