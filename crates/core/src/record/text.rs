//! Lines and padding in text, as records are really saved.

use std::ops::Range;

use crate::with_fast_instructions;

/// The number of line breaks in `bytes`. LF, CRLF and CR each count as one.
pub fn count_lines(bytes: &[u8]) -> u64 {
    let (feeds, returns) = with_fast_instructions(
        #[inline(always)]
        || count_feeds_and_returns(bytes),
    );
    if returns == 0 {
        return feeds as u64;
    }
    let neighbours = bytes.iter().zip(&bytes[1..]);
    let pairs = neighbours.filter(|&(&a, &b)| (a == b'\r') & (b == b'\n')).count();
    (feeds + returns - pairs) as u64
}

/// Every byte of a large input comes through here, so one pass counts both characters.
#[inline(always)]
fn count_feeds_and_returns(bytes: &[u8]) -> (usize, usize) {
    const LANES: usize = 64;
    let (blocks, rest) = bytes.as_chunks::<LANES>();
    let count_in_rest = |wanted| rest.iter().filter(|&&byte| byte == wanted).count();
    let mut feeds = count_in_rest(b'\n');
    let mut returns = count_in_rest(b'\r');
    // A lane is one byte, so it is emptied before it can overflow.
    for group in blocks.chunks(u8::MAX.into()) {
        let mut feed_lanes = [0_u8; LANES];
        let mut return_lanes = [0_u8; LANES];
        for block in group {
            for lane in 0..LANES {
                feed_lanes[lane] = feed_lanes[lane].wrapping_add(u8::from(block[lane] == b'\n'));
                return_lanes[lane] =
                    return_lanes[lane].wrapping_add(u8::from(block[lane] == b'\r'));
            }
        }
        feeds += feed_lanes.into_iter().map(usize::from).sum::<usize>();
        returns += return_lanes.into_iter().map(usize::from).sum::<usize>();
    }
    (feeds, returns)
}

/// The end of the line that holds byte number `from`, before its line break.
#[inline]
pub fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |length| from + length)
}

/// The lines that are not blank, without their padding.
#[inline]
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += leading_padding(&bytes[at..]);
        let start = at;
        at = line_end(bytes, start);
        (start < at).then(|| start..start + bytes[start..at].trim_ascii_end().len())
    })
}

/// The length of the white space, line breaks and byte order marks that `bytes` start with.
#[inline]
pub fn leading_padding(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    loop {
        rest = match rest {
            // DOS ends a file with 0x1A, and some programs pad with zeros.
            [b' ' | b'\t' | b'\n' | b'\r' | 0 | 0x0C | 0x1A, rest @ ..] => rest,
            // A byte order mark, and the wide space of UTF-8.
            [0xEF, 0xBB, 0xBF, rest @ ..] | [0xE3, 0x80, 0x80, rest @ ..] => rest,
            // The no-break space of UTF-8, and the wide space of Shift_JIS.
            [0xC2, 0xA0, rest @ ..] | [0x81, 0x40, rest @ ..] => rest,
            _ => return bytes.len() - rest.len(),
        }
    }
}

#[inline]
pub fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | '\0' | '\x1a')
}

/// The parts of `text` between its padding.
#[inline]
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(is_padding).filter(|word| !word.is_empty())
}

/// `text` without padding at either end.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes().first() {
        Some(b'!'..=b'~') => trim_end(text),
        _ => trim_end(text.trim_start_matches(is_padding)),
    }
}

#[inline]
pub fn trim_end(text: &str) -> &str {
    match text.as_bytes().last() {
        Some(b'!'..=b'~') => text,
        _ => text.trim_end_matches(is_padding),
    }
}

/// Where `part`, which is a slice of `text`, lies in `text`.
#[inline]
pub fn span_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}

/// Where `part` lies in `text`. A part that is a copy is searched for, and is at 0 if not found.
pub fn locate(part: &str, text: &str) -> Range<usize> {
    if text.as_bytes().as_ptr_range().contains(&part.as_ptr()) {
        return span_of(part, text);
    }
    text.find(part).map_or(0..0, |start| start..start + part.len())
}
