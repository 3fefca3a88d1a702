//! The charset of an SGF record, which `CA` often leaves out or gets wrong.

use std::borrow::Cow;

use encoding_rs::{BIG5, Encoding, GB18030, GBK, SHIFT_JIS, UTF_8};

use super::token::LeadBytes;

/// How much of a record is searched for `CA`, and how much text is weighed without it.
const EVIDENCE: usize = 4096;

/// What `CA` names. It may come after a name that cannot be read without it, so it is looked for
/// in the bytes.
pub(super) fn declared(tree: &[u8]) -> Option<&'static Encoding> {
    let head = &tree[..tree.len().min(EVIDENCE)];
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
    match encoding {
        _ if encoding == SHIFT_JIS => LeadBytes::ShiftJis,
        _ if [GBK, GB18030, BIG5].contains(&encoding) => LeadBytes::Chinese,
        _ => LeadBytes::Plain,
    }
}

/// Whether `text` is flawless in a charset that is stepped through in this way.
pub(super) fn fits(lead_bytes: LeadBytes, text: &[u8]) -> bool {
    match lead_bytes {
        LeadBytes::Plain => is_valid(UTF_8, text),
        _ if is_valid(UTF_8, text) => false,
        LeadBytes::ShiftJis => is_valid(SHIFT_JIS, text),
        LeadBytes::Chinese => is_valid(GB18030, text) || is_valid(BIG5, text),
    }
}

fn is_valid(encoding: &'static Encoding, text: &[u8]) -> bool {
    encoding.decode_without_bom_handling_and_without_replacement(text).is_some()
}

/// The charset in which to quote a record that may be broken.
pub fn charset_of(record: &[u8]) -> &'static Encoding {
    encoding(record, LeadBytes::Plain)
}

/// The charset in which a record's text is shown. It has no bearing on the moves.
pub(super) fn encoding(record: &[u8], lead_bytes: LeadBytes) -> &'static Encoding {
    if simdutf8::basic::from_utf8(record).is_ok() {
        return UTF_8;
    }
    let foreign = &record[Encoding::ascii_valid_up_to(record)..];
    let evidence = &foreign[..foreign.len().min(EVIDENCE)];
    let named = declared(record).filter(|named| named.is_ascii_compatible() && *named != UTF_8);
    match named {
        Some(named) if !named.is_single_byte() && is_valid(named, record) => named,
        _ if is_damaged_utf8(evidence) => UTF_8,
        Some(named) if named.is_single_byte() => named,
        _ => {
            let mut detector =
                chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
            detector.feed(evidence, false);
            let guess = |domain| detector.guess(domain, chardetng::Utf8Detection::Deny);
            // A country's domain is how the detector takes a hint, and it follows it a long way.
            match (guess(None), lead_bytes) {
                (found, LeadBytes::ShiftJis) if found.is_single_byte() => guess(Some(b"jp")),
                (found, LeadBytes::Chinese) if found.is_single_byte() => guess(Some(b"cn")),
                (found, _) => found,
            }
        }
    }
}

/// Fox's files are UTF-8 with bytes lost. Other charsets seldom make a character of three bytes.
fn is_damaged_utf8(text: &[u8]) -> bool {
    let (mut whole, mut flaws) = (0, 0);
    for chunk in text.utf8_chunks() {
        whole += chunk.valid().bytes().filter(|&byte| byte >= 0xe0).count();
        flaws += usize::from(!chunk.invalid().is_empty());
    }
    2 * whole >= flaws
}

pub(super) fn text<'a>(value: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    unescaped(value, encoding, &[])
}

/// The letters `kept` stay escaped. Decoding comes first, as a second byte can look like `\`.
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
    let (mut letters, mut plain) = (text.chars(), String::new());
    while let Some(letter) = letters.next() {
        let is_escape = letter == '\\';
        match if is_escape { letters.next() } else { Some(letter) } {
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
