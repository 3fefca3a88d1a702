//! Turning bytes into text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

/// The language that a text is likely to be in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Japanese,
    Chinese,
    Unknown,
}

/// Decodes a shogi record, a config or a file name, and also returns its charset.
///
/// What a record declares is ignored, because saving it again in an editor makes that wrong.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return (text.into(), UTF_8);
    }
    let (text, charset, _) = detect_charset(bytes, Language::Japanese).decode(bytes);
    (text, charset)
}

/// The charset of text that is not valid UTF-8, judged from its first bytes that are not ASCII.
pub fn detect_charset(bytes: &[u8], language: Language) -> &'static Encoding {
    // Detection is slow. Japanese has only two charsets, and a few words tell them apart.
    let (domain, length) = match language {
        Language::Japanese => (Some(&b"jp"[..]), 32),
        Language::Chinese => (Some(&b"cn"[..]), 4096),
        Language::Unknown => (None, 4096),
    };
    let foreign = &bytes[Encoding::ascii_valid_up_to(bytes)..];
    let start = &foreign[..foreign.len().min(length)];
    if is_damaged_utf8(start, language) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(start, false);
    let charset = detector.guess(domain, Utf8Detection::Deny);
    // One damaged character makes the detector rule out the true charset, and name a European one.
    if language == Language::Japanese && charset != EUC_JP { SHIFT_JIS } else { charset }
}

/// Servers such as Fox cut names in the middle of a character, and the detector takes no text with
/// an error for UTF-8. Other charsets seldom happen to form a UTF-8 character of three bytes.
pub fn is_damaged_utf8(text: &[u8], language: Language) -> bool {
    let mut characters = 0;
    let mut errors = 0;
    for chunk in text.utf8_chunks() {
        characters += chunk.valid().bytes().filter(|&byte| byte >= 0xe0).count();
        errors += usize::from(!chunk.invalid().is_empty());
    }
    match language {
        // A short name can form one by chance: 大山 in EUC-JP is one error and one character.
        Language::Japanese => characters > errors,
        Language::Chinese | Language::Unknown => 2 * characters >= errors,
    }
}

/// The byte order of a file in UTF-16, or `None` for any other file.
///
/// The detector knows no UTF-16. Without a byte order mark, it shows in the zero byte that each
/// ASCII character has.
pub fn utf16_encoding(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let head = &head[..head.len().min(512)];
    memchr::memchr(0, head)?;
    let units = || head.as_chunks::<2>().0.iter();
    let little = units().filter(|unit| unit[0] != 0 && unit[1] == 0).count();
    let big = units().filter(|unit| unit[0] == 0 && unit[1] != 0).count();
    (little.max(big) * 16 > head.len()).then_some(if little > big { UTF_16LE } else { UTF_16BE })
}
